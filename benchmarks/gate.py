"""How often intervals cover the truth, and how often the gate stops a good or a bad change.

python benchmarks/gate.py [--pairs N]

Each pair of runs gets a new golden set. A case passes with its own chance, drawn from
Beta(1.1, 0.4), and has a weak layer that causes half of its failures; the rest fall on any layer.
The cause sets a failure's cost and lowers that layer's check. The pass rate and every layer's
check are gated, by `paired` and `regressions` as in `whichlayer gate --baseline`.
"""

import argparse
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whichlayer_evaluators import Layer
from whichlayer_evaluators._statistics import ByCase, Change, interval, paired, regressions

A, B = 1.1, 0.4
PASS_RATE = A / (A + B)
DROP = 0.1
LAYERS = len(Layer)
WORST_COST = 10
COSTS = np.resize([WORST_COST, 3, 8, 5, 2], LAYERS)
SCORES = np.resize([0, 0.5, 0.25], LAYERS)
"""What a failure in each layer costs, and what that layer's check then scores."""

TRUTHS = {
    "pass_rate": PASS_RATE,
    "outcome_cost": (1 - PASS_RATE) * COSTS.mean(),
    "check.0": 1 - (1 - PASS_RATE) / LAYERS * (1 - SCORES[0]),
}
CHECKS = [f"check.{layer}" for layer in range(LAYERS)]


@dataclass(frozen=True)
class Run:
    ids: list[str]
    blamed: NDArray[np.int64]
    """For each case and trial, the layer that failed, or -1 for a pass."""

    def values(self, metric: str) -> ByCase:
        kind, _, layer = metric.partition(".")
        by_layer = np.zeros(LAYERS + 1)  # The last place is that of a pass.
        if kind == "pass_rate":
            by_layer[-1] = 1
        elif kind == "outcome_cost":
            by_layer[:-1] = COSTS
        else:
            by_layer[:] = 1
            by_layer[int(layer)] = SCORES[int(layer)]
        return dict(zip(self.ids, by_layer[self.blamed].tolist(), strict=True))


def bounds(metric: str) -> tuple[float, float]:
    return 0, WORST_COST if metric == "outcome_cost" else 1


def change(base: dict[str, ByCase], new: Run, metric: str) -> Change:
    found = paired(base[metric], new.values(metric))
    assert found is not None
    return found


def stopped(base: dict[str, ByCase], new: Run, pass_rate: Change) -> bool:
    # The pass rate is tested apart from the checks, so once it has fallen they need no work.
    changes = {"pass_rate": pass_rate}
    return bool(
        regressions(changes)
        or regressions(changes | {check: change(base, new, check) for check in CHECKS})
    )


def simulate(cases: int, trials: int, pairs: int) -> dict[str, float]:
    random = np.random.default_rng([cases, trials])
    ids = [str(case) for case in range(cases)]
    shape = cases, trials

    def run(chances: NDArray[np.float64], weak: NDArray[np.int64]) -> Run:
        layers = np.where(random.random(shape) < 0.5, weak, random.integers(LAYERS, size=shape))
        return Run(ids, np.where(random.random(shape) < chances, -1, layers))

    counts: Counter[str] = Counter()
    for _ in range(pairs):
        chances, weak = random.beta(A, B, (cases, 1)), random.integers(LAYERS, size=(cases, 1))
        first = run(chances, weak)
        base = {metric: first.values(metric) for metric in {*TRUTHS, *CHECKS}}
        for metric, truth in TRUTHS.items():
            found = interval(base[metric], bounds(metric))
            assert found is not None
            counts[metric] += bool(found.low <= truth <= found.high)
        kept = 1 - DROP / PASS_RATE
        agents = {
            "unchanged": chances,
            "spread": chances * kept,
            "whole": chances * (random.random((cases, 1)) < kept),
        }
        for name, now in agents.items():
            new = run(now, weak)
            moved = change(base, new, "pass_rate")
            counts[name] += stopped(base, new, moved)
            if name == "whole":
                counts["change"] += moved.low <= -DROP <= moved.high
    return {name: count / pairs for name, count in counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1000)
    pairs = parser.parse_args().pairs
    if pairs < 1:
        parser.error("--pairs must be at least 1")
    columns = {
        "pass_rate": "Covers pass rate",
        "outcome_cost": "Covers cost",
        "check.0": "Covers a check",
        "change": "Covers the change",
        "unchanged": "Stops unchanged",
        "spread": "Catches spread drop",
        "whole": "Catches broken cases",
    }
    print(f"| Cases | Trials | {' | '.join(columns.values())} |")
    print("|--:" * (len(columns) + 2) + "|")
    rows = {}
    for cases in 30, 100, 300:
        for trials in 1, 4:
            row = rows[cases, trials] = simulate(cases, trials, pairs)
            print(f"| {cases} | {trials} | {' | '.join(f'{row[c]:.1%}' for c in columns)} |")
    covered = min(row[name] for row in rows.values() for name in (*TRUTHS, "change"))
    alarms = max(row["unchanged"] for row in rows.values())
    caught = rows[100, 4]["spread"]
    targets = {
        f"least coverage {covered:.1%}, target 93% or more": covered >= 0.93,
        f"most false alarms {alarms:.1%}, target 5% or less": alarms <= 0.05,
        f"spread drop caught at 100 cases and 4 trials {caught:.1%}, target 90%": caught >= 0.9,
    }
    print(f"\n{pairs:,} pairs a row, {len(CHECKS)} checks, {time.process_time():.0f} s of CPU")
    for text, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {text}")
    raise SystemExit(0 if all(targets.values()) else 1)


if __name__ == "__main__":
    main()
