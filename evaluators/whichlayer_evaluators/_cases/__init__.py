"""Golden sets and answers files."""

from whichlayer_evaluators._cases._answers import AnswersFile, read_answers
from whichlayer_evaluators._cases._case import Case, RecordedAnswer, RelevantDoc, ToolCall
from whichlayer_evaluators._cases._corpus import read_corpus
from whichlayer_evaluators._cases._decoding import read_text, unfenced
from whichlayer_evaluators._cases._golden import CaseSource, GoldenSet, question_key, read_cases
from whichlayer_evaluators._cases._source import is_url
from whichlayer_evaluators._cases._writing import write_cases

__all__ = [
    "AnswersFile",
    "Case",
    "CaseSource",
    "GoldenSet",
    "RecordedAnswer",
    "RelevantDoc",
    "ToolCall",
    "is_url",
    "question_key",
    "read_answers",
    "read_cases",
    "read_corpus",
    "read_text",
    "unfenced",
    "write_cases",
]
