"""Telling live traffic from all else that a store holds."""

from collections.abc import Sequence

from whichlayer._attributes import KIND, TAGS
from whichlayer_collector import Ending, Trace
from whichlayer_collector._span import Span
from whichlayer_evaluators._model import trial_span_id

TRIAL = "from evaluation runs"
ABANDONED = "abandoned by the user"
NO_AGENT = "with no agent"


def why_left_out(trace: Trace, spans: Sequence[Span]) -> str | None:
    tagged = {"case", "trial"} <= trace.tags.keys() and any(TAGS in s.attributes for s in spans)
    asked = trial_span_id(trace.id) in {span.parent_id for span in spans}
    if tagged or asked or trace._refusal or any(step._replayed for step in trace.steps):
        return TRIAL
    # A server cancels a stream whose reader has gone. With nothing said, it may be a timeout.
    if trace.ending is Ending.CLOSED_EARLY or (trace.ending is Ending.CANCELLED and trace.answer):
        return ABANDONED
    if trace.steps or trace.question or trace.answer or any(KIND in s.attributes for s in spans):
        return None
    return NO_AGENT
