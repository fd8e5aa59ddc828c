"""What a dialect makes of a span, and the readers of values that dialects share."""

from whichlayer_collector._dialects.reading.documents import read_document, read_documents
from whichlayer_collector._dialects.reading.events import event_fields, genai_values
from whichlayer_collector._dialects.reading.functions import query_in, read_call
from whichlayer_collector._dialects.reading.messages import (
    answer_text,
    prompt_text,
    question_and_history,
    read_answer,
    read_chat,
    read_messages,
    read_question,
    system_prompts,
)
from whichlayer_collector._dialects.reading.nodes import is_graph_node
from whichlayer_collector._dialects.reading.parts import read_request
from whichlayer_collector._dialects.reading.record import (
    NOTHING,
    Dialect,
    Reading,
    as_hand_off,
    as_typed_answer,
    plumbing,
)
from whichlayer_collector._dialects.reading.results import unwrapped
from whichlayer_collector._dialects.reading.tags import plain_tags, session_tags, tags_under
from whichlayer_collector._dialects.reading.tokens import with_all_tokens
from whichlayer_collector._dialects.reading.tool_calls import (
    Call,
    arguments_of,
    calls_without_a_span,
    joined_calls,
    with_named_arguments,
)
from whichlayer_collector._dialects.reading.values import (
    as_text,
    count,
    first_count,
    first_value,
    flattened,
    identifier_of,
    is_cut_off,
    mapping,
    money,
    number,
    objects,
    parsed,
    string,
    unquoted,
)

__all__ = [
    "NOTHING",
    "Call",
    "Dialect",
    "Reading",
    "answer_text",
    "arguments_of",
    "as_hand_off",
    "as_text",
    "as_typed_answer",
    "calls_without_a_span",
    "count",
    "event_fields",
    "first_count",
    "first_value",
    "flattened",
    "genai_values",
    "identifier_of",
    "is_cut_off",
    "is_graph_node",
    "joined_calls",
    "mapping",
    "money",
    "number",
    "objects",
    "parsed",
    "plain_tags",
    "plumbing",
    "prompt_text",
    "query_in",
    "question_and_history",
    "read_answer",
    "read_call",
    "read_chat",
    "read_document",
    "read_documents",
    "read_messages",
    "read_question",
    "read_request",
    "session_tags",
    "string",
    "system_prompts",
    "tags_under",
    "unquoted",
    "unwrapped",
    "with_all_tokens",
    "with_named_arguments",
]
