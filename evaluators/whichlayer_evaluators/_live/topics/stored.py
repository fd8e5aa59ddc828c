"""The topics of the traces that the monitor has scored."""

from dataclasses import replace
from typing import TYPE_CHECKING

from whichlayer_evaluators._live.topics.report import TopicCoverage, TopicReport, report_on

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_MOST_TRACES = 20_000


def topic_report(
    store: "Store",
    coverage: TopicCoverage,
    since_ns: int | None = None,
    until_ns: int | None = None,
    *,
    most: int = _MOST_TRACES,
) -> TopicReport:
    """It calls no judge."""
    scores = store.live.newest_questions(most + 1, since_ns, until_ns)
    report = report_on(scores[:most], coverage)
    return replace(report, cut=len(scores) > most)
