"""How often intervals cover the truth, and how often the gate stops a good or a bad change.

python benchmarks/gate.py [--pairs N]

Each pair of runs gets a new golden set. A case passes with its own chance, drawn from
Beta(1.1, 0.4), and has a weak layer that causes half of its failures; the rest fall on any layer.
The cause sets a failure's cost and lowers that layer's check. The runs go through the function
that `whichlayer gate --baseline` calls, with default settings, so every requirement of the gate
applies. Any verdict but a pass stops an unchanged agent, and only a failure catches a drop.

The second table is of golden sets too small for most drops to be significant. There the gate is
meant to say "cannot tell" of a large one, so it counts every verdict but a pass. Each number of
cases lost and gained goes through the gate once, and is weighed by its exact chance.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import multinomial

from whichlayer_evaluators import Bucket, Layer, Status
from whichlayer_evaluators._decisions.gates import State, gate
from whichlayer_evaluators._runs.scorecards import CheckScore, CodedColumn, Scorecard, TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings
from whichlayer_evaluators._statistics import interval, paired

A, B = 1.1, 0.4
PASS_RATE = A / (A + B)
DROP, LARGE_DROP = 0.1, 0.3
SMALL_SETS = (6, 10, 16, 20, 25)
CRASH_RATE = 0.01
CHECKS = {f"check.{place}": layer for place, layer in enumerate(Layer)}
LAYERS = len(CHECKS)
WORST_COST = 10
COSTS = np.resize([WORST_COST, 3, 8, 5, 2], LAYERS)
SCORES = np.resize([0, 0.5, 0.25], LAYERS)
"""What a failure in each layer costs, and what that layer's check then scores."""
PASSES, CRASHES = LAYERS, LAYERS + 1
"""How a trial may end, besides failing in the layer of that number."""
SETTINGS = GateSettings()

TRUTHS = {
    "pass_rate": PASS_RATE,
    "outcome_cost": (1 - PASS_RATE) * COSTS.mean(),
    "check.0": 1 - (1 - PASS_RATE) / LAYERS * (1 - SCORES[0]),
}


def endings() -> Scorecard:
    """A trial for each way to end. A crash leaves the check of generation nothing to score."""
    fine = dict.fromkeys(CHECKS, CheckScore(Status.PASS, 1))
    passed = TrialScores(case="", bucket=Bucket.CORRECT, outcome_cost=0, checks=fine)
    failed = (
        replace(
            passed,
            bucket=Bucket.WRONG,
            cause=layer,
            outcome_cost=float(cost),
            checks=fine | {name: CheckScore(Status.FAIL, float(score))},
        )
        for (name, layer), cost, score in zip(CHECKS.items(), COSTS, SCORES, strict=True)
    )
    skipped = {n: CheckScore(Status.SKIP, None) for n in CHECKS if CHECKS[n] is Layer.GENERATION}
    crashed = replace(
        passed, bucket=Bucket.CRASHED, cause="unknown", outcome_cost=5, checks=fine | skipped
    )
    return Scorecard.of([*failed, passed, crashed])


def simulate(cases: int, trials: int, pairs: int) -> dict[str, float]:
    random = np.random.default_rng([cases, trials])
    crashing = np.random.default_rng([cases, trials, 1])
    shape, kinds = (cases, trials), endings()
    ids = CodedColumn([str(case) for case in range(cases)], np.arange(cases).repeat(trials))

    def draw(chances: NDArray[np.float64], weak: NDArray[np.int64]) -> NDArray[np.int64]:
        layers = np.where(random.random(shape) < 0.5, weak, random.integers(LAYERS, size=shape))
        return np.where(random.random(shape) < chances, PASSES, layers)

    def run(ended: NDArray[np.int64]) -> Scores:
        card = replace(kinds.rows(ended.ravel()), case=ids)
        return Scores(name="simulated", layers=CHECKS, trials=card)

    def with_crashes(ended: NDArray[np.int64]) -> Scores:
        return run(np.where(crashing.random(shape) < CRASH_RATE, CRASHES, ended))

    counts: Counter[str] = Counter()
    for _ in range(pairs):
        chances, weak = random.beta(A, B, (cases, 1)), random.integers(LAYERS, size=(cases, 1))
        base = run(first := draw(chances, weak))
        for metric, truth in TRUTHS.items():
            most = WORST_COST if metric == "outcome_cost" else 1
            found = interval(base.values(metric), (0, most))
            assert found is not None
            counts[metric] += bool(found.low <= truth <= found.high)
        kept = 1 - DROP / PASS_RATE
        broken = chances * (random.random((cases, 1)) < kept)
        again, spread, whole = (draw(now, weak) for now in (chances, chances * kept, broken))
        counts["unchanged"] += gate(run(again), SETTINGS, base).state is not State.PASSED
        unsteady = gate(with_crashes(again), SETTINGS, with_crashes(first))
        counts["crashing"] += unsteady.state is not State.PASSED
        for name, ended in ("spread", spread), ("whole", whole):
            counts[name] += gate(run(ended), SETTINGS, base).state is State.FAILED
        moved = paired(base.values("pass_rate"), run(whole).values("pass_rate"))
        assert moved is not None
        counts["change"] += moved.low <= -DROP <= moved.high
    return {name: count / pairs for name, count in counts.items()}


def enumerated(cases: int) -> dict[str, float]:
    """For one trial a case. The other cases, and the layers of all failures, are drawn."""
    random, kinds = np.random.default_rng(cases), endings()
    ids = CodedColumn([str(case) for case in range(cases)], np.arange(cases))
    twice = PASS_RATE * (A + 1) / (A + B + 1)  # The chance that a case passes in two runs.

    def run(passed: NDArray[np.bool_]) -> Scores:
        ended = np.where(passed, PASSES, random.integers(LAYERS, size=cases))
        return Scores(name="simulated", layers=CHECKS, trials=replace(kinds.rows(ended), case=ids))

    def chance(lost: int, gained: int, drop: float) -> float:
        kept = 1 - drop / PASS_RATE
        loses, gains = PASS_RATE - kept * twice, kept * (PASS_RATE - twice)
        counts, chances = [lost, gained, cases - lost - gained], [loses, gains, 1 - loses - gains]
        return float(multinomial.pmf(counts, cases, chances))

    shares = dict.fromkeys(["unchanged", "large", "large, failed"], 0.0)
    for lost in range(cases + 1):
        for gained in range(cases + 1 - lost):
            steady = random.random(cases - lost - gained) < twice / (1 - 2 * (PASS_RATE - twice))
            before = np.append(np.repeat([True, False], [lost, gained]), steady)
            after = np.append(np.repeat([False, True], [lost, gained]), steady)
            state = gate(run(after), SETTINGS, run(before)).state
            shares["unchanged"] += chance(lost, gained, 0) * (state is not State.PASSED)
            shares["large"] += chance(lost, gained, LARGE_DROP) * (state is not State.PASSED)
            shares["large, failed"] += chance(lost, gained, LARGE_DROP) * (state is State.FAILED)
    return shares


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
        "crashing": "Stops unchanged, 1% crashes",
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
    print("\n| Cases | Stops unchanged | Stops a drop of 30 points | Fails it as significant |")
    print("|--:" * 4 + "|")
    small = [enumerated(cases) for cases in SMALL_SETS]
    for cases, row in zip(SMALL_SETS, small, strict=True):
        shares = (f"{row[name]:.1%}" for name in ("unchanged", "large", "large, failed"))
        print(f"| {cases} | {' | '.join(shares)} |")
    covered = min(row[name] for row in rows.values() for name in (*TRUTHS, "change"))
    alarms = max(row["unchanged"] for row in (*rows.values(), *small))
    # Where one crash is already over max_crashes, that limit and the target exclude each other.
    tiny = [size for size in rows if not SETTINGS.allowed_crashes(size[0] * size[1])]
    unsteady = max(row["crashing"] for size, row in rows.items() if size not in tiny)
    caught = rows[100, 4]["spread"]
    targets = {
        f"least coverage {covered:.1%}, target 93% or more": covered >= 0.93,
        f"most false alarms {alarms:.1%}, target 5% or less": alarms <= 0.05,
        f"most with 1% crashes, from 100 trials, {unsteady:.1%}, target 5%": unsteady <= 0.05,
        f"spread drop caught at 100 cases and 4 trials {caught:.1%}, target 90%": caught >= 0.9,
    }
    print(f"\n{pairs:,} pairs a row, {len(CHECKS)} checks, {time.process_time():.0f} s of CPU")
    for text, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {text}")
    for cases, trials in tiny:
        print(
            f"out of reach: in {cases * trials} trials one crash is over max_crashes, so 1% crashes"
            f" stop {rows[cases, trials]['crashing']:.1%}"
        )
    raise SystemExit(0 if all(targets.values()) else 1)


if __name__ == "__main__":
    main()
