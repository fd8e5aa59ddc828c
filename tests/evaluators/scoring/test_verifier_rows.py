"""Whose a value is, in a tool's rows and in a table."""

import json
from pathlib import Path

import pytest

from traces import case, result, search, trace
from whichlayer import Document
from whichlayer_evaluators._cases import read_answers
from whichlayer_evaluators._runs.traces import reported_trace

RENTALS = {
    "branch": "Ghent",
    "rentals": [
        {"id": "R-311", "day": "2025-06-03", "start": "09:00", "guide": "Ada Lind", "fee": 41.5,
         "status": "paid"},
        {"id": "R-478", "day": "2025-06-05", "start": "14:30", "guide": "Bo Okafor", "fee": 67.25,
         "status": "overdue"},
    ],
}  # fmt: skip
PASSES = (
    "| Pass | Ride rate | Deposit |\n|---|---|---|\n| Day | 35p/km | £0 |\n"
    "| Commuter | 28p/km | £45 |\n| Club 30 | 22p/km | £80 |\n| Club 45 | 19p/km | £130 |"
)


def from_a_tool(answer):
    """An object's rows reach the checks twice: one by one, and inside the whole."""
    call = {"id": "c", "type": "function", "function": {"name": "list_rentals", "arguments": "{}"}}
    log = [
        {"role": "user", "content": "Can you help?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(RENTALS)},
        {"role": "assistant", "content": answer},
    ]
    Path("log.jsonl").write_text(json.dumps({"id": "a", "messages": log}))
    read = read_answers(Path("log.jsonl"), None)
    return result("faithfulness", reported_trace(read.answers[0], case()), case())


def from_text(answer):
    return result("faithfulness", trace(search("q", Document("d", PASSES)), answer=answer), case())


@pytest.mark.parametrize(
    ("wording", "right", "wrong"),
    [
        ("Rental R-478 is {}.", "overdue", "paid"),
        ("You have one overdue rental: **{}**, for €67.25.", "R-478", "R-311"),
        ("The rental on June 3 starts at {}.", "9:00 AM", "2:30 PM"),
        ("On June 5 the fee was {}.", "€67.25", "€41.50"),
        ("### Rental R-478\n- **Status:** {}", "Overdue", "Paid"),
        ("**R-311**\n- Guide: Ada Lind\n\n**R-478**\n- Guide: {}", "Bo Okafor", "Ada Lind"),
        ("Your rental from June 5 came to {}.", "€67.25", "€41.50"),
        ("Your guide on June 5 is {}.", "Bo Okafor", "Ada Lind"),
        (
            "Rental R-311:\n- **Start:** 09:00\n- **Fee:** {}\n\nR-478 is overdue.",
            "€41.50",
            "€67.25",
        ),
    ],
)
def test_a_value_of_another_row_of_a_tool_fails(wording, right, wrong):
    assert from_a_tool(wording.format(right)).status == "pass"
    found = from_a_tool(wording.format(wrong))
    assert (found.status, "another row" in found.reason) == ("fail", True)


@pytest.mark.parametrize(
    ("wording", "right", "wrong"),
    [
        ("### Commuter\n- **Ride rate:** 28p/km\n- **Deposit:** {}", "£45", "£80"),
        ("Here are the details of **Commuter**:\n\n- Deposit: {}", "£45", "£130"),
        ("**Club 30**\n- Deposit: {}\n\n**Club 45**\n- Ride rate: 19p/km", "£80", "£130"),
        ("- Deposit: {}\n- Pass: Commuter", "£45", "£80"),
        (
            "| | Club 30 | Club 45 |\n|-|-|-|\n| Ride rate | {} |",
            "22p/km | 19p/km",
            "19p/km | 22p/km",
        ),
        ("The Commuter ride rate is {} per km.", "£0.28", "£28"),
        ("The Day ride rate is 35p per km, so 40 km come to {}.", "£14.00", "£15.00"),
        ("The {} pass has no deposit.", "Day", "Commuter"),
    ],
)
def test_an_item_speaks_of_the_row_that_its_list_names(wording, right, wrong):
    found = [from_text(wording.format(each)).status for each in (right, wrong)]
    assert found == ["pass", "fail"]


@pytest.mark.parametrize(
    "answer",
    [
        "**Guide changed:** Ada Lind → Bo Okafor (June 5)",
        "You have rentals on June 3 and June 5, at €41.50 and €67.25.",
        "Rental R-311 is paid, and R-478 is overdue.",
    ],
)
def test_a_claim_may_speak_of_two_rows(answer):
    assert "another row" not in from_a_tool(answer).reason
