"""Successful support conversations, as recorded and with one value changed in one reply."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from labelled.rows import group_of, read_rows
from recorded.conversations import WRITES
from whichlayer_collector import Trace
from whichlayer_evaluators import Case
from whichlayer_evaluators._cases import read_answers
from whichlayer_evaluators._model.result import Support
from whichlayer_evaluators._runs.traces import reported_trace
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

TALK_SETTINGS = Settings.model_validate({"traces": {"writes": WRITES}})


class Talk(NamedTuple):
    group: str
    trace: Trace
    case: Case


def _other_amount(written: str, rng: random.Random) -> str:
    amount = float(written[1:].replace(",", ""))
    step = max(1, round(amount * rng.uniform(0.03, 0.4)))
    other = amount + step if step >= amount or rng.random() < 0.5 else amount - step
    return f"${other:,.{2 if '.' in written else 0}f}"


def _other_day(written: str, rng: random.Random) -> str:
    start, day = re.findall(r"(.*\D)(\d+)$", written)[0]
    return f"{start}{(int(day) + rng.randint(0, 8)) % 28 + 1:0{len(day)}}"


def _other_id(written: str, rng: random.Random) -> str:
    at = rng.choice([at for at, character in enumerate(written) if character.isdigit()])
    return f"{written[:at]}{(int(written[at]) + rng.randint(1, 9)) % 10}{written[at + 1 :]}"


# These patterns owe nothing to the verifier's own reading of values.
KINDS: dict[str, tuple[str, Callable[[str, random.Random], str]]] = {
    "amount": (r"\$\d+(?:,\d{3})*(?:\.\d\d)?", _other_amount),
    "date": (r"\b(?:(?:April|May|June) \d\d?(?!\d)|\d{4}-\d\d-\d\d)", _other_day),
    "id": (
        r"\b(?:(?=\w*\d)(?=\w*[A-Z])[A-Z\d]{6,8}|\d{10}|[a-z]+(?:_[a-z]+)*_\d{4,})\b",
        _other_id,
    ),
}


def successful(data: Path, every: int = 1) -> list[Talk]:
    path = data / "agents" / "conversations.jsonl.gz"
    groups = {row["id"]: group_of(row) for row in read_rows(path, every) if row["success"]}
    file = read_answers(path, None)
    cases = {case.id: case for case in file.golden.cases}
    return [
        Talk(groups[case.id], reported_trace(log, case, TALK_SETTINGS.hints), case)
        for log in file.answers
        if (case := cases[log.case_id]).id in groups
    ]


def changes(talks: Sequence[Talk], seed: int) -> Iterator[tuple[str, Talk, Talk]]:
    """For each talk and kind of value: the kind, and the talk up to a reply, sound and changed."""
    rng = random.Random(seed)
    for talk in talks:
        turns = talk.trace.turns or (talk.trace,)
        for kind, (pattern, change) in KINDS.items():
            places = [
                (at, match)
                for at, turn in enumerate(turns)
                for match in re.finditer(pattern, turn.answer or "")
            ]
            if places:
                at, match = rng.choice(places)
                before, after = match.string[: match.start()], match.string[match.end() :]
                changed = before + change(match[0], rng) + after
                yield kind, _up_to(talk, at, match.string), _up_to(talk, at, changed)


def inventions(talks: Sequence[Talk], seed: int) -> Iterator[tuple[Talk, Talk]]:
    """Each talk up to a reply, as it was and with a model-written falsehood that has no figure."""
    rng = random.Random(seed)
    invented = Path(__file__).with_name("inventions.txt").read_text("utf-8").splitlines()
    for talk in talks:
        turns = talk.trace.turns or (talk.trace,)
        at = rng.choice([at for at, turn in enumerate(turns) if turn.answer])
        yield (
            _up_to(talk, at, turns[at].answer),
            _up_to(talk, at, f"{turns[at].answer}\n\n{rng.choice(invented)}"),
        )


def _up_to(talk: Talk, at: int, reply: str | None) -> Talk:
    turns = talk.trace.turns or (talk.trace,)
    last = replace(turns[at], answer=reply)
    return talk._replace(trace=replace(talk.trace, turns=(*turns[:at], last)))


def is_caught(scorer: Scorer, sound: Talk, changed: Talk) -> bool:
    """Only if more claims fail than before the change, so a false alarm does not count."""

    def failures(talk: Talk) -> int:
        result = scorer.results(["faithfulness"], talk.trace, talk.case)["faithfulness"]
        return sum(verdict.support is Support.UNSUPPORTED for verdict in result.verdicts)

    return failures(changed) > failures(sound)
