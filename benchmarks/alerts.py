"""How often steady traffic raises an alert, and how soon a break does.

python benchmarks/alerts.py [--windows 1000] [--breaks 20]

Simulated conversations go through the monitor's own decision, which looks at a sliding window
as often as the monitor does. It exits with 1 if over 1% of any steady row's windows raise one.
"""

import argparse
import random
import statistics
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import add, sub

from whichlayer_evaluators._live.alerts.decision import (
    LOOKS_A_WINDOW,
    Episode,
    decide,
    from_sums,
    sums,
)
from whichlayer_evaluators._live.alerts.rules import read_alerts
from whichlayer_evaluators._settings import AlertSettings

FIXED, RELATIVE = "failed <= 5%", "failed <= previous"


@dataclass(frozen=True)
class Traffic:
    conversations: int
    """In a window, on average."""
    turns: int = 1
    """The most in a conversation. Its turns all fail or all pass, which is the hardest case."""
    graded: bool = False
    """Scores between 0 and 1, in place of failures."""

    def __str__(self) -> str:
        kind = "scores" if self.graded else "traces" if self.turns == 1 else "conversations"
        return f"{self.conversations:,} {kind}"


def looks(
    rule: str, traffic: Traffic, rate: Callable[[float], float], windows: int, seed: int
) -> Iterator[tuple[float, bool, bool]]:
    """The time in windows, whether the alert fires, and whether the bare mean breaks the rule."""
    alert = read_alerts([AlertSettings(rule=rule)], ["faithfulness"], [])[0]
    draw = random.Random(seed)
    times: list[float] = []
    running: list[tuple[float, ...]] = [(0,) * len(sums([0]))]
    now = -2.0
    while (now := now + draw.expovariate(traffic.conversations)) < windows:
        share, turns = rate(now), draw.randint(1, traffic.turns)
        value = draw.betavariate(share, 1 - share) if traffic.graded else draw.random() < share
        running.append(tuple(map(add, running[-1], sums([value] * turns))))
        times.append(now)
    standing, measures = Episode(), []
    for look in range(-LOOKS_A_WINDOW, windows * LOOKS_A_WINDOW):
        end = look / LOOKS_A_WINDOW
        first, last = bisect_left(times, end - 1), bisect_left(times, end)
        current = from_sums(*map(sub, running[last], running[first])) if last > first else None
        measures.append(current)
        if look >= 0:
            previous = measures[look]
            standing = decide(alert, standing, current, previous, int(end * alert.window_ns), 1)
            base = previous.mean if previous and alert.relative else 0
            bare = current is not None and not alert.rule.holds(current.mean - base)
            yield end, standing.fired_ns is not None, bare


def beginnings(flags: list[bool]) -> list[int]:
    return [at for at, flag in enumerate(flags) if flag and not (at and flags[at - 1])]


def steady(rule: str, traffic: Traffic, rate: float, windows: int, seed: int) -> float:
    seen = list(looks(rule, traffic, lambda _: rate, windows, seed))
    raised = len(beginnings([firing for _, firing, _ in seen]))
    bare = len({int(end) for end, _, broken in seen if broken})
    print(
        f"| `{rule}` | {traffic} | {rate:.0%} | {raised / windows:.2%} ({raised} of {windows:,})"
        f" | {bare / windows:.0%} |",
        flush=True,
    )
    return raised / windows


def broken(rule: str, traffic: Traffic, worse: float, repeats: int) -> None:
    """The rate is 3%, then worse for three windows, then 3% again."""
    delays, again, over = [], 0, 0
    for seed in range(repeats):
        seen = list(looks(rule, traffic, lambda now: worse if 0 <= now < 3 else 0.03, 6, seed))
        if began := beginnings([firing for _, firing, _ in seen]):
            delays.append(60 * seen[began[0]][0])
            again += len(began) > 1
            over += not seen[-1][1]
    median = f"{statistics.median(delays):.0f} min" if delays else "-"
    print(
        f"| `{rule}` | {traffic} | {worse:.0%} | {len(delays)} of {repeats} | {median}"
        f" | {again} | {over} |",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=1000)
    parser.add_argument("--breaks", type=int, default=20)
    arguments = parser.parse_args()
    print("| Rule | In a window | True rate | Windows that raise one | By the bare mean |")
    print("|---|---|---|---|---|")
    rows = [
        (FIXED, Traffic(200), 0.03),
        (FIXED, Traffic(40), 0.05),
        (FIXED, Traffic(200), 0.05),
        (FIXED, Traffic(100, turns=6), 0.05),
        (RELATIVE, Traffic(200), 0.3),
        (RELATIVE, Traffic(100, turns=6), 0.1),
        ("faithfulness >= 0.9", Traffic(200, graded=True), 0.9),
    ]
    worst = max([steady(*row, arguments.windows, seed) for seed, row in enumerate(rows)])
    print("\n| Rule | In an hour | From 3% to | Caught | Median delay | Fired twice | Ended |")
    print("|---|---|---|---|---|---|---|")
    for rule in FIXED, RELATIVE:
        for size, worse in (50, 0.5), (200, 0.5), (200, 0.2), (200, 0.1), (1000, 0.1):
            broken(rule, Traffic(size), worse, arguments.breaks)
    return int(worst > 0.01)


if __name__ == "__main__":
    raise SystemExit(main())
