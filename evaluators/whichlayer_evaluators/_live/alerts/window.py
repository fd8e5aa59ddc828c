"""What a window of live scores says of one rule: its figure, and whom to blame."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from whichlayer_collector._store import LiveScore
from whichlayer_evaluators._live.alerts.moves import NO_LAYER, Harm
from whichlayer_evaluators._live.alerts.records import SampleTrace
from whichlayer_evaluators._live.monitor import NOTHING_CAME_BACK
from whichlayer_evaluators._live.rated import RatedScore
from whichlayer_evaluators._live.readings import reading_of
from whichlayer_evaluators._model import CAUSES, Layer, shortened
from whichlayer_evaluators._model.metrics import Metric, live_metrics

_SAMPLES = 3
_IN_ORDER = (*CAUSES, NO_LAYER)


@dataclass
class Window:
    """Keeps a number for each trace, and only a few whole ones. Scores are added oldest first."""

    metric: str
    high_is_bad: bool
    checks: Mapping[str, Layer]
    values: list[tuple[Hashable, float]] = field(default_factory=list)
    unknown: list[Hashable] = field(default_factory=list)
    """The conversation of each trace in which the metric could not be measured."""
    harms: list[Harm] = field(default_factory=list)
    newest: defaultdict[str, deque[LiveScore]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=10 * _SAMPLES))
    )

    @property
    def is_of_thumbs(self) -> bool:
        return "thumb" in self._metric.fields

    def add(self, score: LiveScore) -> None:
        if (reading := reading_of(self._metric, score)) is None:
            return
        conversation = score.conversation or score.trace_id
        if (value := reading.value) is None:
            self.unknown.append(conversation)
            return
        if harm := value if self.high_is_bad else 1 - value:
            own = self.checks.get(self._check)
            if self.metric == "escalated":
                found_nothing = score.reason.startswith(NOTHING_CAME_BACK)
                own = Layer.RETRIEVAL if found_nothing else Layer.ESCALATION
            layer = score.layer or str(own or NO_LAYER)
            self.harms.append(Harm(len(self.values), conversation, layer, harm))
            self.newest[layer].append(score)
        self.values.append((conversation, value))

    def at_best(self) -> list[tuple[Hashable, float]]:
        """As if no unknown trace failed. Left out, they would leave little but the failures.

        A check's errors take passes and failures alike, so there they are left out.
        """
        if not (self.values and self.high_is_bad) or self._metric.check:
            return self.values
        return [*self.values, *((conversation, 0.0) for conversation in self.unknown)]

    def harm_by_layer(self, most: float = 1) -> dict[str, float]:
        """For each trace, on average. Where they add up to over `most`, all are scaled down."""
        sums: defaultdict[str, float] = defaultdict(float)
        for each in self.harms:
            sums[each.layer] += each.size / len(self.values)
        scale = min(1, most / sum(sums.values())) if sums else 1
        return {layer: harm * scale for layer, harm in sums.items()}

    def blame(
        self, before: "Window", allowed: float = 1
    ) -> tuple[tuple[str, ...], tuple[SampleTrace, ...]]:
        """The layers that got worse by most, which need not fail most. The earliest comes first.

        Harm beyond what the rule has `allowed` is not excused by having been there before.
        """
        if not self.harms:
            return (), ()
        usual = before.harm_by_layer(allowed)
        rise = {each: harm - usual.get(each, 0) for each, harm in self.harm_by_layer().items()}
        most = max(rise.values())
        tied = [each for each in rise if math.isclose(rise[each], most, abs_tol=1e-9)]
        tied.sort(key=_IN_ORDER.index)
        return tuple(filter(None, tied)), self.samples(tied)

    def samples(self, layers: Sequence[str]) -> tuple[SampleTrace, ...]:
        """Each layer in turn. Those with a comment come first, and then different questions."""
        ranked = []
        for layer in layers:
            seen: Counter[str | None] = Counter()
            for age, score in enumerate(reversed(self.newest[layer])):
                seen[score.question] += 1
                ranked.append(((not _comment(score), seen[score.question], age), score))
        ranked.sort(key=lambda pair: pair[0])
        return tuple(self._sample(score) for _, score in ranked[:_SAMPLES])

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
            comment=_line(_comment(score)),
        )


def _comment(score: LiveScore) -> str:
    return score.comment if isinstance(score, RatedScore) else ""


def _line(text: str) -> str:
    # Half of a surrogate pair has no UTF-8, and would stop the notice from being sent.
    return shortened(text, 200).encode(errors="replace").decode()
