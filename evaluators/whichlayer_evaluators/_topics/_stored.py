"""The topics of the traces that the monitor has scored."""

from dataclasses import replace
from typing import TYPE_CHECKING

from whichlayer_evaluators._settings import Settings, golden_of
from whichlayer_evaluators._topics._report import TopicReport, report_on
from whichlayer_evaluators._topics._sorting import Topics

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_MOST_TRACES = 20_000


def topic_report(
    store: "Store",
    settings: Settings,
    since_ns: int | None = None,
    until_ns: int | None = None,
    *,
    most: int = _MOST_TRACES,
) -> TopicReport:
    """Against the golden set of the settings. It calls no judge."""
    golden = golden_of(settings)
    scores = store.live.newest(most + 1, since_ns, until_ns)
    report = report_on(scores[:most], Topics.of(settings, golden), golden)
    return replace(report, cut=len(scores) > most)
