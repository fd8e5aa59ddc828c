"""Golden sets and answers files."""

from whichlayer_evaluators._cases.answers import AnswersFile, read_answers
from whichlayer_evaluators._cases.cells import (
    NOTHING,
    UNKNOWN,
    Cell,
    flag,
    identifier,
    number,
    text,
    whole_number,
)
from whichlayer_evaluators._cases.columns import column_for, plain_key
from whichlayer_evaluators._cases.corpus import read_corpus
from whichlayer_evaluators._cases.export_headers import export_columns
from whichlayer_evaluators._cases.golden import (
    GoldenSet,
    case_of,
    default_id,
    golden_set,
    question_key,
    read_cases,
)
from whichlayer_evaluators._cases.messages import history
from whichlayer_evaluators._cases.other_tools import read_case_table
from whichlayer_evaluators._cases.rows import Entry, entries_of, require
from whichlayer_evaluators._cases.writing import cells_of, spelled_list, write_cases

__all__ = [
    "NOTHING",
    "UNKNOWN",
    "AnswersFile",
    "Cell",
    "Entry",
    "GoldenSet",
    "case_of",
    "cells_of",
    "column_for",
    "default_id",
    "entries_of",
    "export_columns",
    "flag",
    "golden_set",
    "history",
    "identifier",
    "number",
    "plain_key",
    "question_key",
    "read_answers",
    "read_case_table",
    "read_cases",
    "read_corpus",
    "require",
    "spelled_list",
    "text",
    "whole_number",
    "write_cases",
]
