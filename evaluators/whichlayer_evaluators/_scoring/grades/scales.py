"""The grades of each check, and how people write them."""

import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from whichlayer_evaluators._cases import NOTHING, UNKNOWN, Cell, flag, number, text
from whichlayer_evaluators._cases.tables import CellError
from whichlayer_evaluators._settings import Settings

_NO_LABEL = (NOTHING - {"none"}) | UNKNOWN | {"skip", "skipped", "unsure", "not sure"}
_GOOD = "pass, passed, ok, good, 👍"
_BAD = "fail, failed, bad, ✗, ✘, ❌, 👎"
_PARTLY = "b, partial, partly, partially, half"


@dataclass(frozen=True, slots=True)
class Scale:
    grades: tuple[str, ...]
    """The worst first, evenly spaced."""
    numbers: tuple[float, ...]
    words: Mapping[str, int]
    hint: str
    """What to write, for the sheet and for errors."""

    def nearest(self, score: float) -> int:
        """The grade of a score from 0 to 1. Halfway between two, the lower."""
        return math.ceil(round(score * (len(self.grades) - 1), 9) - 0.5)

    def read(self, cell: Cell) -> int | None:
        """None where the person gave no grade."""
        if (word := word_of(cell)) is None:
            return None
        if word in self.words:
            return self.words[word]
        # A drop-down list often gives "2 - fully meets".
        figure, *gloss = re.split(r"\s*[-–:=(]\s*(?=[^\W\d])|\s+(?=[^\W\d])", word, maxsplit=1)
        try:
            grade = self.numbers.index(number(cell.holding(figure)))
        except ValueError:
            # Yes and no are no grades of relevance, where 1 is nearly the worst.
            if self.words and not word[0].isdigit():
                with suppress(CellError):
                    return len(self.grades) - 1 if flag(cell.holding(word)) else 0
        else:
            if not gloss or self.words.get(gloss[0].rstrip(")"), grade) == grade:
                return grade
        raise cell.refuse(f"is not a grade. Write {self.hint}, or leave it empty.")


def word_of(cell: Cell) -> str | None:
    written = unicodedata.normalize("NFKC", text(cell)).casefold().replace("_", " ")
    word = " ".join(written.split()).strip("\ufe0f\u200b").rstrip(".!")
    return None if not word or word in _NO_LABEL else word


def _words(*by_grade: str) -> dict[str, int]:
    return {word: grade for grade, words in enumerate(by_grade) for word in words.split(", ")}


CORRECTNESS = Scale(
    ("wrong", "partial", "correct"),
    (0, 0.5, 1),
    _words(
        f"{_BAD}, c, wrong, incorrect, not correct",
        f"{_PARTLY}, partly correct, partially correct, incomplete",
        f"{_GOOD}, a, correct, right",
    ),
    "correct, partial or wrong (or 1, 0.5, 0)",
)
_SUPPORT = Scale(
    ("unsupported", "supported"),
    (0, 1),
    _words(
        f"{_BAD}, unsupported, not supported, unfaithful, ungrounded, hallucinated, hallucination",
        f"{_GOOD}, supported, faithful, grounded",
    ),
    "supported or unsupported (or 1, 0)",
)
_RELEVANCE = Scale(tuple("01234"), (0, 1, 2, 3, 4), {}, "0 (irrelevant) to 4 (answers it fully)")
RUBRIC = Scale(
    tuple("012"),
    (0, 1, 2),
    _words(
        f"{_BAD}, c, not, not met, does not meet",
        f"{_PARTLY}, partly meets, partially meets",
        f"{_GOOD}, a, fully, met, meets, fully meets",
    ),
    "2 (fully meets), 1 (partly) or 0 (not)",
)
_PASS_OR_FAIL = Scale(("fail", "pass"), (0, 1), _words(_BAD, _GOOD), "pass or fail (or 1, 0)")
BUILT_IN = {
    "correctness": CORRECTNESS,
    "faithfulness": _SUPPORT,
    "citations": _SUPPORT,
    "relevance": _RELEVANCE,
}


def scale_of(check: str, settings: Settings) -> Scale:
    return BUILT_IN.get(check, RUBRIC if settings.rubric(check) else _PASS_OR_FAIL)
