"""Growing a golden set from the questions that users ask."""

from whichlayer_evaluators._curation.sampling.drawing import QuestionSample, draw
from whichlayer_evaluators._curation.sampling.exports import read_export
from whichlayer_evaluators._curation.sampling.live import live_questions
from whichlayer_evaluators._curation.sampling.rows import SampledCase, case_of_live, write_sample

__all__ = [
    "QuestionSample",
    "SampledCase",
    "case_of_live",
    "draw",
    "live_questions",
    "read_export",
    "write_sample",
]
