"""What is added to a step in the same way whatever its dialect."""

from whichlayer_collector._dialects.steps.declared import with_declared_tools
from whichlayer_collector._dialects.steps.endings import ending_of, with_ending
from whichlayer_collector._dialects.steps.evidence import (
    marked_if_prose,
    with_evidence,
    with_own_result,
    with_reranks_matched,
    without_answers,
)
from whichlayer_collector._dialects.steps.hinted import completed_call, with_cost, with_hints
from whichlayer_collector._dialects.steps.hints import NO_HINTS, Hints, Price
from whichlayer_collector._dialects.steps.prices import own_cost
from whichlayer_collector._dialects.steps.refused_writes import with_refusal

__all__ = [
    "NO_HINTS",
    "Hints",
    "Price",
    "completed_call",
    "ending_of",
    "marked_if_prose",
    "own_cost",
    "with_cost",
    "with_declared_tools",
    "with_ending",
    "with_evidence",
    "with_hints",
    "with_own_result",
    "with_refusal",
    "with_reranks_matched",
    "without_answers",
]
