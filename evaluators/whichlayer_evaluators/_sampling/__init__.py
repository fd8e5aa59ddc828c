"""Growing a golden set from the questions that users ask."""

from whichlayer_evaluators._sampling._asked import Asked
from whichlayer_evaluators._sampling._draw import Sample, draw, write_sample
from whichlayer_evaluators._sampling._exports import read_export
from whichlayer_evaluators._sampling._live import live_questions

__all__ = ["Asked", "Sample", "draw", "live_questions", "read_export", "write_sample"]
