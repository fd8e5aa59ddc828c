"""What help desks, forums and chat tools call their columns."""

from collections.abc import Iterable

from whichlayer_evaluators._cases.columns import plain_key

# Of two names for one column, the earlier is read.
_NAMES = {
    "thread": """conversation_id thread_id ticket_id topic_id chat_id session_id dialogue_id
        question_id thread_ts parent_id ticket_number case_number issue_key conversation thread
        ticket""",
    "id": "id case_id post_id message_id comment_id ts number",
    "title": "subject title ticket_subject question_title topic_title thread_title summary",
    "body": """question user_input customer_message user_message customer_question question_body
        question_text first_message description ticket_description body message message_text
        message_body text content comment plain_body raw cooked post utterance inquiry query
        input prompt""",
    "accepted_answer": """accepted_answer accepted_answer_body expected_answer reference
        expected_output ground_truth best_answer correct_answer solution resolution_notes
        close_notes resolution staff_reply support_reply""",
    "reply": "answer answer_body answer_text reply response agent_reply agent_response",
    "accepted": """is_accepted accepted is_accepted_answer is_solution is_answer is_best_answer
        marked_as_answer""",
    "role": """role author_role author_type sender_type sender_role user_type speaker post_type
        direction""",
    "author": "author author_name sender from username user user_name author_id user_id",
    "public": "public is_public",
    "private": "private is_private internal is_internal",
    "time": """created_at created creation_date created_date created_time date_created timestamp
        sent_at posted_at opened_at date time""",
    "messages": "messages comments posts replies answers turns",
    "history": "history chat_history",
}


_RANKS = {
    plain_key(name): (column, rank)
    for column, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}


def export_columns(headers: Iterable[str]) -> dict[str, str]:
    """By what a column holds, the header that stands for it."""
    known = sorted((_RANKS[key], h) for h in headers if (key := plain_key(h)) in _RANKS)
    return {column: header for (column, _), header in reversed(known)}


def export_headers(cells: Iterable[object]) -> int:
    """How many columns of an export the row names, if enough to be its header."""
    found = export_columns(cell for cell in cells if isinstance(cell, str))
    return len(found) if len(found) > 2 and found.keys() & {"title", "body"} else 0
