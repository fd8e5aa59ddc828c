"""Turning users' own values into text that is safe to put on a span."""

from whichlayer._content._documents import DOCUMENT_KEYS, TEXT_KEYS, document_rows
from whichlayer._content._messages import answer_text, input_messages, output_messages, text_of
from whichlayer._content._privacy import OPEN, Privacy, Redaction, redactor
from whichlayer._content._writer import UnreadableError, Writer, fields_of, items_of, well_formed

__all__ = [
    "DOCUMENT_KEYS",
    "OPEN",
    "TEXT_KEYS",
    "Privacy",
    "Redaction",
    "UnreadableError",
    "Writer",
    "answer_text",
    "document_rows",
    "fields_of",
    "input_messages",
    "items_of",
    "output_messages",
    "redactor",
    "text_of",
    "well_formed",
]
