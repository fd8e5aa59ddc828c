"""Which header means which column."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from whichlayer_evaluators._model import Case, listed

CASE_COLUMNS = tuple(Case.model_fields)
ANSWER_COLUMNS = (
    "trial",
    "answer",
    "messages",
    "documents",
    "contexts",
    "retrieved_context_ids",
    "citations",
    "escalated",
    "seconds",
    "cost",
)
_ALIASES = {
    "case_id": "id",
    "user_input": "question",
    "input": "question",
    "reference": "expected_answer",
    "expected_output": "expected_answer",
    "ground_truth": "expected_answer",
    "ground_truths": "expected_answer",
    "reference_contexts": "relevant_passages",
    "reference_context_ids": "relevant_docs",
    "question_scenario": "scenario",
    "additional_metadata": "metadata",
    "response": "answer",
    "actual_output": "answer",
    "retrieved_contexts": "contexts",
    "retrieval_context": "contexts",
}
# Other tools' names, which are read only where a row has no other name for the column.
_FALLBACKS = {
    "query": "question",
    "prompt": "question",
    "gds_question": "question",
    "truth": "expected_answer",
    "reference_answer": "expected_answer",
    "reference_response": "expected_answer",
    "gds_answer": "expected_answer",
}
# Names that people give these columns, but which mean something else too often to be aliases.
_LOOKALIKES = {
    "expected": "expected_answer",
    "correct_answer": "expected_answer",
    "gold_answer": "expected_answer",
    "context": "relevant_passages",
    "relevant_documents": "relevant_docs",
    "sources": "expected_sources",
    "tools": "expected_tools",
    "unanswerable": "should_escalate",
    "escalate": "should_escalate",
    "chat_history": "history",
    "actions": "expected_actions",
    "expected_writes": "expected_actions",
    "follow_up_questions": "follow_ups",
    "user_instructions": "simulated_user",
    "should_clarify": "should_ask",
    "chat_log": "messages",
    "output": "answer",
    "latency": "seconds",
}
# promptfoo's assertions, and the columns of LangSmith's and Azure's exports.
_OF_ANOTHER_TOOL = re.compile(r"__expected\d*\Z|inputs?[._](?:question|query|input)\Z", re.I)
DOCUMENT_IDS = ("id", "_id", "id_", "doc_id", "docid", "document_id", "chunk_id")
DOCUMENT_TEXTS = ("text", "content", "page_content", "contents", "body", "passage", "snippet")


def plain_key(name: str) -> str:
    """The same for two spellings of a header or role that differ in case, spacing or marks."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:100]).casefold())


_NAMES = {plain_key(name): name for name in (*CASE_COLUMNS, *ANSWER_COLUMNS)}
_KNOWN = _NAMES | {plain_key(alias): name for alias, name in _ALIASES.items()}
_FALLBACK_KEYS = {plain_key(word): name for word, name in _FALLBACKS.items()}
_SIMILAR = _KNOWN | _FALLBACK_KEYS | {plain_key(word): name for word, name in _LOOKALIKES.items()}
_DOCUMENT_FIELDS = {
    plain_key(name): name
    for name in ("doc_id", "document_id", "chunk_id", "parent_id", "title", "url", *DOCUMENT_TEXTS)
}


def document_field(header: str) -> str:
    """The header as a document's key: `Parent ID` is parent_id. Others stay as they are."""
    return _DOCUMENT_FIELDS.get(plain_key(header), header)


def known_headers(cells: Sequence[object]) -> int:
    """How many columns the row names, of a golden set, an answers file, labels or a corpus."""
    headers = [cell for cell in cells if isinstance(cell, str)]
    known = {meaning_of(header) for header in headers} - {None}
    fields = set(map(document_field, headers)).intersection(_DOCUMENT_FIELDS.values())
    has_id = not (known | fields).isdisjoint(DOCUMENT_IDS)
    if has_id and not fields.isdisjoint(DOCUMENT_TEXTS):
        known |= fields
    known.update(header for header in headers if _OF_ANOTHER_TOOL.match(header))
    if len(cells) > 1 and any(map(names_a_case, headers)):
        known.add("id")
    return len(known)


def names_a_case(header: str) -> bool:
    """Reports and files of labels say `case` where a golden set says `id`."""
    return plain_key(header) == "case"


def column_for(header: str) -> str | None:
    return _KNOWN.get(plain_key(header)) if len(header) < 100 else None


def fallback_for(header: str) -> str | None:
    return _FALLBACK_KEYS.get(plain_key(header)) if len(header) < 100 else None


def meaning_of(header: str) -> str | None:
    """The column that the header stands for where it has no rival."""
    return column_for(header) or fallback_for(header)


@lru_cache(maxsize=1024)
def near_miss(header: str) -> str | None:
    """The column that an unknown header was probably meant to be."""
    key = plain_key(re.sub(r"\(.*\)|\[.*\]", "", header[:100]))
    close = difflib.get_close_matches(key, _SIMILAR, n=1, cutoff=0.82)
    return _SIMILAR[close[0]] if close else None


def choose_header(column: str, headers: Sequence[str]) -> str:
    """Of several headers for one column, the one with its own name. The rest become metadata."""
    own = [header for header in headers if plain_key(header) in _NAMES] or headers
    if len(own) > 1:
        raise ValueError(f"the columns {listed(own)} both mean {column}. Rename or remove one.")
    return own[0]
