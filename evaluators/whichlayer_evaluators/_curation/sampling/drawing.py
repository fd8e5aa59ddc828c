"""Drawing questions at random, mostly from common topics, as a golden set to review."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from whichlayer_evaluators._cases import GoldenSet, default_id, question_key
from whichlayer_evaluators._cases.tables import is_grid, write_sheet
from whichlayer_evaluators._curation.sampling.asked import Asked
from whichlayer_evaluators._live.topics import NewTopics, Topics, is_frequent
from whichlayer_evaluators._model import Case, InputError, counted

MOST_QUESTIONS = 20_000


@dataclass(frozen=True, slots=True)
class Drawn:
    asked: Asked
    times: int
    topic: str | None
    new: bool
    common: bool


@dataclass(frozen=True, slots=True)
class QuestionSample:
    drawn: tuple[Drawn, ...]
    questions: int
    repeats: int
    known: int
    """Distinct questions that the golden set has."""
    cut: bool
    """There were more questions, and these are the newest."""


def draw(
    questions: Sequence[Asked],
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
    alike: dict[str, list[Asked]] = {}
    for asked in questions:
        alike.setdefault(question_key(asked.question), []).append(asked)
    best = {key: max(each, key=_preference) for key, each in alike.items()}
    named = {key: topics.sort(asked.question, asked.history) for key, asked in best.items()}
    rest = [best[key].question for key, each in alike.items() if not named[key] for _ in each]
    new = NewTopics(rest, topics.names)
    topic = {key: named[key] or new.sort(asked.question) for key, asked in best.items()}
    counts = Counter(topic[key] for key, each in alike.items() for _ in each)
    known = {question_key(case.question) for case in golden.cases} if golden else set()
    order = sorted(alike.keys() - known, key=lambda key: _random_key(seed, key) / len(alike[key]))
    if not order:
        raise InputError(f"the golden set already has all {counted(len(alike), 'question')}.")
    sides: dict[bool, list[Drawn]] = {True: [], False: []}
    for key in order:
        name = topic[key]
        often = name is not None and is_frequent(counts[name], len(questions))
        sides[often].append(Drawn(best[key], len(alike[key]), name, not named[key], often))
    of_common = min(len(sides[True]), max(round(size * common), size - len(sides[False])))
    drawn = (*sides[True][:of_common], *sides[False][: size - of_common])
    repeats = len(questions) - len(alike)
    return QuestionSample(drawn, len(questions), repeats, len(alike) - len(order), cut)


def _preference(asked: Asked) -> tuple[bool, int, str]:
    return asked.accepted_answer is not None, asked.time_ns or 0, asked.origin


def _random_key(seed: int, key: str) -> float:
    """An exponential variate that depends on nothing else, such as the order of the rows."""
    digest = hashlib.sha256(f"{seed} {key}".encode(errors="replace")).digest()
    return -math.log((int.from_bytes(digest[:6]) + 1) / 2**48)


def write_sample(sample: QuestionSample, path: Path) -> None:
    """A new file. A new topic is no scenario until somebody makes it one."""
    with_history = any(each.asked.history for each in sample.drawn)
    rows = []
    for each in sample.drawn:
        asked, answer = each.asked, each.asked.accepted_answer
        turns = [asdict(turn) for turn in asked.history]
        expected: object = answer
        # Text that starts like a list would be read back as alternatives.
        if answer and answer.startswith(("[", "(")):
            expected = json.dumps([answer], ensure_ascii=False) if is_grid(path) else [answer]
        rows.append(
            {
                "id": default_id(Case(question=asked.question, history=asked.history)),
                "question": asked.question,
                **({"history": turns or None} if with_history else {}),
                "expected_answer": expected,
                "scenario": None if each.new else each.topic,
                "reviewed": "no",
                "topic": each.topic,
                "times_asked": each.times,
                "origin": asked.origin,
            }
        )
    write_sheet(rows, path)
