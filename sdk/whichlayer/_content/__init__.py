"""Turning users' own values into text that is safe to put on a span."""

from whichlayer._content.documents import DOCUMENT_KEYS, TEXT_KEYS, document_rows
from whichlayer._content.marks import ALTERED, MARK, MASKED, has_mark, may_stand_for
from whichlayer._content.masker import Masker
from whichlayer._content.messages import answer_text, input_messages, output_messages, words_of
from whichlayer._content.privacy import OPEN, Privacy, Redaction, redactor
from whichlayer._content.secret_names import is_secret, is_secret_option, may_be_ordinary
from whichlayer._content.secret_text import names_a_secret, without_keys
from whichlayer._content.writer import (
    ALWAYS_KEPT,
    MAX_TEXT,
    UnreadableError,
    ValueWriter,
    fields_of,
    items_of,
    well_formed,
)

__all__ = [
    "ALTERED",
    "ALWAYS_KEPT",
    "DOCUMENT_KEYS",
    "MARK",
    "MASKED",
    "MAX_TEXT",
    "OPEN",
    "TEXT_KEYS",
    "Masker",
    "Privacy",
    "Redaction",
    "UnreadableError",
    "ValueWriter",
    "answer_text",
    "document_rows",
    "fields_of",
    "has_mark",
    "input_messages",
    "is_secret",
    "is_secret_option",
    "items_of",
    "may_be_ordinary",
    "may_stand_for",
    "names_a_secret",
    "output_messages",
    "redactor",
    "well_formed",
    "without_keys",
    "words_of",
]
