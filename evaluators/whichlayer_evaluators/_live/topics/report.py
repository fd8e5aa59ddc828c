"""How often each topic comes up, how the agent does on it, and whether the golden set has it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._live.readings import count_of
from whichlayer_evaluators._live.topics.grouping import NewTopics
from whichlayer_evaluators._live.topics.sorting import NO_TOPIC, Topics
from whichlayer_evaluators._model.metrics import live_metrics
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._statistics import Interval, around

if TYPE_CHECKING:
    from whichlayer_collector._store import LiveQuestion

_FREQUENT_SHARE = 0.05
_FREQUENT_COUNT = 3
_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Share:
    count: int
    of: int
    """The traces of which it is known."""

    @property
    def share(self) -> float | None:
        return self.count / self.of if self.of else None

    @property
    def interval(self) -> Interval | None:
        """The share, with its 95% interval."""
        if (share := self.share) is None:
            return None
        return around(share, share * (1 - share), self.of, (0, 1), (0, 1))


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicRow:
    name: str | None
    """None for the questions that are in no topic and no group."""
    new: bool
    traffic: Share
    failed: Share
    escalated: Share
    cases: int | None
    """The golden set's cases on it, without those marked reviewed=no. None with no golden set."""
    examples: tuple[str, ...]
    """Its most asked questions."""
    members: Sequence["LiveQuestion"] = field(default=(), repr=False, compare=False)

    @property
    def title(self) -> str:
        return self.name or "Everything else"

    @property
    def uncovered(self) -> bool:
        frequent = is_frequent(self.traffic.count, self.traffic.of)
        return self.name is not None and self.cases == 0 and frequent


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicReport:
    rows: tuple[TopicRow, ...]
    """The largest first, and the rest last."""
    questions: int
    without_question: int
    """Traces that are left out because their question was not recorded."""
    cut: bool = False
    """The window holds more traces than were read. These are the newest."""

    @property
    def uncovered(self) -> tuple[TopicRow, ...]:
        return tuple(row for row in self.rows if row.uncovered)

    def members(self, title: str) -> list["LiveQuestion"]:
        return [each for row in self.rows if row.title.strip() == title for each in row.members]


def is_frequent(count: int, total: int) -> bool:
    return count >= _FREQUENT_COUNT and count / total >= _FREQUENT_SHARE


class TopicCoverage:
    """The topics, and the golden set's cases on each. It holds for any traffic, so can be kept."""

    def __init__(self, topics: Topics, golden: GoldenSet | None) -> None:
        self.topics, self.has_golden_set = topics, golden is not None
        self.cases: Counter[str | None] = Counter()
        self.on_no_topic: list[str] = []
        for case in golden.cases if golden else ():
            if case.reviewed is False:
                continue
            if name := topics.of_case(case):
                self.cases[name] += 1
            else:
                self.on_no_topic.append(case.question)

    @classmethod
    def of(cls, settings: Settings, golden: GoldenSet | None) -> "TopicCoverage":
        return cls(Topics.of(settings, golden), golden)


def report_on(traces: Sequence["LiveQuestion"], coverage: TopicCoverage) -> TopicReport:
    """A trace keeps the topic that it was given, while that exists. Others are sorted now."""
    topics = coverage.topics
    asked = [(trace, text) for trace in traces if (text := (trace.question or "").strip())]
    kept = {*topics.names, NO_TOPIC}
    now = {text: topics.sort(text) for text in {t for each, t in asked if each.topic not in kept}}
    named = [trace.topic if trace.topic in kept else now[text] for trace, text in asked]
    rest = [text for (_, text), name in zip(asked, named, strict=True) if not name]
    new = NewTopics(rest, topics.names)
    grouped = {text: new.sort(text) for text in set(rest)}
    members: dict[str | None, list[LiveQuestion]] = {name: [] for name in topics.names}
    for (trace, text), name in zip(asked, named, strict=True):
        members.setdefault(name or grouped[text], []).append(trace)
    cases = coverage.cases + Counter(map(new.sort, coverage.on_no_topic))
    rows = [
        TopicRow(
            name=name,
            new=name is not None and name not in topics.names,
            traffic=Share(len(each), len(asked)),
            failed=_rate("failed", each),
            escalated=_rate("escalated", each),
            cases=cases[name] if coverage.has_golden_set else None,
            examples=_most_asked(each),
            members=each,
        )
        for name, each in members.items()
    ]
    rows.sort(key=lambda row: (row.name is None, -row.traffic.count, row.name))
    return TopicReport(
        rows=tuple(rows), questions=len(asked), without_question=len(traces) - len(asked)
    )


def _rate(metric: str, traces: Iterable["LiveQuestion"]) -> Share:
    return Share(*count_of(live_metrics()[metric], ((trace, 1) for trace in traces)))


def _most_asked(traces: Iterable["LiveQuestion"]) -> tuple[str, ...]:
    counts = Counter(trace.question for trace in traces if trace.question)
    return tuple(question for question, _ in counts.most_common(_EXAMPLES))
