"""Counts of what a monitor has done."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from whichlayer_collector._store import LiveScore, Scored

_MOST_PATTERNS = 1000


@dataclass
class Tally:
    scored: int = 0
    failed: int = 0
    unmeasured: int = 0
    crashed: int = 0
    escalated: int = 0
    judged: int = 0
    checks: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By check, the count of each status."""
    layers: Counter[str] = field(default_factory=Counter)
    patterns: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By layer, the count of each of its first thousand patterns."""
    examples: dict[str, LiveScore] = field(default_factory=dict)
    """By layer, the last failure that it was blamed for."""
    last_unmeasured: LiveScore | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    queued: Counter[str] = field(default_factory=Counter)

    def add(self, results: Iterable[Scored]) -> None:
        for each in results:
            self.left_out.update(each.left_out)
            self.queued.update(each.queued)
            for score in each.scores:
                self._count(score)

    def _count(self, score: LiveScore) -> None:
        self.scored += 1
        self.failed += score.failed is True
        self.crashed += score.crashed
        self.escalated += score.escalated is True
        self.judged += score.judged
        for name, check in score.checks.items():
            self.checks[name][check.status] += 1
        if score.failed is None:
            self.unmeasured += 1
            self.last_unmeasured = score
        if score.layer is not None:
            self.layers[score.layer] += 1
            self.examples[score.layer] = score
            known = self.patterns[score.layer]
            known.update(p for p in score.patterns if p in known or len(known) < _MOST_PATTERNS)
