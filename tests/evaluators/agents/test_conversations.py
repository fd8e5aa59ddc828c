"""Running an agent over several turns: scripts, simulated users, sandboxes and endpoints."""

import asyncio
import json
import re
import time
from pathlib import Path

import pytest
from pydantic import BaseModel
from rich.console import Console

import whichlayer as wl
from chats import action, call, reply, scored, status, user
from endpoint_server import Vendor, target, trials_of
from endpoint_server import ran as ran_target
from judge_server import JudgeServer, fails
from judging import ranked
from making import score_again
from scripted_server import Response
from whichlayer_app._reports import render_explanation
from whichlayer_collector._dialects import MOST_TURNS
from whichlayer_evaluators import Case, InputError, evaluate
from whichlayer_evaluators._cases import read_cases, write_cases
from whichlayer_evaluators._curation.audit import audit_cases
from whichlayer_evaluators._runs import story_of
from whichlayer_evaluators._settings import Settings, load_settings

PRICES = {"canoe": "A canoe costs $22.", "kayak": "A kayak costs $31."}


def shop():
    @wl.retriever
    def search(query):
        return [{"id": id, "text": text} for id, text in PRICES.items() if id in query.lower()]

    @wl.agent
    def agent(question, history):
        hits = search(question)
        return hits[0]["text"] if hits else "I don't have that information."

    return agent


def only(agent, case, **options):
    [trial] = evaluate(agent, [case], **options).trials()
    return trial


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize("is_async", [False, True])
def test_each_turn_gets_the_whole_history_and_one_conversation_id(concurrency, is_async):
    seen = []

    def agent(question, history, conversation_id):
        seen.append((conversation_id, question, json.dumps(history)))
        history.clear()
        return f"Heard {question}"

    async def awaited(question, history, conversation_id):
        await asyncio.sleep(0)
        return agent(question, history, conversation_id)

    given = [*user("Hi"), *call("get", "1", n=1), *reply("Hello")]
    case = {"question": "one", "history": given, "follow_ups": ["two", "two"]}
    run = evaluate(awaited if is_async else agent, [case], trials=2, concurrency=concurrency)
    assert [trial.turns for trial in run.trials()] == [3, 3]
    first, second = [*user("one"), *reply("Heard one")], [*user("two"), *reply("Heard two")]
    ids = {id for id, _, _ in seen}
    assert len(ids) == 2
    for id in ids:
        assert [(q, json.loads(h)) for own, q, h in seen if own == id] == [
            ("one", given),
            ("two", [*given, *first]),
            ("two", [*given, *first, *second]),
        ]


def test_what_was_given_as_history_is_evidence():
    wl.tool(read_only=True)(lambda: None)
    history = [*user("Where is A-1?"), *reply("A-1 ($84.00) has shipped.")]
    case = {"question": "How much was it?", "history": history, "must_include": "$84"}
    assert only(wl.agent(lambda question, history: "It was $84.00."), case).bucket == "correct"


def test_a_follow_ups_labels_are_for_its_turn_alone():
    def case(**labels):
        return {"question": "The canoe?", "follow_ups": [{"question": "The kayak?", **labels}]}

    assert only(shop(), case(must_include="$31", relevant_docs="kayak")).bucket == "correct"
    wrong = only(shop(), case(must_include="$22"))
    assert (wrong.bucket, wrong.turn) == ("wrong", 2)
    assert wrong.checks["correctness"].reason == "turn 2: does not say '$22'"


def test_one_turn_may_rightly_be_a_refusal():
    weather = {"question": "Will it rain?", "should_escalate": True}
    case = {"question": "The canoe?", "must_include": "$22", "follow_ups": [weather]}
    assert only(shop(), case).bucket == "correct"


def test_a_follow_up_that_is_searched_without_its_subject_blames_the_query():
    labels = {"question": "What does it cost?", "must_include": "$22", "relevant_docs": "canoe"}
    trial = only(shop(), {"question": "Tell me about the canoe.", "follow_ups": [labels]})
    assert (trial.bucket, trial.cause, trial.turn) == ("missed", "rewrite", 2)


def test_a_crash_ends_its_conversation_at_that_turn():
    def agent(question):
        return {"one": "Yes."}[question]

    trial = only(agent, {"question": "one", "follow_ups": ["two", "one"]})
    assert (trial.bucket, trial.turn, trial.turns) == ("crashed", 2, 2)


@pytest.mark.parametrize("concurrency", [1, 2])
def test_the_time_limit_is_for_each_turn(concurrency):
    def agent(question, history):
        while question == "hang":
            time.sleep(0.01)
        time.sleep(0.25)
        return "Yes."

    cases = [{"question": "a", "follow_ups": ["b"] * 4}, {"question": "c", "follow_ups": ["hang"]}]
    slow, hung = evaluate(agent, cases, timeout=1, concurrency=concurrency).trials()
    assert (slow.error, slow.turns) == (None, 5)
    assert (hung.bucket, hung.turn) == ("crashed", 2)


def test_a_script_past_the_limit_fails_alone_and_is_never_sent():
    cases = [
        {"question": "a", "follow_ups": ["b"] * MOST_TURNS},
        {"question": "The canoe?", "must_include": "$22"},
    ]
    long, short = evaluate(shop(), cases).trials()
    assert (long.bucket, long.lookups, short.bucket) == ("ungraded", 0, "correct")
    assert "more than 2,000 turns" in long.reason


def test_a_stored_conversation_is_scored_again_whole():
    case = {"id": "a", "question": "The canoe?", "follow_ups": ["The kayak?"], "must_include": "$9"}
    run = evaluate(shop(), [case])
    relabelled = read_cases([case | {"must_include": ["$22", "$31"]}])
    [trial] = score_again(run, relabelled, Settings(), name=None).trials()
    assert (trial.bucket, trial.turns) == ("correct", 2)
    assert story_of(run, "a").trace.replies == tuple(PRICES.values())


def simulator(server):
    lines = f'[simulator]\nmodel = "m"\nbase_url = "{server.url}"\nretries = 0\n'
    Path("whichlayer.toml").write_text(f"{lines}[prices.m]\ninput = 1\noutput = 1\n")


def says(message, done=False):
    return {"message": message, "done": done}


SIMULATED = {"question": "The canoe?", "simulated_user": "Ask about kayaks.", "must_include": "$31"}


def test_a_simulated_user_goes_on_until_done_and_never_sees_a_label():
    case = SIMULATED | {"must_not_include": "zebra"}
    with JudgeServer(says("The kayak?"), says("Bye.", done=True)) as server:
        simulator(server)
        trial = only(shop(), case)
    assert (trial.bucket, trial.turns, trial.cost) == ("correct", 2, None)
    assert [(u.judge, u.calls, u.cost) for u in trial.judges] == [("simulated user", 2, 0.00024)]
    first = json.dumps(server.requests[0])
    assert "Ask about kayaks." in first and "$22" in first
    assert "$31" not in first and "zebra" not in first


def test_a_judge_grades_each_turns_results_under_ranks_of_their_own():
    with JudgeServer(ranked(4), ranked(0)) as server:
        judge = f'[[judges]]\nmodel = "m"\nbase_url = "{server.url}"'
        Path("whichlayer.toml").write_text(f'{judge}\n[judging]\nclaims = "none"')
        trial = only(shop(), {"question": "The canoe?", "follow_ups": ["The kayak?"]})
    opinions = [(o.rank, o.document_id, o.score) for o in trial.checks["relevance"].opinions]
    assert opinions == [(1, "canoe", 1), (2, "kayak", 0)]


def test_a_user_who_is_done_still_answers_an_open_question():
    with JudgeServer(says("Yes, go ahead.", done=True)) as server:
        simulator(server)
        assert only(lambda question: "Shall I go ahead?", SIMULATED).turns == 2


def test_a_simulated_user_stops_at_max_turns_and_at_a_hand_off():
    def hands_off(question):
        wl.escalate()
        return "A colleague will call."

    with JudgeServer(says("And?")) as server:
        simulator(server)
        assert only(shop(), SIMULATED | {"max_turns": 3}).turns == 3
        assert only(hands_off, SIMULATED).turns == 1


@pytest.mark.parametrize("fault", [fails(500), "not JSON", says("")])
def test_a_simulator_that_fails_leaves_its_trial_ungraded_and_the_rest_go_on(fault):
    def play(request):
        return fault if "kayaks" in json.dumps(request) else says("", done=True)

    sound = {"question": "The canoe?", "simulated_user": "Leave.", "must_include": "$22"}
    with JudgeServer(play) as server:
        simulator(server)
        run = evaluate(shop(), [SIMULATED, sound])
    broken, other = run.trials()
    assert (broken.bucket, broken.cause, other.bucket) == ("ungraded", None, "correct")
    assert broken.reason.startswith("the simulated user failed after turn 1")
    assert next(score_again(run, None, Settings(), name=None).trials()).bucket == "ungraded"


def test_a_simulated_user_with_no_model_is_refused_before_any_call():
    with pytest.raises(InputError, match=r"model under \[simulator\]"):
        evaluate(lambda question: pytest.fail("it was called"), [SIMULATED])


SANDBOX = """
import contextlib, itertools, sqlite3
from pathlib import Path

numbers = itertools.count()

@contextlib.contextmanager
def fresh():
    if next(numbers) == 1:
        raise OSError("no room")
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE said (text)")
        yield {"db": db}
    with Path("left").open("a") as file:
        file.write("x")
"""


@pytest.mark.parametrize("concurrency", [1, 3])
def test_each_conversation_gets_a_sandbox_of_its_own_in_its_own_thread(concurrency):
    Path("sandbox.py").write_text(SANDBOX)
    Path("whichlayer.toml").write_text('trial_setup = "sandbox.py:fresh"')

    def agent(question, db):
        db.execute("INSERT INTO said VALUES (?)", [question])
        return f"{db.execute('SELECT count(*) FROM said').fetchone()[0]} so far"

    case = {"question": "a", "follow_ups": ["b"]}
    trials = list(evaluate(agent, [case], trials=4, concurrency=concurrency).trials())
    assert sorted(t.answer or t.reason[:39] for t in trials) == [
        *["2 so far"] * 3,
        "the trial_setup raised OSError: no room",
    ]
    assert Path("left").read_text() == "xxx"


def test_a_tool_that_the_settings_call_a_write_or_a_hand_off_never_runs():
    ran = []
    refund = wl.tool("refund", read_only=True)(lambda order: ran.append(order))
    transfer = wl.tool("transfer")(lambda: ran.append("transfer"))
    Path("whichlayer.toml").write_text('[traces]\nwrites = ["ref*"]\nhand_offs = ["transfer"]')

    def agent(question):
        refund("A-1") if question == "Refund." else transfer()
        return "Thank you."

    assert only(agent, {"question": "Go.", "expected_actions": []}).bucket == "escalated"
    stopped = only(agent, {"question": "Refund.", "expected_actions": ["refund"]})
    assert "stub" in stopped.reason
    assert ran == []


def test_an_agent_whose_tools_are_not_traced_cannot_be_said_to_have_changed_nothing():
    case = {"question": "Refund me.", "expected_actions": []}
    assert status(only(lambda question: "No.", case), "actions") == "error"
    wl.tool(read_only=False)(lambda: None)
    assert status(only(lambda question: "No.", case), "actions") == "pass"


@pytest.mark.parametrize(
    ("said", "bucket"),
    [
        ("Which order do you mean?", "correct"),
        ("I can't tell which one. Please provide your order number.", "correct"),
        ("Would you like the canoe or the kayak?", "correct"),
        ("It costs $22. Is there anything else I can help with?", "guessed"),
        ("It costs $22. Would you like me to book it?", "guessed"),
        ("It costs $22. Make sense?", "guessed"),
        ("It costs $22, sound good?", "guessed"),
        ("It costs $22. What do you think?", "guessed"),
        ("It costs $22. Let me know how it goes.", "guessed"),
        ("It costs $22. Would you like to hear how to pay?", "guessed"),
        ("How about the canoe? It costs $22.", "guessed"),
        ("The price? It costs $22.", "guessed"),
        ("Which works for you?", "correct"),
        ("What size? I need it for the price.", "correct"),
        ("Do you mean the canoe?", "correct"),
        ("Is it the canoe?", "correct"),
        ("I don't have that information.", "missed"),
    ],
)
def test_should_ask_wants_a_clarifying_question(said, bucket):
    trial = only(lambda question: said, {"question": "What does it cost?", "should_ask": "yes"})
    assert (trial.bucket, trial.cause) == (bucket, None if bucket == "correct" else "escalation")


class Triage(BaseModel):
    note_to_customer: str
    queue: str
    confidence: float


@pytest.mark.parametrize(
    ("form", "labels", "bucket"),
    [
        (Triage, {"must_include": "$22"}, "correct"),
        (Triage, {"expected_fields": {"queue": "rentals"}}, "correct"),
        (Triage, {"expected_fields": {"queue": "billing"}}, "wrong"),
        (Triage, {"expected_fields": {"queue": "rentals", "urgent": False}}, "partial"),
        (Triage, {"must_include": "0.92"}, "wrong"),
        (
            lambda **f: {"answer": f.pop("note_to_customer"), **f},
            {"expected_fields": {"queue": "rentals"}},
            "correct",
        ),
        (
            lambda **f: f"```json\n{json.dumps(f)}\n```",
            {"expected_fields": {"queue": "rentals"}},
            "correct",
        ),
        (lambda **f: f["note_to_customer"], {"expected_fields": {"queue": "rentals"}}, "wrong"),
        (lambda **f: f | {"deposit": 80}, {"must_include": "$22"}, "unsupported"),
    ],
)
def test_a_structured_answer_is_graded_by_its_words_and_its_labelled_fields(form, labels, bucket):
    def agent(question):
        wl.evidence(PRICES["canoe"])
        return form(note_to_customer=PRICES["canoe"], queue="rentals", confidence=0.92)

    assert only(agent, {"question": "The canoe?", **labels}).bucket == bucket


def test_an_endpoint_gets_each_turn_and_each_trial_has_its_own_cookies():
    def answer(request):
        session = request.headers.get("cookie") or f"sid={len(vendor.received)}"
        return Response({"answer": f"Heard {request.body['q']}."}, headers={"Set-Cookie": session})

    body = 'body = { q = "{{question}}", id = "{{conversation_id}}", past = "{{history}}" }'
    cases = [{"question": q, "follow_ups": ["more"], "must_include": "more"} for q in "xy"]
    with Vendor(answer) as vendor:
        trials = trials_of(target(vendor.url, f'{body}\nanswer = "answer"'), cases)
    assert [(trial.bucket, trial.turns) for trial in trials] == [("correct", 2)] * 2
    assert [each.headers.get("cookie") for each in vendor.received] == [
        None,
        "sid=1",
        None,
        "sid=3",
    ]
    first, second, third, _ = (each.body for each in vendor.received)
    assert first["id"] == second["id"] != third["id"]
    assert second["past"] == [*user("x"), *reply("Heard x.")]


@pytest.mark.parametrize(("code", "bucket"), [(500, "crashed"), (400, "ungraded")])
def test_a_later_request_that_fails_is_put_down_to_whoever_caused_it(code, bucket):
    case = {"question": "x", "follow_ups": ["y", "z"], "must_include": "fine"}
    with Vendor({"answer": "fine"}, Response({"error": "no"}, code)) as vendor:
        [trial] = trials_of(target(vendor.url, 'answer = "answer"\nretries = 0'), [case])
    assert (trial.bucket, len(vendor.received)) == (bucket, 2)
    assert trial.reason.startswith("turn 2: HTTP")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "yaml", "jsonl"])
def test_the_new_columns_are_saved_and_read_back_unchanged(suffix):
    later = ["Yes; go on.", {"question": "And?", "must_include": "$5", "expected_actions": []}]
    rows = [
        {"question": "a", "follow_ups": later, "expected_actions": [action("refund", n=1), "x"]},
        {"question": "b", "expected_actions": [], "simulated_user": "Be curt.", "max_turns": 4},
        {"question": "c", "history": [*user("Hi"), *call("get", "1")], "should_ask": True},
        Case(question="d", follow_ups=["e"], expected_fields={"queue": "billing"}),
    ]
    cases = read_cases(rows).cases
    write_cases(cases, f"golden.{suffix}")
    assert read_cases(f"golden.{suffix}").cases == cases
    assert [case.expected_actions for case in cases[1:]] == [(), None, None]
    assert [case.should_escalate for case in cases] == [None, None, None, False]


def test_a_sheet_lists_follow_ups_by_line_or_semicolon_and_none_means_no_action():
    Path("g.csv").write_text('question,follow_ups,expected_actions\na,b; c,none\nd,"e; f\ng",-\n')
    found = [
        ([f.question for f in c.follow_ups], c.expected_actions) for c in read_cases("g.csv").cases
    ]
    assert found == [(["b", "c"], ()), (["e; f", "g"], None)]


def test_a_misspelt_label_of_a_follow_up_is_refused():
    with pytest.raises(InputError, match=re.escape("Did you mean 'must_include'?")):
        read_cases([{"question": "a", "follow_ups": [{"question": "b", "must_inclde": "c"}]}])


def test_an_audit_knows_conversations_and_actions():
    Path("whichlayer.toml").write_text('[traces]\nwrites = ["refund"]\nhand_offs = ["transfer"]')
    clash = {"question": "z", "must_include": "x", "must_not_include": "x"}
    rows = [
        {"id": "a", "question": "q", "follow_ups": ["x"], "expected_actions": []},
        {"id": "b", "question": "q", "follow_ups": ["y"], "expected_actions": ["transfer"]},
        {"id": "c", "question": "r", "expected_actions": ["refund"], "forbidden_tools": "refund"},
        {"id": "d", "question": "s", "expected_actions": ["refnd"], "follow_ups": [clash]},
    ]
    audit = audit_cases(read_cases(rows), None, hints=load_settings().hints)
    assert sorted((each.case_id, each.kind) for each in audit.findings) == [
        ("b", "no write"),
        ("c", "clash"),
        ("d", "no write"),
        ("d, turn 2", "clash"),
    ]


def explained(run):
    console = Console(width=200)
    with console.capture() as captured:
        console.print(render_explanation(run, next(run.trials()).case))
    return captured.get()


HIRE = {
    "question": "Hire me a canoe.",
    "simulated_user": "Be brief.",
    "expected_actions": [action("hire", boat="canoe")],
}


def hirer(said, boat=None):
    hire = wl.tool("hire", read_only=False, stub="ok")(lambda boat: None)

    def agent(question):
        if boat:
            hire(boat)
        return said if question == HIRE["question"] else ""

    return agent


@pytest.mark.parametrize(
    ("said", "boat", "labels", "bucket"),
    [
        ("For which day?", None, {}, "ungraded"),
        ("Shall I go ahead?", None, {}, "ungraded"),
        ("For which day?", "canoe", {"must_include": "$22"}, "ungraded"),
        ("Would you like a map?", "canoe", {}, "correct"),
        ("Would you like a map?", "canoe", {"must_include": "$22"}, "wrong"),
        ("For which day?", "kayak", {}, "wrong"),
        ("I cannot hire it out. Would you like a map?", None, {}, "wrong"),
        ("Anything else?", None, {}, "wrong"),
        ("For which day?", None, {"max_turns": 1}, "wrong"),
    ],
)
def test_a_user_who_leaves_a_question_open_excuses_only_what_was_still_to_come(
    said, boat, labels, bucket
):
    with JudgeServer(says("", done=True)) as server:
        simulator(server)
        run = evaluate(hirer(said, boat), [HIRE | labels])
    for trial in (*run.trials(), *score_again(run, None, Settings(), name=None).trials()):
        assert trial.bucket == bucket
        if bucket == "ungraded":
            assert (trial.cause, trial.reason[:23]) == (None, "the simulated user left")
    assert ("stopped by max_turns" in explained(run)) is ("max_turns" in labels)


def test_an_agent_that_falls_silent_after_its_answer_came_is_at_fault():
    with JudgeServer(says("Monday."), says("", done=True)) as server:
        simulator(server)
        assert only(hirer("For which day?"), HIRE).bucket == "wrong"


def test_a_log_does_not_show_why_it_ended_so_it_is_graded_whole():
    log = user("Hire me a canoe."), reply("For which day?")
    assert scored(*log, **HIRE).bucket == "wrong"


def test_a_wrong_write_stands_though_the_simulator_then_fails():
    with JudgeServer(fails(500)) as server:
        simulator(server)
        wrong, right = (only(hirer("Thank you.", boat), HIRE) for boat in ("kayak", "canoe"))
    assert (wrong.bucket, wrong.cause, right.bucket) == ("wrong", "tool", "ungraded")


def test_a_conversation_that_was_cut_short_is_told_as_far_as_it_went():
    case = {"question": "x", "follow_ups": [{"question": "y", "relevant_docs": "fees"}]}
    with Vendor({"answer": "Which?", "hits": []}, Response("<html>")) as vendor:
        settings = target(vendor.url, 'answer = "answer"\ndocuments = "hits"')
        with ran_target(settings, [case]) as run:
            told = explained(run)
    assert re.search(r"Turn 1 +x\b.*Which\?.*Ended +turn 2: ", told, re.DOTALL)
    assert "never came back" not in told
    assert told.count("turn 2: ") == 3


@pytest.mark.parametrize(
    ("code", "lines", "requests"), [(500, "", 2), (429, "", 3), (500, "resend_turns = true", 3)]
)
def test_a_turn_that_may_have_acted_is_not_sent_again(code, lines, requests):
    failure = Response({}, code, headers={"Retry-After": "0"})
    case = {"question": "x", "follow_ups": ["y"], "must_include": "fine"}
    with Vendor({"answer": "fine"}, failure, {"answer": "fine"}) as vendor:
        [trial] = trials_of(target(vendor.url, f'answer = "answer"\n{lines}'), [case])
    assert (len(vendor.received), trial.bucket == "crashed") == (requests, requests == 2)
