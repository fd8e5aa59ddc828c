"""Checks: each takes a trace and its case, and returns one result."""

from whichlayer_evaluators._checks._catalogue import Check, built_in_checks
from whichlayer_evaluators._checks._faithfulness import Faithfulness
from whichlayer_evaluators._checks._needs import (
    Need,
    comparable_needs,
    document_names,
    needed_evidence,
)
from whichlayer_evaluators._checks._query_terms import dropped, is_search, key_terms, search_queries
from whichlayer_evaluators._checks._relevance import ANSWERS_OVER, MOST_GRADED, graded_results
from whichlayer_evaluators._checks._routing import consulted_sources, unvisited_sources
from whichlayer_evaluators._checks._tools import is_same_tool, tool_key, unrecovered_calls

__all__ = [
    "ANSWERS_OVER",
    "MOST_GRADED",
    "Check",
    "Faithfulness",
    "Need",
    "built_in_checks",
    "comparable_needs",
    "consulted_sources",
    "document_names",
    "dropped",
    "graded_results",
    "is_same_tool",
    "is_search",
    "key_terms",
    "needed_evidence",
    "search_queries",
    "tool_key",
    "unrecovered_calls",
    "unvisited_sources",
]
