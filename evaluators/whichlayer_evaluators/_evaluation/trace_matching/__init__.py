"""Finding the stored traces that answer each case."""

from whichlayer_evaluators._evaluation.trace_matching.conversations import Place
from whichlayer_evaluators._evaluation.trace_matching.matches import Matches, match_traces

__all__ = ["Matches", "Place", "match_traces"]
