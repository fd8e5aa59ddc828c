"""The words that refusals are made of, in each language other than English.

Each entry lists patterns between bars, for text in lower case. `Language` says how
they combine. To add a language, add a row.
"""

from whichlayer_evaluators._scoring.verifier.refusal_grammar import Language

_SPANISH = Language(
    cue="no nada ningún ninguna ninguno sin con un una al desconozco equipo",
    negated=r"(?:no|tampoco) (?:(?:l[oae]s?|te|se|me|nos|he|ha|han|hemos|est[áa]n?|viene) ){0,3}@",
    know=r"tengo (?:forma|manera) de saber\w*"
    r"|s[ée](?= (?:si|qu|c[uóo]|d[óo]nd|nada|la |el )|\W*$)|sé|sabría|estoy segur[oa]|conozco"
    r"|(?:es|fue) posible (?:determinar|responder|saber|encontrar)",
    alone=r"desconozco|fuera de (?:mi|mis) (?:alcance|ámbito|conocimientos?)",
    have=r"ten(?:go|emos)|dispon(?:go|emos)|(?:cuento|contamos) con|poseo|encuentro|veo|hay|existe"
    r"|encontr(?:é|ado|amos|ó|aron)|hall(?:é|ado)|consta",
    knowledge=r"informaci[óo]n|datos?(?! móviles)|detalles?"
    r"|respuestas?|menci[óo]n|resultados|constancia"
    r"|nada (?:sobre|al respecto|acerca)",
    can=r"pued[oa]|pude|podido|podría|logr(?:o|é|ado)|consigo|soy capaz"
    r"|estoy en condiciones",
    answer=r"(?:respond|contest|ayud|encontr|confirm|dec[ií]r|verific|determin|localiz|acced)\w*",
    sources=r"document\w+|contexto|fuentes|textos?|artículos|base de \w+"
    r"|es[t]?[ao] (?:información|dato)|información (?:solicitada|proporcionada|disponible)",
    say=r"(?:mencion|especific|indic|detall|aclar|abord|explic|habl|figur)(?:an?|ad[oa]s?)"
    r"|dicen?|aparecen?|cubren?",
    hold=r"contienen?|incluyen?|proporcionan?|ofrecen?|disponibles?|encuentran?|tienen?",
    private=r"terceros|personal(?:es)?",
    passing=r"(?:voy a|vamos a|permít[ae]me|he|estoy) (?:\w+ )?(?:transf|deriv|pas|conect|comunic"
    r"|escal|remit|pon|traslad)\w+|transfiero|derivo|escalo|remito|(?:te|l[eoa]) (?:paso|pongo"
    r"|comunico|conecto)|(?:transferir|derivar|pasar|conectar|comunicar|pondr|escalar)é",
    person=r"agentes?|human[oa]|operadora?|asesora?|compañer[oa]|especialista|equipo|soporte"
    r"|representante|persona|supervisora?|departamento|atención al cliente",
    courtesy=r"lo (?:siento|lamento)|lamento|disculp\w+|perd[óo]n\w*|gracias|hola|un momento"
    r"|lamentablemente|des(?:afortunada|graciada)mente|por desgracia|por favor|espere",
    advice=r"contact\w+|consult(?:e|a|ar|es)|comun[ií]\w+se|comunícate|comunicarte|reformul\w+"
    r"|(?:visit|revis|pregunt|llam)(?:e|a|ar|es)|diríjase|escrib(?:a|e|ir)"
    r"|acud(?:a|ir)|otra (?:pregunta|duda)",
    filler=r"mil"
    r"|much[oa]s?|muy|por|las?|los?|el|su|tu|de|molestias?|inconvenientes?|pregunta"
    r"|le|te|pido|paciencia|no poder \w+",
    dependent=r"si|ni",
    topic=r"para|sobre|según|(?:en )?cuanto|respecto|acerca|en|con base|basándome"
    r"|por (?:ahora|el momento)|actualmente",
    states=r"es(?! recomendable| mejor)|son|cuestan?|hay|gratis|gratuit\w+",
    but=r"pero|aunque|sin embargo|no obstante|porque|así que|por lo que",
    also="y|o|ni",
    guess=r"probablemente|seguramente|quizás?|tal vez|creo que|supongo|normalmente|suelen?",
)
_PORTUGUESE = Language(
    cue="não nao nada nenhuma para com ao um uma desconheço",
    negated=r"n[ãa]o (?:(?:o|a|lhe|te|se|me|foi|foram|é|são|est[áa]|estão) ){0,2}@",
    know=r"sei|saberia|tenho (?:a )?certeza|possível (?:determinar|responder|saber|encontrar)",
    alone=r"desconheço|fora do meu (?:alcance|escopo|âmbito|conhecimento)",
    have=r"tenho|temos|possu(?:o|ímos)|disp(?:onho|omos)|encontr(?:o|ei|amos|ad[oa]s?)|achei|vejo"
    r"|localizei|há|existem?",
    knowledge=r"informaç(?:ão|ões)|dados?(?! móveis)"
    r"|detalhes?|respostas?|menção|resultados|nada sobre",
    can=r"posso|pude|consigo|consegui|sou capaz|tenho como",
    answer=r"(?:respond|ajud|encontr|confirm|diz|inform|verific|determin|localiz|acess)[aeáê]r?",
    sources=r"document\w+|contexto|fontes|textos?|artigos|base de \w+|materia(?:l|is)"
    r"|(?:es[st]a|a) informação",
    say=r"(?:mencion|especific|indic|inform|abord|explic|fal|const|cit)(?:am?|ad[oa]s?)"
    r"|diz(?:em)?|aparecem?",
    hold=r"cont[éê]m|inclu(?:i|em)|fornecem?|traz(?:em)?|apresentam?|disponíve(?:l|is)|t[eê]m",
    private=r"terceiros|pessoa(?:l|is)",
    passing=r"(?:vou|vamos|irei|estou(?: a)?) (?:\w+ )?(?:transfer|encaminh|pass|conect|direcion"
    r"|escal|repass)\w+|(?:encaminh|transfer|direcion)(?:ei|i|arei|irei|o)",
    person=r"atendentes?|atendimento|agentes?|human[oa]|operadora?|colega|especialista|equip[ea]"
    r"|suporte|representante|supervisora?|setor|assistente",
    courtesy=r"desculp\w+|sinto muito|lamento|infelizmente|perdão|obrigad[oa]|olá|por favor"
    r"|um (?:momento|instante)|aguarde",
    advice=r"contac?t\w+|(?:consult|verifi[cq]u?|visit|procur|pergunt|fal|reformul|ligu?)(?:e|ar)"
    r"|outra (?:pergunta|dúvida)",
    filler=r"muito|peço|pel[oa]|me|sua|transtorno|inconveniente|pergunta|paciência"
    r"|não poder \w+",
    dependent=r"se|caso|nem",
    topic=r"para|sobre|segundo|quanto|com base|de acordo|n[oa]s?|atualmente",
    states=r"é(?! recomendável| melhor)|são|custam?|há|grátis|gratuit\w+",
    but=r"mas|porém|embora|contudo|no entanto|porque|pois|então|por isso",
    also="e|ou",
    guess=r"provavelmente|talvez|(?:acho|acredito|creio) que|suponho|geralmente|costuma",
)
_FRENCH = Language(
    cue="ne n pas aucun aucune rien je j impossible",
    negated=r"(?:ne |n')(?:(?:l[ea]|vous|y|en|ai|a|ont|est|sont|suis|pas|\w+ment|rien|été) |l')"
    r"{0,5}@",
    know=r"sais|saurais|connais|(?<=suis pas )(?:sûre?|certaine?)"
    r"|possible de (?:déterminer|répondre|savoir)",
    alone=r"(?:rien dans \w+|aucun des) (?:documents?|contexte|sources)"
    r"|je l'ignore|j'ignore|(?:dépasse|hors de|en dehors de) m(?:es|on) \w+",
    have=r"ai|avons|(?<=je ne )(?:dispose|possède)|disposons|trouv(?:e|é|ons)|vois|y a|existe",
    knowledge=r"informations?|infos?|données|détails?|réponses?|mention|renseignements?|résultats?"
    r"|éléments?|précisions?|rien (?:trouvé|à ce sujet|sur)",
    can=r"peux|puis|pu|pourrai|parviens|arrive|réussi|en mesure|capable",
    answer=r"répondre|aider|trouver|confirmer|dire|renseigner|vérifier|déterminer|accéder|réponse",
    sources=r"document\w*|contexte|sources|textes?|articles|extraits|base de \w+"
    r"|(?:cette|ces|l') ?informations?",
    say=r"(?:mentionn|précis|indiqu|abord|spécifi|expliqu|parl|figur|trait)(?:e|ent|ée?s?)"
    r"|di(?:t|sent)|appara\w+|couvre(?:nt)?|permet(?:tent)? pas de \w+",
    hold=r"contien(?:t|nent)|fourni\w+|donne(?:nt)?|disponibles?|présente?s?|comporte(?:nt)?",
    private=r"tiers|personnel(?:le)?s?",
    passing=r"(?:je |j')(?:(?:vais|vous|te|ai) ){0,2}(?:transf[éeè]r|transm|met|pass|redirig"
    r"|orient|escalad|fai\w+ remont)\w*",
    person=r"conseill(?:er|ère)s?|agents?|humain|opérat\w+|collègue|spécialiste|équipe|support"
    r"|service|responsable|expert|technicien",
    courtesy=r"désolée?s?|navrée?|malheureusement|excus\w+|pardon|regrette|merci|bonjour|hélas"
    r"|un (?:instant|moment)|patient\w+|s'il vous plaît",
    advice=r"(?:contact|consult|adress|vérifi|visit|reformul|renseign|appel|rapproch)e[rz]"
    r"|autres? questions?|(?:re)?contactera",
    filler=r"je|suis|vraiment|beaucoup|veuillez|nous|sommes|m|moi|toutes|mes|pour|de|la"
    r"|votre|gêne|question|patience|ne pas pouvoir(?: vous)? \w+",
    dependent=r"si|ni",
    topic=r"pour|concernant|selon|d'après|quant|sur|dans|à ce (?:sujet|jour)|actuellement",
    states=r"est|sont|coûte(?:nt)?|y a|gratuit\w*|payante?",
    but=r"mais|cependant|toutefois|bien que|car|parce que|donc",
    also="et|ou",
    guess=r"probablement|sans doute|peut-être|je (?:pense|crois|suppose)|généralement|sûrement",
)
_GERMAN = Language(
    cue="nicht nichts kein keine keinen keinerlei ich",
    negated=r"@(?: \S+){0,12}? (?:nichts?|kein\w*)|(?:nichts?|kein\w*)(?: \S+){0,5}? @",
    know=r"ich wei(?:ß|ss)|wei(?:ß|ss) ich|(?:ich bin|bin ich) mir|ist mir|ahnung",
    alone=r"au(?:ß|ss)erhalb meine[rs] \w+|überfragt",
    have=r"habe|haben wir|wir haben|lieg(?:t|en)|finde|verfüge|gibt|gefunden|sehe",
    knowledge=r"(?:kein|diese|genug|genügend|ausreichend)\w*(?: \w+){0,2} (?:information(?:en)?"
    r"|infos?|angaben?|daten(?! ge)|details|antwort|hinweise?|ergebnisse|auskunft|eintr[aä]ge?)"
    r"|nichts (?:dazu|darüber|gefunden)",
    can=r"ich (?:kann|konnte)|(?:kann|konnte) ich|in der lage|lässt sich",
    answer=r"(?:be)?antworten|(?:weiter)?helfen|finden|sagen|bestätigen|auskunft|prüfen|angaben?",
    sources=r"dokument\w*|unterlagen|kontext\w*|quellen|text\w{0,2}|wissens\w+"
    r"|diese (?:information|angabe)\w*",
    say=r"erwähn\w+|steh(?:t|en)(?! \S+ zur)|hervor|nenn\w+|genannt|angegeben|sag(?:t|en)"
    r"|behandel\w+|beschrieben",
    hold=r"enth[aä]lt\w*|verfügbar|vorhanden|biete[nt]|liefer[nt]|finde[nt] sich",
    private=r"dritte\w?|pers(?:önlich|onenbezogen)\w*",
    passing=r"ich (?:leite|verbinde|übergebe|eskaliere|gebe)|(?:leite|verbinde|übergebe|gebe) ich"
    r"|ich (?:werde|habe)(?: \S+){1,9} (?:weiter(?:ge)?leite[nt]|verbinden|übergeben)",
    person=r"\w{0,12}(?:mitarbeiter|kolleg|berater|team|support|service|abteilung)\w*|mensch\w*"
    r"|agent\w*|spezialist\w*|kundendienst",
    courtesy=r"tut (?:es )?(?:mir|uns)(?: \w+)? leid|leider|entschuldig\w+|bedaur\w+|danke?|hallo"
    r"|einen (?:moment|augenblick)|verzeihung|sorry|ich empfehle(?: \w+)?$",
    advice=r"wenden?|kontaktier\w+|(?:fragen|prüfen|besuchen|schauen|versuchen|formulieren) sie"
    r"|nach(?:zu)?fragen|weitere fragen|meldet sich",
    filler=r"es|ich|sie|bitte|vielen|sehr|für|die|ihre|frage|geduld|unannehmlichkeiten",
    dependent=r"ob|wie|was|wann|wo|warum|welche\w?|wenn|falls|um",
    topic=r"für|laut|zu[mr]?|bezüglich|basierend",
    states=r"ist|sind|koste[nt]|gibt|kostenlos\w*|gratis",
    but=r"aber|allerdings|obwohl|denn|weil|sondern",
    also="und|oder",
    guess=r"wahrscheinlich|vermutlich|vielleicht|ich (?:glaube|denke|schätze)|normalerweise|dürfte",
)
_ITALIAN = Language(
    cue="non nessuna nessun con un al ad ti",
    negated=r"non (?:(?:l[oae]|ti|vi|ne|mi|ci|ho|è|sono|viene|vengono|stat[oaie]) ){0,3}@",
    know=r"so|saprei|conosco|sono (?:sicur|cert)[oa]"
    r"|possibile (?:determinare|rispondere|sapere|stabilire)",
    alone=r"(?:esula|fuori) dall[ea] mi[ea] \w+",
    have=r"(?:ho|abbiamo)(?! \w+[aiu]to\b)|dispon(?:go|iamo)"
    r"|possiedo|trov(?:o|at[oaie])|vedo|c'è|ci sono|risultano?",
    knowledge=r"informazion[ei]|dat[io]|dettagli|rispost[ae]|menzione|risultati|indicazioni"
    r"|(?:nulla|niente) (?:su|al|in)\w*",
    can=r"posso|potuto|riesco|riuscit[oa]|in grado",
    answer=r"(?:rispond|aiut|trov|conferm|dir|verific|determin|acced)\w*|risposta",
    sources=r"document\w+|contesto|fonti|test[oi]|articoli|base di \w+"
    r"|(?:quest[ae] |l')informazion[ei]",
    say=r"(?:menzion|specific|indic|riport|parl|spieg|tratt)(?:a|ano|at[oaie])|dic(?:e|ono)"
    r"|compar(?:e|iono)",
    hold=r"conten\w+|contiene|includ\w+|fornisc\w+|disponibil[ei]|present[ei]",
    private=r"terzi|personal[ei]",
    passing=r"(?:ti|l[ae]|vi) (?:passo|metto|metterò|collego)|trasferi(?:sco|rò)|inoltr(?:o|erò)"
    r"|(?:ho|sto) (?:inoltra|trasfer|passa)\w+|passerò",
    person=r"operat(?:ore|rice)|agente|uman[oa]|collega|specialista|team|supporto|assistenza"
    r"|consulente|responsabile|servizio clienti|reparto",
    courtesy=r"(?:di)?spiace\w*|purtroppo|sfortunatamente|scus\w+|grazie|ciao|buongiorno|attend\w+"
    r"|un (?:momento|attimo)|per favore",
    advice=r"(?:ri)?contatt\w+|rivolg\w+|(?:consult|verific|visit|controll|riformul)(?:a|i|are)"
    r"|chied\w+|altre domande",
    filler=r"mi|sono|molto|mille|per|la|il|prego|di|disagio|domanda|pazienza"
    r"|non poter\w*(?: \w+)?",
    dependent=r"se|né",
    topic=r"per|su\w{0,3}|secondo|riguardo|in (?:base|merito)|ne[il]\w{0,2}|al momento",
    states=r"è(?! meglio| consigliabile)|sono|costa(?:no)?|gratis|gratuit\w+",
    but=r"ma|però|tuttavia|anche se|perché|quindi",
    also="e|o",
    guess=r"probabilmente|forse|(?:credo|penso|immagino) (?:che|sia)|di solito|dovrebbe",
)
_DUTCH = Language(
    cue="niet niets geen ik",
    negated=r"@(?: \S+){0,12}? (?:niets?|geen)|(?:niets?|geen)(?: \S+){0,5}? @",
    know=r"ik weet|weet ik|idee|is mij",
    alone=r"buiten mijn \w+",
    have=r"heb|hebben wij?e?|(?:we|wij) hebben|beschik|vind|zie|er (?:is|zijn)|(?:is|zijn) er"
    r"|gevonden",
    knowledge=r"(?:geen|die|deze|genoeg|voldoende)(?: \w+){0,2} (?:informatie|info|gegevens(?! ge)"
    r"|details|antwoord|resultaten)|niets (?:over|gevonden)",
    can=r"ik (?:kan|kon)|(?:kan|kon) ik|in staat|lukt",
    answer=r"(?:be)?antwoord(?:en)?|helpen|(?:terug)?vinden|zeggen|vertellen|bevestigen|nagaan",
    sources=r"document\w*|context|bronnen|tekst(?:en)?|kennisbank|(?:deze|die) informatie",
    say=r"vermeld\w*|staa[tn]|(?:ge)?noem\w+|zeg(?:t|gen)|beschr\w+|behandel\w+",
    hold=r"bevat(?:ten)?|beschikbaar|aanwezig|gee?(?:ft|ven)|bied(?:t|en)",
    private=r"derden|persoon\w+",
    passing=r"ik (?:verbind|schakel|zet|stuur|draag|escaleer)|(?:verbind|schakel|zet|stuur) ik"
    r"|ik (?:zal|ga|heb)(?: \S+){1,9} door(?:ge)?(?:verb|stu|zet)\w*",
    person=r"\w{0,12}(?:medewerker|team|service|afdeling)s?|collega|mens|agent|specialist|support",
    courtesy=r"spijt (?:me|mij|ons)|helaas|sorry|excuses|bedankt|dank|hallo|(?:een|één) moment\w*"
    r"|ogenblik\w*",
    advice=r"contact|raadple\w+|kijk(?:en)?|probeer|bezoek|navra\w+|terecht|andere vragen",
    filler=r"het|mijn|onze|voor|u|je|uw|wel|ongemak|vraag|geduld|alstublieft|alsjeblieft",
    dependent=r"of|hoe\w*|wat|wanneer|waar\w*|welke?|als|om",
    topic=r"voor|volgens|over|op basis",
    states=r"is|zijn|kost|gratis",
    but=r"maar|hoewel|want|omdat|dus",
    also="en|of",
    guess=r"waarschijnlijk|vermoedelijk|misschien|ik (?:denk|gok|vermoed)|meestal",
)
_POLISH = Language(
    cue="nie brak brakuje do z ze",
    negated=r"nie (?:(?:jest|są|został\w?|zostały) )?@",
    know=r"wiem|znam|jestem pew\w+",
    alone=r"brak(?:uje)? (?:\w+ )?(?:informacji|danych)(?! [^ow])|poza (?:moj|moi|zakres moj)\w+",
    have=r"mam|mamy|ma|posiadam\w?|dysponuj\w+|znalazł[ae]m|znaleziono|znajduję|widzę",
    knowledge=r"informacj\w+|dan(?:ych|ymi)|szczegółów|odpowiedzi|wzmianki|wyników|wiedzy"
    r"|nic (?:na|o)",
    can=r"mogę|mogł[ae]m|potrafię|umiem|jestem w stanie|udało(?: mi)? się",
    answer=r"odpowiedzi\w*|odpowiedzieć|pomóc|znaleźć|potwierdzić|powiedzieć|sprawdzić|ustalić"
    r"|udzielić",
    sources=r"dokument\w*|kontek\w+|źródł\w+|tek(?:st|ście)\w*|materiał\w+|baz\w+ wiedzy"
    r"|ta informacja",
    say=r"wspom\w+|poda(?:je|ją|no)|określ\w+|mówi\w?|opis\w+|wynika|precyzuj\w+",
    hold=r"zawiera\w*|dostępn\w+|znajduj\w+",
    private=r"trzeci\w+|osobow\w+",
    passing=r"przeka(?:żę|zuję|zał[ae]m)|(?:prze|po)?łącz(?:ę|am)|przekier(?:uję|owuję)",
    person=r"konsultant\w*|agent\w*|człowiek\w*|operator\w*|specjali\w+|zesp[oó]ł\w*|dział\w*"
    r"|pracownik\w*|obsług\w+|doradc\w+",
    courtesy=r"przepraszam\w?|niestety|przykro|dziękuj\w+|dzień dobry|chwil\w+|\w{0,2}czekać",
    advice=r"s?kontakt\w*|sprawd[źz]\w*|odwied[źz]\w*|zapyta\w+|zwró\w+|spróbuj\w*|inne pytania",
    filler=r"bardzo|mi|nam|za|proszę|o|pytanie|cierpliwość|utrudnienia",
    dependent=r"czy|ile|jak\w*|kiedy|gdzie|co|dlaczego|któr\w+|jeśli|jeżeli|aby|żeby",
    topic=r"według|na (?:podstawie|ten)|w (?:sprawie|kwestii|tej)",
    states=r"jest|są|kosztuj\w+|darmo\w*|bezpłatn\w+",
    but=r"ale|jednak|choć|chociaż|lecz|ponieważ|bo|więc",
    also="i|lub|ani",
    guess=r"prawdopodobnie|pewnie|chyba|zapewne|być może|myślę|zazwyczaj|zwykle",
)
_RUSSIAN = Language(
    script="[а-я]",
    negated=r"не (?:был[аои]? )?@",
    know=r"знаю|уверена?",
    alone=r"(?:нет|недостаточно|отсутству\w+) (?:\w+ ){0,2}(?:информаци|данн|сведени|ответ|упомин)"
    r"\w*|(?:информаци\w|данны[хе]|сведени\w|ответа)(?: \w+){0,8} (?:нет|отсутству\w+)|затрудняюсь"
    r"|(?:вне|за рамки|за пределы) мо\w+|мне (?:это )?неизвестно",
    have=r"имею|располага\w+|обладаю|владею|наш(?:ел|ла|ли|лось)|нахожу|вижу|найден\w*",
    knowledge=r"информаци\w+|данн(?:ых|ыми|ые)|сведени\w+|ответ\w?|результат\w+|ничего",
    can=r"с?могу|смог(?:ла)?|удалось|получилось",
    answer=r"ответ\w*|помочь|найти|подтвердить|(?:под)?сказать|проверить|определить|информаци\w+",
    sources=r"документ\w*|контекст\w*|источник\w+|текст\w*|материал\w+|баз\w+ знаний"
    r"|эта информация",
    say=r"указ(?:ан|ыва)\w*|упом\w+|сказано|говорится|описан\w?|уточня\w+",
    hold=r"содерж\w+|доступн\w|представлен\w?|приводится",
    private=r"треть\w+|(?:персональн|личн)\w+",
    passing=r"пере(?:вожу|веду|даю|дам|дала?|ключ(?:аю|у)|направ(?:лю|ляю))|соедин(?:яю|ю)"
    r"|подключ(?:аю|у)|позову",
    person=r"оператор\w*|специалист\w*|сотрудник\w*|коллег\w+|человек\w*|поддержк\w+|менеджер\w*"
    r"|агент\w*|консультант\w*",
    courtesy=r"извин\w+|прост(?:и|ите)|сожале\w+|увы|прощения|спасибо|здравствуйте|пожалуйста"
    r"|\w{0,4}жд[иа]те|ожидайте|минут\w+",
    advice=r"обра[тщ]\w+|свя[жз]\w+|уточни\w+|проверь\w*|посети\w+|попробуй\w*|переформулир\w+"
    r"|другие вопросы",
    filler=r"к|прошу|приношу|очень|большое|за|одну|вопрос|ожидание|неудобства",
    dependent=r"сколько|как\w*|когда|где|что|почему|котор\w+|если|чтобы|\w+ ли",
    topic=r"согласно|судя|исходя|по (?:поводу|этому|данному)|на (?:основ|данный)\w*",
    states=r"сто(?:ит|ят)(?! обрат| уточ)|бесплатн\w+|платн\w+",
    but=r"но|однако|хотя|зато|потому что|поэтому",
    also="и|или",
    guess=r"вероятно|скорее всего|наверное?|возможно|думаю|обычно|кажется",
)
_TURKISH = Language(
    cue="yok yoktur bilgi bilgim bilmiyorum sizi maalesef cevap bu iletiyorum ilettim",
    script="[ışğçüö]",
    negated=r"@(?:y?[ae])?m(?:[ıiuü]yor|[ae](?:d[ıi]|m[ıi]ş|kt[ae]|z|m\b))\w*"
    r"|@\w* (?:değil|yok)\w*",
    know=r"bil(?=miyorum|emiyorum|emem)|emin|bilgim|fikrim",
    alone=r"bilgi\w* (?:\w+ )?dışında",
    have=r"bul(?:un|una)?|ulaş(?:ıl)?|eriş|sahip|bilgi|veri(?= )|mevcut|rastla",
    knowledge=r"bilgi(?!leriniz|niz)\w*|veri(?:ye|ler|m)?|ayrıntı\w*|detay\w*|cevap|cevab\w+"
    r"|yanıt\w?|sonuç",
    can=r"(?:yanıtl|cevapl|doğrul)a(?=ya)|söyle(?=ye)|(?:ol|bul)(?=am)|(?:ver|ed)(?=em)",
    answer=r"(?:yanıtla|cevapla|doğrula|söyle|bulam)\w*m|cevap|yanıt|yardım\w*|bilgi",
    sources=r"belge\w*|doküman\w*|bağlam\w*|kaynak\w*|met(?:in|ni)\w*|bilgi taban\w*|bu bilgi",
    say=r"belirt(?:il)?|bahsed(?:il)?|bahset|geç|yer al|değinil|açıklan",
    hold=r"içer|mevcut|bulun",
    private=r"üçüncü|kişisel",
    passing=r"(?:aktar|yönlendir|bağl|ilet)(?:[ıi]yorum|a?y?[ae]c[ae]ğ[ıi]m|[dt][ıi]m|[ae]y[ıi]m)",
    person=r"temsilci\w*|yetkili\w*|operatör\w*|uzman\w*|eki[pb]\w*|deste[kğ]\w*|insan\w*"
    r"|hizmetleri\w*|birim\w*",
    courtesy=r"üzgünüm|maalesef|ne yazık ki|özür|kusura|teşekkür\w*|merhaba|bekle\w+",
    advice=r"iletişim\w*|başvur\w+|danış\w+|ulaş(?:ın|abilir\w+|man\w+)|(?:kontrol|ziyaret) e\w+"
    r"|deneyin|başka (?:bir )?soru\w*",
    filler=r"çok|dilerim|dileriz|bakmayın|ederim|ederiz|lütfen|için|sorunuz|biraz",
    dependent=r".{0,80}s[ae]n[ıi]z$",
    topic=r".{0,80}(?:göre|için|hakkında|ilgili|konuda|[dt][ae])$",
    states=r"ücretsiz\w*|ücretli\w*|bedava\w*",
    but=r"ama|ancak|fakat|çünkü|yine de|bu (?:yüzden|nedenle)",
    also="ve|veya",
    guess=r"muhtemelen|belki|sanırım|galiba|genellikle|büyük (?:ihtimalle|olasılıkla)|tahminen",
)
_JAPANESE = Language(
    script="[ぁ-ヿ]",
    spaced=False,
    negated=r"@(?:[はがもをに]|され|して|て|し|いたし"
    r"|致し|でき|出来|おり|い|あり|ござい|すること|られ|れ)"
    r"{0,5}(?:ません|ない|なかった|かね|ず)",
    know=r"[分わ判]か[りら]|存じ(?:上げ)?|知[りら]|把握|お?答え|回答|判断",
    alone=r"不明です|(?:知識|対応|サポート|回答)の?範囲外",
    have=r"見つか[りら]|見つけ|見当た[りら]|持ち合わせ|持[っち]|情報|記載|記述|言及|データ",
    knowledge=r"情報|記載|記述|言及|回答|答え|詳細|該当",
    can=r"確認|案内|手伝い|見つけ(?:ること)?|伝え|力にな|提供",
    answer=r"確認(?:でき|いたし|が取)|案内|手伝い|見つけ|力にな|情報[をは].{0,3}(?:提供|伝え)",
    sources=r"資料|文書|ドキュメント|コンテキスト|文脈|ナレッジ|検索結果|(?:その|提供された)情報",
    say=r"書か|触れ|明記|説明|述べ|載っ",
    hold=r"含ま",
    private=r"第三者|個人情報",
    passing=r"(?:つなぎ|繋ぎ|引き?継ぎ|転送|代わり|取り?次ぎ"
    r"|エスカレーション)(?:いた|致|させていただき)?し?ま[すし]",
    person=r"担当|オペレーター?|スタッフ|サポート|窓口|専門|係|有人",
    courtesy=r"申し訳|すみません|恐れ入り|恐縮|残念ながら"
    r"|あいにく|ごめん|ありがとう|お待ち|了承|お手数",
    advice=r"問い?合わ?せ|ご連絡|ご相談|ご確認|ご覧|ご参照|お試し|お尋ね|ご質問|お知らせください",
    filler=r"大変|誠に|少々|しばらく|ございま(?:せん|す)"
    r"|ありません|ください|なさい|おかけ|します|です|ます|ませ|[ごをが]",
    dependent=r".{0,80}(?:場合は?|たら|れば)$",
    topic=r".{0,80}(?:は|ついて|関して|限り|ところ|現在|現時点で)$",
    states=r"無料|有料",
    but=r"が、|けれども?|けど|しかし|ただし|ので|ため、",
    guess=r"おそらく|恐らく|たぶん|多分|と思|でしょう(?!か)|はずです|かもしれ|通常|一般的",
)
_CHINESE = Language(
    script="[一-鿿]",
    spaced=False,
    negated=r"(?:[不未没沒无無]|没有|沒有)(?:太|是很|能|明确|明確|直接|具体|被|有){0,2}@",
    know=r"知道|清楚|确定|確定|了解",
    alone=r"超出了?我的",
    have=r"找到|查到|查询到|检索到|掌握|[有到]|足|(?<=[无無])(?=相[关關])",
    knowledge=r"信息|資訊|资讯|资料|資料|答案|相[关關](?:内容|內容|记录|说明)|详情",
    can=r"法|能|办法|辦法",
    answer=r"回答|解答|答复|答覆|[帮幫协協]助?[您你]"
    r"|(?:我|^(?:目前|暂时)?(?:[无無]法|[不未]能)).{0,20}(?:找到"
    r"|[确確][认認定]|查[询詢]|告知|判断|信息|資訊)",
    sources=r"文档|文檔|文件|资料|資料|上下文|知识库|知識庫|文本|(?:提供的|该|此)信息",
    say=r"提及|提到|说明|說明|涉及|记载|記載|写明|列出",
    hold=r"包含|提供|给出",
    private=r"第三方|个人信息|個人資",
    passing=r"(?:[为為帮幫将將][您你]|我|正在|已).{0,10}(?:[转轉][接交给給至到人]"
    r"|接通|升级|反馈给)",
    person=r"人工|客服|专员|專員|同事|团队|團隊|人员|人員|专家",
    courtesy=r"好的|抱歉|[对對]不起|不好意思|遗憾|遺憾|[谢謝]|[您你]好|稍[候等]|[谅諒]解",
    advice=r"联系|聯[繫絡系]|咨询|[諮洽][詢询]|查[看阅閱]"
    r"|访问|参考|[尝嘗][试試]|其他[问問][题題]|提供更多",
    filler=r"非常|十分|实在|感到|[很我请請您你感的]|耐心|理解|提问|片刻",
    dependent=r"(?:如果?|若|以便).{0,40}",
    topic=r"(?:根[据據]|[关關对對至][于於]|基于|在|目前|就|有[关關]).{0,40}",
    states=r"免[费費]|收[费費]的?$",
    but=r"但是?|不[过過]|可是|然而|因此|所以|因为",
    guess=r"可能|大概|也[许許]|应该是|應該是|估[计計]|通常|一般|我猜",
)
_KOREAN = Language(
    script="[가-힣]",
    spaced=False,
    negated=r"@(?:[가-힣]{0,4} ){0,3}?[가-힣]{0,2}(?:없|않|못|어렵|어려)",
    know=r"알 수|알지|확실하지",
    alone=r"모르겠|모릅니다|몰라요|범위를 벗어",
    have=r"찾[을지]|가지고|갖고|보유하|정보[가는도] (?=없)"
    r"|(?:내용|자료|언급)[이가은는] (?=없)|확인되지",
    knowledge=r"정보|내용|자료|답변|언급|결과",
    can=r"답변|대답|답해|답을|도와|도움을|안내|확인[할이해하]|말씀|알려",
    answer=r"답|도와|도움을 드|안내|드리|드릴|^확인"
    r"|(?:정보|내용|문서|자료|저는|제가).{0,12}확인",
    sources=r"문서|자료|문맥|컨텍스트|검색 결과|(?:해당|제공된) (?:정보|내용)",
    say=r"언급|명시|나와|기재|다루|설명",
    hold=r"포함|제공되",
    private=r"제3자|개인 ?정보",
    passing=r"(?:연결|전달|이관|전환)(?:해 ?드리겠|해 ?드릴|하겠|했|해 ?드렸|을 도와| 중)",
    person=r"상담[원사]|담당|직원|전문가|팀|고객 ?센터",
    courtesy=r"죄송|미안|안타깝|아쉽|유감|감사|안녕|기다려|양해",
    advice=r"문의|연락|확인해|확인하시|참고|참조|방문|시도|질문|말씀해",
    filler=r"정말|대단히|잠시만?|합니다|하지만?|해요"
    r"|습니다|게도|지만?|하세요|주세요|주십시오|부탁드립니다|입니다",
    dependent=r".{0,80}(?:면|경우)$",
    topic=r".{0,80}(?:[은는]|대해서?|관해서?|현재)$",
    states=r"무료|유료",
    but=r"하지만|그러나|그런데|다만|(?<=지)만 |(?<=[는은])데 |(?<=으)나 |(?<=으)므로",
    guess=r"아마|것 같|일 것|일 겁|보통|일반적으로|추측",
)
_ARABIC = Language(
    script="[ء-ي]",
    spaced=False,
    negated=r"\b[وف]?(?:لا|لم|لن|ليس|ليست|لست|غير|ما) (?:يتم )?@",
    know=r"اعرف|اعلم|ادري|متاكد",
    alone=r"خارج نطاق (?:معرفتي|اختصاصي|خبرتي|قدراتي)",
    have=r"املك|امتلك|نملك|لدي|عندي|اجد|نجد|اعثر|العثور|[تي]وجد|[تي]توا?فر|هناك",
    knowledge=r"معلوم(?:ات|ة)(?!ك)|بيانات(?!ك)|تفاصيل|اجابة|جواب|نتائج|ذكر",
    can=r"استطيع|استطع|يمكنني|اتمكن|اقدر|بامكاني|قادر",
    answer=r"اجابة|الرد|مساعد|العثور|ايجاد|تاكيد|تحديد|التحقق|الوصول|معلوم",
    sources=r"مستند|وثائق|وثيقة|السياق|المصادر|النص|قاعدة المعرفة|هذه المعلوم",
    say=r"[تي]?ذكر|مذكور|[تي]وضح|[تي]حدد|[تي]شير|[تي]رد\b|[تي]تناول",
    hold=r"[تي]حتوي|[تي]تضمن|متوفر|متاح|موجود",
    private=r"ثالث|اطراف|شخصية",
    passing=r"ساحول|ساحيل|ساوصل|سانقل|احولك"
    r"|(?:ساقوم|سيتم|جاري?|قمت|اقوم) ب?(?:تحويل|احالة|توصيل|تصعيد)",
    person=r"موظف|ممثل|وكيل|مختص|فريق|الدعم|خدمة العملاء|زميل|بشري|مسؤول",
    courtesy=r"عذرا|اسف|اعتذر|نعتذر|معذرة|عفوا|شكرا|مرحبا|الانتظار|لحظة",
    advice=r"تواصل|اتصال|اتصل|مراجعة|راجع|زيارة|الرجوع|استشارة|صياغة|اسئلة اخرى",
    filler=r"\b(?:انا|جدا|لك|يرجى|من فضلك|جزيلا|الازعاج|عن|على)\b|\b(?:لل|مع ال)",
    dependent=r"اذا\b.{0,80}",
    topic=r"(?:بخصوص|بالنسبة|بناء|وفقا|حسب|في|للحصول|لمزيد|حاليا)\b.{0,80}",
    states=r"مجان",
    but=r"\bو?لكن\w{0,3}|\bالا ان|\bلان\b|\bلذلك|\bلذا\b",
    guess=r"ربما|غالبا|الارجح|اعتقد|اظن|عادة|قد يكون",
)

LANGUAGES = (
    _SPANISH,
    _PORTUGUESE,
    _FRENCH,
    _GERMAN,
    _ITALIAN,
    _DUTCH,
    _POLISH,
    _RUSSIAN,
    _TURKISH,
    _JAPANESE,
    _CHINESE,
    _KOREAN,
    _ARABIC,
)
