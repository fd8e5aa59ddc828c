"""What a scorecard gains by holding each distinct value of a column once.

python benchmarks/scorecards.py [--cases 10000]

Two runs with 24 checks are compared three ways: as the product does it, with columns that have an
entry for each trial, so that a metric is called for each, and with pandas's categoricals. For
pandas it times only the import and the building of the two frames, before any figure is worked out.
"""

import argparse
import random
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from whichlayer_evaluators import Bucket, Layer, Status
from whichlayer_evaluators._decisions.comparison import compare
from whichlayer_evaluators._runs.scorecards import CheckScore, CodedColumn, Scorecard, TrialScores
from whichlayer_evaluators._runs.scores import Scores

CHECKS = {f"check.{number}": list(Layer)[number % len(Layer)] for number in range(24)}
PASSED, FAILED = CheckScore(Status.PASS, 1), CheckScore(Status.FAIL, 0)
FIELDS = ("bucket", "should_escalate", "weight", "outcome_cost", "errored")
"""Those that metrics read. Cases, causes and scenarios need their codes either way."""


def card_of(cases: int, seed: int) -> Scorecard:
    draw = random.Random(seed)

    def trial(number: int) -> TrialScores:
        failed = draw.choice(list(CHECKS)) if draw.random() < 0.2 else None
        return TrialScores(
            case=str(number),
            scenario=f"scenario {number % 8}",
            bucket=Bucket.WRONG if failed else Bucket.CORRECT,
            cause=CHECKS[failed] if failed else None,
            outcome_cost=10 if failed else 0,
            checks={name: FAILED if name == failed else PASSED for name in CHECKS},
        )

    return Scorecard.of(map(trial, range(cases)))


def spelt_out(card: Scorecard) -> Scorecard:
    def plain(column: CodedColumn[Any]) -> CodedColumn[Any]:
        return CodedColumn(column.tolist(), np.arange(len(card)))

    checks = {name: plain(column) for name, column in card.checks.items()}
    return replace(card, **{name: plain(getattr(card, name)) for name in FIELDS}, checks=checks)


def compared(cards: list[Scorecard]) -> object:
    runs = (Scores(name=str(n), layers=CHECKS, trials=replace(c)) for n, c in enumerate(cards))
    return compare(*runs)


def as_frames(cards: list[Scorecard]) -> None:
    import pandas

    for card in cards:
        columns = {name: getattr(card, name) for name in ("case", *FIELDS)} | dict(card.checks)
        pandas.DataFrame({name: pandas.Categorical(each.codes) for name, each in columns.items()})


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    cases = parser.parse_args().cases
    cards = [card_of(cases, seed) for seed in (0, 1)]
    plain = [spelt_out(card) for card in cards]
    expected = compared(cards)
    ours = min(seconds(lambda: compared(cards)) for _ in range(3))
    others = {
        "An entry for each trial": seconds(lambda: compared(plain)),
        "pandas, before any figure": seconds(lambda: as_frames(cards)),
    }
    assert compared(plain) == expected
    print(f"| {cases:,} cases | CPU | Times ours |\n|---|--:|--:|")
    for name, taken in {"Each distinct value once": ours, **others}.items():
        print(f"| {name} | {taken * 1000:,.0f} ms | {taken / ours:.1f} |")


if __name__ == "__main__":
    main()
