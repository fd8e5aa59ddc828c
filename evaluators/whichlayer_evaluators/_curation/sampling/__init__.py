"""Growing a golden set from the questions that users ask."""

from whichlayer_evaluators._curation.sampling.drawing import QuestionSample, draw, write_sample
from whichlayer_evaluators._curation.sampling.exports import read_export
from whichlayer_evaluators._curation.sampling.live import live_questions

__all__ = ["QuestionSample", "draw", "live_questions", "read_export", "write_sample"]
