"""The topics of the traces that the monitor has scored."""

from dataclasses import replace
from typing import TYPE_CHECKING

from whichlayer_evaluators._cases import GoldenSet, is_url, read_cases
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._topics._report import TopicReport, report_on
from whichlayer_evaluators._topics._sorting import Topics

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_MOST_TRACES = 20_000


def golden_of(settings: Settings) -> GoldenSet | None:
    if settings.cases is None:
        return None
    return read_cases(settings.cases if is_url(settings.cases) else settings.root / settings.cases)


def topic_report(
    store: "Store",
    settings: Settings,
    since_ns: int | None = None,
    until_ns: int | None = None,
    golden: GoldenSet | None = None,
    most: int = _MOST_TRACES,
) -> TopicReport:
    """It calls no judge. Unless one is given, the golden set is that of the settings."""
    golden = golden or golden_of(settings)
    scores = store.live.newest(most + 1, since_ns, until_ns)
    report = report_on(scores[:most], Topics.of(settings, golden), golden)
    return replace(report, cut=len(scores) > most)
