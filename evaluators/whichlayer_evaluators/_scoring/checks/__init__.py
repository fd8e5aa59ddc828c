"""Checks: each takes a trace and its case, and returns one result."""

from whichlayer_evaluators._scoring.checks.actions import action_mismatches, spelled, spelled_call
from whichlayer_evaluators._scoring.checks.answer_facts import (
    FactInHit,
    answer_in,
    is_verdict,
    stands_in,
)
from whichlayer_evaluators._scoring.checks.arguments import (
    ABSENT,
    ArgumentDifference,
    Mismatch,
    differences,
    fits,
    is_call,
    is_same_tool,
    mismatch,
    mismatches,
    tool_key,
    unparsed_arguments,
)
from whichlayer_evaluators._scoring.checks.catalogue import Check, built_in_checks
from whichlayer_evaluators._scoring.checks.context import reranker_after, reranker_that_cut
from whichlayer_evaluators._scoring.checks.correctness import DID_NOT_ASK, NO_LABEL, Correctness
from whichlayer_evaluators._scoring.checks.escalation import undeclared_hand_off
from whichlayer_evaluators._scoring.checks.faithfulness import Faithfulness
from whichlayer_evaluators._scoring.checks.hops import Lookup, searches_of
from whichlayer_evaluators._scoring.checks.masked import may_be_masked, unless_masked
from whichlayer_evaluators._scoring.checks.needs import (
    Need,
    comparable_needs,
    document_names,
    needed_evidence,
)
from whichlayer_evaluators._scoring.checks.query_terms import (
    ENOUGH_KEPT,
    distinctive_loss,
    dropped,
    is_search,
    key_terms,
    leaves,
    search_queries,
)
from whichlayer_evaluators._scoring.checks.relevance import (
    ANSWERS_OVER,
    MOST_GRADED,
    graded_results,
    ranked_results,
)
from whichlayer_evaluators._scoring.checks.routing import consulted_sources, unvisited_sources
from whichlayer_evaluators._scoring.checks.titles import DocumentTitle, name_of, titles_of, words_of
from whichlayer_evaluators._scoring.checks.tools import unrecovered_calls
from whichlayer_evaluators._scoring.checks.visibility import with_content_switch
from whichlayer_evaluators._scoring.checks.watching import watched_call

__all__ = [
    "ABSENT",
    "ANSWERS_OVER",
    "DID_NOT_ASK",
    "ENOUGH_KEPT",
    "MOST_GRADED",
    "NO_LABEL",
    "ArgumentDifference",
    "Check",
    "Correctness",
    "DocumentTitle",
    "FactInHit",
    "Faithfulness",
    "Lookup",
    "Mismatch",
    "Need",
    "action_mismatches",
    "answer_in",
    "built_in_checks",
    "comparable_needs",
    "consulted_sources",
    "differences",
    "distinctive_loss",
    "document_names",
    "dropped",
    "fits",
    "graded_results",
    "is_call",
    "is_same_tool",
    "is_search",
    "is_verdict",
    "key_terms",
    "leaves",
    "may_be_masked",
    "mismatch",
    "mismatches",
    "name_of",
    "needed_evidence",
    "ranked_results",
    "reranker_after",
    "reranker_that_cut",
    "search_queries",
    "searches_of",
    "spelled",
    "spelled_call",
    "stands_in",
    "titles_of",
    "tool_key",
    "undeclared_hand_off",
    "unless_masked",
    "unparsed_arguments",
    "unrecovered_calls",
    "unvisited_sources",
    "watched_call",
    "with_content_switch",
    "words_of",
]
