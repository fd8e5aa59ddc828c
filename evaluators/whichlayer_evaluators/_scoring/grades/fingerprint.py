"""What a grade is about: a case, what it counts as right, and one answer to it."""

import hashlib
import json
import re

from whichlayer_collector import Trace
from whichlayer_evaluators._model import CRITERIA, Case

# The prefix keeps a spreadsheet from taking it for a number.
FINGERPRINT = re.compile(r"wl[0-9a-f]{20}")

# Users commit fingerprints, so any change to what goes into one would void their grades.
_OF_A_CASE = {
    *("id", "question", "history", "inputs", "simulated_user"),
    *("expected_answer", "must_include", "must_not_include", "expected_fields", *CRITERIA),
}


def fingerprint_of(trace: Trace, case: Case) -> str:
    """Labels of the route, such as the needed documents, are no part of it."""
    turns = trace.turns or (trace,)
    said = {
        "replies": [[turn.answer, turn.fields] for turn in turns],
        "later_questions": [turn.question for turn in turns[1:]],
    }
    text = json.dumps(_evened([_asked(case), said]), sort_keys=True, default=str)
    return f"wl{hashlib.sha256(text.encode()).hexdigest()[:20]}"


def _asked(case: Case) -> dict[str, object]:
    return case.model_dump(mode="json", include=_OF_A_CASE, exclude_defaults=True) | {
        "should_escalate": bool(case.should_escalate),
        "should_ask": bool(case.should_ask),
        "follow_ups": [_asked(follow_up) for follow_up in case.follow_ups],
    }


def _evened(value: object) -> object:
    """Line endings differ between checkouts, and readers trim the ends of a text."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n").strip()
    if isinstance(value, dict):
        return {key: _evened(item) for key, item in value.items()}
    return [_evened(item) for item in value] if isinstance(value, list) else value
