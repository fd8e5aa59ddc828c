"""Where a run's trials come from. To add a source, subclass `Source` in a file and list it here."""

from whichlayer_evaluators._evaluation.sources.answers import AnswersSource
from whichlayer_evaluators._evaluation.sources.source import Source
from whichlayer_evaluators._evaluation.sources.stored_errors import StoredErrorsSource
from whichlayer_evaluators._evaluation.sources.stored_run import StoredRunSource
from whichlayer_evaluators._evaluation.sources.target import TargetSource
from whichlayer_evaluators._evaluation.sources.traces import STORE, TracesSource
from whichlayer_evaluators._evaluation.sources.unfinished_run import (
    UnfinishedRunSource,
    find_unfinished,
)

__all__ = [
    "STORE",
    "AnswersSource",
    "Source",
    "StoredErrorsSource",
    "StoredRunSource",
    "TargetSource",
    "TracesSource",
    "UnfinishedRunSource",
    "find_unfinished",
]
