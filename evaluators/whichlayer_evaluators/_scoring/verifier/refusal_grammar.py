"""How a language's words make a refusal, and what may stand beside one."""

import re
from dataclasses import dataclass, field

from whichlayer_evaluators._scoring.text import skim

_PAUSE = r"(?<!\d)[,:]|[,:](?!\d)|[;，、；：،؛()（）—]| [-–] "
_SPELLING = str.maketrans("ёأإآ’", "еااا'", "\u0307\u0640" + "".join(map(chr, range(0x64B, 0x653))))
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"\w")


def folded(clause: str) -> str:
    """In lower case, and without the marks that writers of Arabic and Russian may leave off."""
    return clause.lower() if clause.isascii() else clause.lower().translate(_SPELLING)


@dataclass(frozen=True, kw_only=True, eq=False)
class Language:
    """A phrase, which ends at a pause or a "but", refuses if it has one of these, in any order:

    - `alone`, or a negated `know`: "I don't know"
    - a negated `have`, and `knowledge`: "I have no information"
    - a negated `can`, and `answer`: "I cannot answer"
    - a negated `say`, and `sources`: "the documents do not mention it"
    - a negated `hold`, `knowledge` and `sources`: "the context contains no details"
    - `passing`, and `person`: "I am passing you to a colleague"

    `know`, `have`, `can` and `passing` are in the first person or impersonal, which keeps "we do
    not ship to Spain" and "you cannot answer twice" out.
    """

    cue: str = ""
    """Words of which every refusal has one, unless it has a letter of `script`."""
    script: str = ""
    spaced: bool = True
    """Whether a pattern must match whole words."""
    negated: str
    """How a verb is negated, with `@` for the verb."""
    alone: str
    know: str
    have: str
    knowledge: str
    can: str
    answer: str
    sources: str
    say: str
    hold: str
    private: str
    """What makes "information is not given" a fact about privacy."""
    passing: str
    person: str
    courtesy: str
    filler: str
    """The other words of a courtesy, such as "very" and "for the trouble"."""
    advice: str
    dependent: str
    """How a dependent clause begins."""
    topic: str
    """How a phrase such as "as for parking" begins."""
    states: str
    """What turns a topic or advice into a statement: "is", "costs", "free"."""
    but: str
    also: str = ""
    """The words for "and" and "or". They end a list, or start a phrase if a figure follows."""
    guess: str
    _compiled: dict[str, re.Pattern[str]] = field(default_factory=dict, init=False, repr=False)

    def refuses(self, clause: str) -> bool:
        """Whether a phrase of the folded clause refuses, and no other asserts anything."""
        phrases = self._phrases(clause)
        others = [phrase for phrase in phrases if not self._refuses(phrase, clause)]
        return (
            len(others) < len(phrases)
            and not self._has(self.guess, clause)
            and all(self._redirects(phrase) or self._is_aside(phrase) for phrase in others)
        )

    def redirects(self, clause: str) -> bool:
        """Whether the folded clause only apologises, or says where to turn."""
        phrases = self._phrases(clause)
        others = [phrase for phrase in phrases if not self._redirects(phrase)]
        return len(others) < len(phrases) and all(map(self._is_aside, others))

    def _refuses(self, phrase: str, clause: str) -> bool:
        def has(words: str) -> bool:
            return self._has(words, phrase)

        def denies(verbs: str) -> bool:
            return has(self.negated.replace("@", f"(?:{verbs})"))

        if has(self.person) and has(self.passing):
            return not any(token.unit for token in skim(phrase))
        if denies(self.know) or (has(self.answer) and denies(self.can)):
            return True
        if has(self.private):
            return False
        if has(self.alone) or (has(self.knowledge) and denies(self.have)):
            return True
        return self._has(self.sources, clause) and (
            denies(self.say) or (has(self.knowledge) and denies(self.hold))
        )

    def _redirects(self, phrase: str) -> bool:
        if _DIGIT.search(phrase):
            return False
        if self._has(self.advice, phrase):
            return not (self._has(self.states, phrase) or self._has(self.guess, phrase))
        rest = self._pattern(self.courtesy).sub(" ", phrase)
        return rest != phrase and not _LETTER.search(self._pattern(self.filler).sub("", rest))

    def _is_aside(self, phrase: str) -> bool:
        if _DIGIT.search(phrase) or self._has(self.guess, phrase):
            return False
        is_topic = self._pattern(self.topic).match(phrase) and not self._has(self.states, phrase)
        return bool(is_topic or self._pattern(self.dependent).match(phrase))

    def _phrases(self, clause: str) -> list[str]:
        # A courtesy between commas, such as "please", interrupts a phrase and does not end it.
        clause = re.sub(f", (?:{self.courtesy}), (?=\\w{{1,2}} )", " ", clause)
        ends = [_PAUSE, self._bounded(self.but)]
        if self.also:
            clause = re.sub(rf",(?=(?: \w+,){{0,5}} \w+ (?:{self.also}) )", "", clause)
            ends.append(rf" (?:{self.also}) (?=\D{{0,60}}\d)")
        pieces = (piece.strip(' .!。！*_"') for piece in re.split("|".join(ends), clause))
        return [piece for piece in pieces if any(map(str.isalnum, piece))]

    def _has(self, words: str, text: str) -> bool:
        return self._pattern(words).search(text) is not None

    def _pattern(self, words: str) -> re.Pattern[str]:
        """Compiled on first use, since most runs meet one language."""
        if words not in self._compiled:
            self._compiled[words] = re.compile(self._bounded(words))
        return self._compiled[words]

    def _bounded(self, words: str) -> str:
        return rf"\b(?:{words})\b" if self.spaced else words
