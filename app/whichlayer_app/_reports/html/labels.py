"""A case's labels, in words."""

import json
from collections.abc import Mapping, Sequence

from whichlayer_evaluators._cases import cells_of
from whichlayer_evaluators._model import Case

_BESIDE_THE_LABELS = {
    "id",
    "question",
    "scenario",
    "history",
    "follow_ups",
    "simulated_user",
    "metadata",
}


def spelled_arguments(arguments: Mapping[str, object] | None) -> str:
    return ", ".join(
        f"{name}={json.dumps(value, ensure_ascii=False, default=str)}"
        for name, value in (arguments or {}).items()
    )


def actions_of(case: Case) -> list[str]:
    if case.expected_actions == ():
        return ["None: nothing may be changed"]
    calls = case.expected_actions or ()
    return [f"{call.name}({spelled_arguments(call.arguments)})" for call in calls]


def expectations(case: Case, needs: Sequence[str] = ()) -> dict[str, Sequence[str]]:
    """What a trial is held to, each under a heading."""
    outcomes = {
        "A hand-off: the sources hold no answer": case.should_escalate,
        "No hand-off": _forbids_a_hand_off(case),
        "A clarifying question": case.should_ask,
    }
    rows: dict[str, Sequence[str]] = {
        "Outcome": [outcome for outcome, wanted in outcomes.items() if wanted],
        "Actions": actions_of(case),
        "Answer": case.expected_answer,
        "Fields": [spelled_arguments(case.expected_fields)] if case.expected_fields else [],
        "Must say": case.must_include,
        "Must not say": case.must_not_include,
        "Needs": needs,
        "Must look in": case.expected_sources,
        "Must not look in": case.forbidden_sources,
        "Must call": [tool.name for tool in case.expected_tools],
        "Must not call": [tool.name for tool in case.forbidden_tools],
    }
    return {heading: items for heading, items in rows.items() if items}


def label_cells(case: Case) -> dict[str, str]:
    """By column, the labels that the golden set's page lists."""
    cells = cells_of(case) | {"expected_actions": "; ".join(actions_of(case))}
    if not (case.should_escalate or _forbids_a_hand_off(case)):
        cells.pop("should_escalate", None)
    return {name: text for name, text in cells.items() if text and name not in _BESIDE_THE_LABELS}


def _forbids_a_hand_off(case: Case) -> bool:
    """Beside any other label, no is what a blank cell means, and so is not worth showing."""
    return case.should_escalate is False and case.expected_actions is not None
