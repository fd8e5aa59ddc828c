"""Drawing questions at random, mostly from common topics."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from whichlayer_evaluators._cases import GoldenSet, question_key
from whichlayer_evaluators._curation.sampling.user_question import UserQuestion
from whichlayer_evaluators._live.topics import NewTopics, Topics, is_frequent
from whichlayer_evaluators._model import InputError, counted

MOST_QUESTIONS = 20_000


@dataclass(frozen=True, slots=True)
class DrawnQuestion:
    asked: UserQuestion
    times: int
    topic: str | None
    new: bool
    common: bool


@dataclass(frozen=True, slots=True)
class QuestionSample:
    drawn: tuple[DrawnQuestion, ...]
    questions: int
    repeats: int
    known: int
    """Distinct questions that the golden set has."""
    cut: bool
    """There were more questions, and these are the newest."""


def draw(
    questions: Sequence[UserQuestion],
    topics: Topics,
    golden: GoldenSet | None,
    *,
    size: int,
    common: float = 0.8,
    seed: int = 0,
) -> QuestionSample:
    """A question's chance grows with how often it was asked. A short side is made up by the other.

    Topics are judged common by all that was asked, whether or not the golden set has it.
    """
    if cut := len(questions) > MOST_QUESTIONS:
        questions = sorted(questions, key=lambda asked: asked.time_ns or 0)[-MOST_QUESTIONS:]
    alike: dict[str, list[UserQuestion]] = {}
    for asked in questions:
        alike.setdefault(_key([asked.question, *asked.follow_ups]), []).append(asked)
    best = {key: max(each, key=_preference) for key, each in alike.items()}
    named = {key: topics.sort(_gist(asked), asked.history) for key, asked in best.items()}
    rest = [_gist(best[key]) for key, each in alike.items() if not named[key] for _ in each]
    new = NewTopics(rest, topics.names)
    topic = {key: named[key] or new.sort(_gist(asked)) for key, asked in best.items()}
    counts = Counter(topic[key] for key, each in alike.items() for _ in each)
    cases = golden.cases if golden else ()
    known = {_key(each.question for each in (case, *case.follow_ups)) for case in cases}
    order = sorted(alike.keys() - known, key=lambda key: _random_key(seed, key) / len(alike[key]))
    if not order:
        raise InputError(f"the golden set already has all {counted(len(alike), 'question')}.")
    sides: dict[bool, list[DrawnQuestion]] = {True: [], False: []}
    for key in order:
        name = topic[key]
        often = name is not None and is_frequent(counts[name], len(questions))
        sides[often].append(DrawnQuestion(best[key], len(alike[key]), name, not named[key], often))
    of_common = min(len(sides[True]), max(round(size * common), size - len(sides[False])))
    drawn = (*sides[True][:of_common], *sides[False][: size - of_common])
    repeats = len(questions) - len(alike)
    return QuestionSample(drawn, len(questions), repeats, len(alike) - len(order), cut)


def _key(messages: Iterable[str]) -> str:
    return "\n".join(map(question_key, messages))


def _gist(asked: UserQuestion) -> str:
    """A conversation may open with no more than a greeting."""
    return " ".join([asked.question, *asked.follow_ups[:1]])


def _preference(asked: UserQuestion) -> tuple[bool, int, str]:
    return asked.accepted_answer is not None, asked.time_ns or 0, asked.origin


def _random_key(seed: int, key: str) -> float:
    """An exponential variate that depends on nothing else, such as the order of the rows."""
    digest = hashlib.sha256(f"{seed} {key}".encode(errors="replace")).digest()
    return -math.log((int.from_bytes(digest[:6]) + 1) / 2**48)
