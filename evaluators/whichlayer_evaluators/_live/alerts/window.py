"""What a window of live scores says of one rule: its figure, and whom to blame."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from whichlayer_collector._store import LiveScore
from whichlayer_evaluators._live.alerts.records import SampleTrace
from whichlayer_evaluators._live.monitor import NOTHING_CAME_BACK
from whichlayer_evaluators._live.readings import reading_of
from whichlayer_evaluators._model import CAUSES, Layer, shortened
from whichlayer_evaluators._model.metrics import Metric, live_metrics

_SAMPLES = 3
_IN_ORDER = (*CAUSES, None)


@dataclass
class Window:
    """Keeps a number for each trace, and only a few whole ones."""

    metric: str
    high_is_bad: bool
    checks: Mapping[str, Layer]
    values: list[tuple[Hashable, float]] = field(default_factory=list)
    unknown: list[Hashable] = field(default_factory=list)
    """The conversation of each trace in which the metric could not be measured."""
    harm: defaultdict[str | None, float] = field(default_factory=lambda: defaultdict(float))
    """By layer, how far its traces are from the best value."""
    newest: defaultdict[str | None, deque[LiveScore]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=10 * _SAMPLES))
    )

    def add(self, score: LiveScore) -> None:
        if (reading := reading_of(self._metric, score)) is None:
            return
        if (value := reading.value) is None:
            self.unknown.append(score.conversation or score.trace_id)
            return
        self.values.append((score.conversation or score.trace_id, value))
        if harm := value if self.high_is_bad else 1 - value:
            own = self.checks.get(self._check)
            if self.metric == "escalated":
                found_nothing = score.reason.startswith(NOTHING_CAME_BACK)
                own = Layer.RETRIEVAL if found_nothing else Layer.ESCALATION
            layer = score.layer or (own and str(own))
            self.harm[layer] += harm
            self.newest[layer].append(score)

    def at_best(self) -> list[tuple[Hashable, float]]:
        """As if no unknown trace failed. Left out, they would leave little but the failures.

        A check's errors take passes and failures alike, so there they are left out.
        """
        if not (self.values and self.high_is_bad) or self._metric.check:
            return self.values
        return [*self.values, *((conversation, 0.0) for conversation in self.unknown)]

    def blame(self, before: "Window") -> tuple[tuple[str, ...], tuple[SampleTrace, ...]]:
        """The layers that got worse by most, which need not fail most. The earliest comes first."""
        if not self.harm:
            return (), ()
        scale = len(self.values) / max(len(before.values), 1)
        rise = {each: harm - scale * before.harm.get(each, 0) for each, harm in self.harm.items()}
        most = max(rise.values())
        tied = [each for each in rise if math.isclose(rise[each], most, abs_tol=1e-9)]
        tied.sort(key=_IN_ORDER.index)
        # Each layer in turn, and different questions first: three of the same show only one.
        ranked = []
        for layer in tied:
            seen: Counter[str | None] = Counter()
            for age, score in enumerate(reversed(self.newest[layer])):
                seen[score.question] += 1
                ranked.append(((seen[score.question], age), score))
        ranked.sort(key=lambda pair: pair[0])
        samples = tuple(self._sample(score) for _, score in ranked[:_SAMPLES])
        return tuple(filter(None, tied)), samples

    @cached_property
    def _metric(self) -> Metric:
        return live_metrics(self.checks)[self.metric]

    @property
    def _check(self) -> str:
        return self._metric.check or ""

    def _sample(self, score: LiveScore) -> SampleTrace:
        check = score.checks.get(self._check)
        return SampleTrace(
            trace_id=score.trace_id,
            question=_line(score.question or ""),
            reason=_line((check and check.reason) or score.reason),
        )


def _line(text: str) -> str:
    # Half of a surrogate pair has no UTF-8, and would stop the notice from being sent.
    return shortened(text, 200).encode(errors="replace").decode()
