"""One key for the spellings and inflections of a word."""

import threading
import unicodedata
from functools import lru_cache

import Stemmer


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


NEGATIONS = word_set(
    """not no non never none neither nor without nobody nothing nowhere unable
    lack lacks lacked lacking
    nicht kein keine keinen keiner keinem nie niemals ohne pas jamais aucun aucune nunca
    ningun ninguna nao niet geen не нет никогда नहीं لا ليس لم لن"""
)
STOP_WORDS = NEGATIONS | word_set(
    """a about above after again against all also although am among an and another any anything
    are as at be because been before being below between both but by can could did do does doing
    down during each either else etc even ever every few for from further had has have having he
    her here hers herself him himself his how however i if in into is it its itself just let
    many may me might more most much must my myself now of off on once only onto or other others
    our ours out over own per please same shall she should since so some something such than that
    the their theirs them themselves then there therefore these they this those though through
    thus to too under until up upon us very via was we were what when where whether which while
    who whom whose why will with within would yes yet you your yours yourself s t d ll m re ve
    der das und ist sind ein eine einen einer dem den des im zu von mit auf fur sie es wird werden
    le la les un une du de et est sont en dans pour que qui au aux ne el los las y una por para
    del se il di che het een и в на с что это по है हैं का की के में से को और في من على"""
)
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in word_set(
        """pay/paid send/sent take/took/taken give/gave/given make/made buy/bought sell/sold
        write/wrote/written sing/sang/sung win/won begin/began/begun hold/held build/built
        go/went/gone come/came become/became get/got/gotten keep/kept know/knew/known lead/led
        lose/lost run/ran say/said see/saw/seen show/shown speak/spoke/spoken spend/spent
        tell/told think/thought bring/brought choose/chose/chosen grow/grew/grown meet/met
        fall/fell/fallen rise/rose/risen find/found freeze/froze/frozen teach/taught fight/fought
        withdraw/withdrew/withdrawn child/children man/men woman/women foot/feet mean/meant
        die/death/dead/died"""
    )
    for form in forms.split("/")
}


@lru_cache(maxsize=100_000)
def fold(word: str) -> str:
    """The word without case, width or Latin accents."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold()).casefold()
    bare = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=100_000)
def stem(folded: str) -> str:
    """The stem of a word, by Russian rules if it is Cyrillic and else by English ones."""
    if len(folded) > 40:
        return folded
    stemmer = _stemmers.russian if "а" <= folded[:1] <= "я" else _stemmers.english
    return str(stemmer.stemWord(_IRREGULAR.get(folded, folded)))


class _Stemmers(threading.local):
    """A stemmer keeps state while it works, so threads cannot share one."""

    def __init__(self) -> None:
        self.english, self.russian = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("russian", 0)


_stemmers = _Stemmers()
