"""The topics of a window of live traffic, as Monitor counts them and Traces lists them."""

from fastapi import Request

from whichlayer_app._web.pages.request import choices_cache_of, store_of
from whichlayer_evaluators import InputError
from whichlayer_evaluators._live.topics import TopicCoverage, TopicReport, topic_report

_MOST_TRACES = 1000


def topics_in(request: Request, since_ns: int | None, until_ns: int | None) -> TopicReport:
    """Raises InputError where the settings or the golden set cannot be read."""
    choices = choices_cache_of(request).get()
    if choices.problem is not None:
        raise InputError(choices.problem)
    coverage = (
        choices.loaded.coverage if choices.loaded else TopicCoverage.of(choices.settings, None)
    )
    return topic_report(store_of(request), coverage, since_ns, until_ns, most=_MOST_TRACES)
