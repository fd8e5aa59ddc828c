"""How long the texts of a trial may be for the checks to read them."""

import re

from whichlayer._content import ALWAYS_KEPT, MAX_TEXT
from whichlayer_collector import Trace
from whichlayer_evaluators._model import shortened

LONGEST_ANSWER = 1_000_000
LONGEST_DOCUMENT = 5_000_000
_CUT = re.compile(r"… \[\d+ characters cut\]$")


def overlong_text(trace: Trace) -> str | None:
    """Why the trial cannot be checked, if one of its texts is past its limit."""
    for reply in trace.replies:
        if len(reply) > LONGEST_ANSWER:
            return _reason("the answer", reply, LONGEST_ANSWER)
        if len(reply) > ALWAYS_KEPT and _CUT.search(reply[-40:]):
            return f"the answer was cut as it was recorded: the SDK keeps {MAX_TEXT:,} characters"
    for document in (*trace.given, *(d for step in trace.steps for d in step.documents or ())):
        if document.text and len(document.text) > LONGEST_DOCUMENT:
            name = f"the document '{shortened(document.id)}'" if document.id else "a document"
            return _reason(name, document.text, LONGEST_DOCUMENT)
    for step in trace.lookups:
        if step.output and len(step.output) > LONGEST_DOCUMENT:
            return _reason(f"the result of '{shortened(step.name)}'", step.output, LONGEST_DOCUMENT)
    return None


def _reason(what: str, text: str, limit: int) -> str:
    return f"{what} has {len(text):,} characters, and checks read at most {limit:,}"
