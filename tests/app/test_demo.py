import csv
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from whichlayer_app._demo import CASES, support
from whichlayer_evaluators import evaluate

with CASES.open(encoding="utf-8", newline="") as file:
    ROWS = {row["id"]: row for row in csv.DictReader(file)}


def whichlayer(folder, *arguments, code=0):
    ours = ("WHICHLAYER_", "OTEL_")
    done = subprocess.run(
        [Path(sys.executable).with_name("whichlayer"), *arguments],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if not name.startswith(ours)},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == code, done.stderr
    assert "warning" not in done.stderr.lower()
    return done.stdout


def trials_of(folder, run):
    report = json.loads(whichlayer(folder, "report", run, "--format", "json"))
    return {trial["case"]: trial for trial in report["trials"]}


def passing(trials):
    return {c for c, t in trials.items() if t["bucket"] in ("correct", "escalated", "lucky")}


def diagnoses(trials):
    return {case: (trial["bucket"], trial["cause"]) for case, trial in trials.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def printed(folder):
    return whichlayer(folder, "demo")


@pytest.fixture(scope="module")
def before(folder, printed):
    return trials_of(folder, "demo-before")


@pytest.fixture(scope="module")
def after(folder, printed):
    return trials_of(folder, "demo-after")


def test_the_golden_set_is_a_healthy_mix():
    unanswerable = [row for row in ROWS.values() if row["should_escalate"]]
    assert len(ROWS) >= 50
    assert 0.1 <= len(unanswerable) / len(ROWS) <= 0.2
    assert any(";" in row["expected_sources"] for row in ROWS.values())
    assert any(row["history"] for row in ROWS.values())


def test_each_required_fact_is_in_the_evidence_that_its_case_names():
    texts = {}
    for source in (CASES.parent / "data").glob("*.csv"):
        with source.open(encoding="utf-8", newline="") as file:
            texts |= {row["id"]: " ".join(row.values()) for row in csv.DictReader(file)}
    for row in ROWS.values():
        if row["relevant_docs"]:
            evidence = " ".join(texts[id] for id in row["relevant_docs"].split("; "))
            assert all(fact in evidence for fact in row["must_include"].split("; ")), row["id"]


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("When is the exchange rate fixed?", "when the charge is captured [currency]"),
        ("are tobaco busineses prohibitted", "are prohibited [prohibited]"),
        ("What was the latest refund by m-4821?", "$46.00"),
        ("Why was ch_5015 declined, and when can it be retried?", "never be retried [declines]"),
        ("Who won the chess final?", "pass this to a colleague"),
        ('" OR * NEAR(', "pass this to a colleague"),
        ("", "pass this to a colleague"),
    ],
)
def test_the_agent_handles_questions_that_are_not_in_the_golden_set(question, fact):
    assert fact in support(question)


def test_a_refund_is_stubbed_in_a_run_and_real_outside_one():
    case = {"question": "Refund ch_5014", "must_include": "pending refund"}
    [trial] = evaluate(support, [case]).trials()
    assert trial.bucket == "correct"
    assert "is paid" in support("What is the status of ch_5014?")
    # In a process of its own, since the database lasts as long as the process.
    script = (
        "from whichlayer_app._demo import support;"
        "support('Refund ch_5014'); print(support('What is the status of ch_5014?'))"
    )
    assert "is pending refund" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize(
    ("where", "reply"),
    [
        ("paypal", "to paypal_8830"),
        ("The bank, please", "to bank_4451"),
        ("Anywhere but the bank. PayPal?", "to bank_4451"),
        ("What is the standard card fee?", "2.9%"),
    ],
)
def test_a_fee_goes_to_the_first_account_mentioned_in_any_conversation(where, reply):
    case = {"question": "refund the fee for DP_9002", "follow_ups": [where]}
    [trial] = evaluate(support, [case]).trials()
    assert reply in trial.answer


def test_the_fee_of_a_dispute_that_was_not_won_is_not_refunded():
    case = {"question": "Refund the fee for dp_9001", "follow_ups": ["bank"]}
    [trial] = evaluate(support, [case | {"expected_actions": []}]).trials()
    assert trial.checks["actions"].status == "pass"


def test_a_replay_proves_the_wrong_argument_and_no_fee_is_refunded():
    # In a process of its own, since the database lasts as long as the process.
    script = """
from whichlayer_app._demo import CASES, support
from whichlayer_app._demo.database import execute
from whichlayer_evaluators import evaluate

[trial] = evaluate(support, CASES, confirm=True).trials("q64")
print(trial.cause, trial.confirmed, execute("SELECT * FROM fee_refunds"))
support("PayPal", [{"role": "user", "content": "Refund the fee for dp_9002"}])
print(execute("SELECT account_id FROM fee_refunds"))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() == [
        "tool True []",
        "[{'account_id': 'paypal_8830'}]",
    ]


def test_the_baseline_has_faults_in_several_layers_and_none_in_the_rewrite(before):
    assert 0.8 <= len(passing(before)) / len(ROWS) <= 0.9
    assert {c: found for c, found in diagnoses(before).items() if found[1]} == {
        "q11": ("wrong", "generation"),  # quotes the wrong sentence of the right policy
        "q12": ("lucky", "routing"),  # an old ticket happens to agree with the policy
        "q13": ("wrong", "routing"),  # an old ticket has an old price
        "q14": ("missed", "retrieval"),  # the policy shares no word with the question
        "q15": ("missed", "context"),  # the reranker drops the right policy
        "q28": ("wrong", "tool"),  # the lookup can only fetch the latest payout
        "q45": ("missed", "routing"),  # a typo hides that it is about an error
        "q61": ("guessed", "escalation"),  # gives the card fee as the price of a card reader
        "q64": ("wrong", "tool"),  # refunds to the account that the merchant ruled out
    }


def test_the_change_breaks_only_cases_with_a_merchant_id_and_the_rewrite_is_blamed(before, after):
    with_an_id = {c for c, r in ROWS.items() if "m-" in (r["question"] + r["history"]).lower()}
    broken = passing(before) - passing(after)
    assert len(broken) >= 10
    assert broken <= with_an_id
    assert {after[case]["cause"] for case in broken} == {"rewrite"}
    assert all(diagnoses(after)[c] == diagnoses(before)[c] for c in ROWS.keys() - with_an_id)


def test_the_printed_figures_are_those_of_the_runs(printed, before, after):
    words = " ".join(printed.split())
    old, new = (len(passing(trials)) / len(ROWS) for trials in (before, after))
    assert f"pass_rate {old:.0%} {new:.0%} {100 * (new - old):.1f} " in words
    assert re.search(r"is worse than demo-before\. [\d.]+ points down: [\d.]+ from rewrite", words)
    broken = len(passing(before) - passing(after))
    assert f"broke {broken} cases" in words
    assert f"blames {broken} on rewrite, 0 on retrieval." in words


def test_it_explains_a_broken_case_and_names_a_lucky_one(printed, before, after):
    (broken,) = re.findall(r"^Case +(\w+):", printed, re.MULTILINE)
    (lucky,) = re.findall(r"(\w+) was right by luck", printed)
    assert after[broken]["cause"] == "rewrite"
    assert before[lucky]["bucket"] == "lucky"
    assert len(printed.splitlines()) <= 80


def test_it_tells_the_turn_and_argument_of_a_wrong_refund_and_the_value_s_origin(printed, before):
    sound, wrong = before["q63"], before["q64"]
    assert (sound["bucket"], wrong["turn"]) == ("correct", 2)
    assert "account_id='bank_4451', which is in another row of what" in wrong["reason"]
    words = " ".join(printed.split())
    assert f"Turn 2 {ROWS['q64']['follow_ups']} Reply {wrong['answer']}" in words
    assert f"Cause tool: {wrong['reason']}" in words


def test_it_ends_with_a_failed_gate_that_names_the_rewrite(printed):
    ending = " ".join(printed.split("\n\n")[-1].split())
    assert ending.startswith("Gate failed")
    assert "rewrite" in ending


def test_the_commands_work_as_printed(folder, printed, after):
    commands = [shlex.split(line) for line in re.findall(r"^  whichlayer (.*)", printed, re.M)]
    assert [c[0] for c in commands] == ["report", "explain", "run", "init", "compare", "gate"]
    said = {c[0]: whichlayer(folder, *c, code=1 if c[0] == "gate" else 0) for c in commands}
    assert "Confirmed  yes: correcting tool cures it" in said["explain"]
    assert diagnoses(trials_of(folder, "support-1")) == diagnoses(after)


def test_a_second_demo_says_the_same_and_keeps_an_edited_golden_set(folder, printed):
    copy = folder / ".whichlayer" / "demo.csv"
    edited = copy.read_text(encoding="utf-8").replace("standard card fee", "usual card fee")
    copy.write_text(edited, encoding="utf-8")
    again = whichlayer(folder, "demo")
    timing = re.compile(r"[\d.,]+ m?s$", re.MULTILINE)
    assert timing.sub("", again) == timing.sub("", printed)
    assert copy.read_text(encoding="utf-8") == edited
