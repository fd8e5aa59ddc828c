import html
import json
import re
import secrets
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import whichlayer as wl
from judge_server import JudgeServer
from judging import graded, ranked
from live_traffic import asked, hex_id, send
from making import score_answers
from whichlayer_evaluators import evaluate, gate
from whichlayer_evaluators._cases import read_answers
from whichlayer_evaluators._curation.calibration import calibrate, draw_sample, labels_in_store
from whichlayer_evaluators._runs import find_run, verdict_of
from whichlayer_evaluators._settings import Settings

QUEUE = "/review/queue?run=demo-after&check=correctness&size=6"
MARKUP = "=1+1 <img src=x onerror=alert(1)>"


@pytest.fixture
def person(app):
    def named(name):
        client = TestClient(app, base_url="http://localhost:4318")
        assert client.post("/review/name", data={"name": name}).status_code == 200
        client.send_form = lambda to, **fields: client.post(to, data={"reviewer": name, **fields})
        return client

    return named


@pytest.fixture
def traced(store):
    """Stores a trace that belongs to no run, and returns its id."""

    @wl.retriever(source="policies")
    def policies(query):
        return [wl.Document("7", "The fee is 2%."), wl.Document(MARKUP, MARKUP), "Paid on Friday."]

    @wl.retriever(source="tickets")
    def tickets(query):
        return [wl.Document("7", "A ticket."), wl.Document("c1", "A chunk.", parent_id="0042")]

    @wl.agent
    def agent(question):
        policies(question), tickets(question)
        return "The fee is 9%."

    def trace(question=MARKUP):
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp

        run = evaluate(agent, [{"question": question}])
        (data,) = run._store.export([next(run.trials()).trace_id])
        own, request = secrets.token_bytes(16), otlp.ExportTraceServiceRequest.FromString(data)
        for resource in request.resource_spans:
            for span in (span for scope in resource.scope_spans for span in scope.spans):
                span.trace_id = own
        store.add_requests([request])
        return own.hex()

    return trace


def words(response):
    assert response.status_code == 200, response.text
    return " ".join(html.unescape(re.sub("<[^>]+>", "", response.text)).split())


def test_the_queue_is_the_sample_that_calibrate_draws_and_reads(demo_home, store, person):
    ana, run = person("Ana"), find_run(store, "demo-after")
    rows = draw_sample(run, 6, check="correctness").rows
    grades = ["correct", "partial", "wrong", "correct", "wrong", "?"]
    for place, (row, grade) in enumerate(zip(rows, grades, strict=True), 1):
        assert row["question"] in words(ana.get(QUEUE))
        words(ana.send_form(f"{QUEUE}&item={place}", grade=grade))
    labels = labels_in_store(run)
    assert [(m.item.case, m.item.trial, m.person, m.grade) for m in labels.marks] == [
        (row["case"], row["trial"], "Ana", grade)
        for row, grade in zip(rows, [2, 1, 0, 2, 0], strict=False)
    ]
    found = calibrate(run, labels).checks[0].judges[0].agreement
    assert f"and people 5 {found.observed:.0%} {found.kappa:z.2f}" in words(ana.get(QUEUE))


def test_no_verdict_is_sent_before_the_person_gives_theirs(demo_home, store, person):
    ana, ben = person("Ana"), person("Ben")
    pages = [f"{QUEUE}&item={place}" for place in range(1, 7)]
    before = [ben.get(page).text for page in pages]
    revealed = [words(ana.send_form(page, grade="partial", note="Ana's note")) for page in pages]
    assert [ben.get(page).text for page in pages] == before
    verdicts = {
        re.search(r"You said: partial Ana's note (.+?): (\w+)", t).groups() for t in revealed
    }
    assert {"correct", "wrong"} <= {grade for _, grade in verdicts}
    assert not any(machine in page for machine, _ in verdicts for page in before)
    # Good and bad items alike get the same form, and no link to their trial.
    forms = {re.sub(r"item=\d", "", page[page.index("<aside") :]) for page in before}
    assert len(forms) == 1
    assert not any("/runs/" in page or "/traces/" in page for page in before)
    assert not any("/review/case?" in page for page in before)
    agreement = words(ben.get(QUEUE.replace("queue", "agreement")))
    assert "6 items that only others have labelled" in agreement
    assert "Ana" not in agreement
    assert "Ana: partial ✕ disagrees Ana's note" in words(ben.send_form(pages[0], grade="wrong"))
    assert "Ana and Ben 1 0%" in words(ben.get(QUEUE.replace("queue", "agreement")))


@pytest.mark.parametrize(("later", "kept"), [("correct", [2, 0]), ("?", [0])])
def test_a_label_changed_or_withdrawn_after_the_verdict_is_pointed_out(
    demo_home, store, person, later, kept
):
    ana = person("Ana")
    for place, grade in (1, "wrong"), (1, later), (1, later), (2, "wrong"), (3, "?"):
        ana.send_form(f"{QUEUE}&item={place}", grade=grade)
    labels = labels_in_store(find_run(store, "demo-after"))
    assert [mark.grade for mark in labels.marks] == kept
    assert labels.warnings[0].startswith("1 label changed or withdrawn after")
    assert "these figures: 1 label." in words(ana.get(QUEUE.replace("queue", "agreement")))


def test_each_search_result_is_labelled_apart_even_with_no_spans(store, person):
    def grade(request):
        schema = request["response_format"]["json_schema"]["schema"]
        return ranked("4", "0") if "results" in schema["properties"] else "Only results."

    documents = [{"id": "fees", "text": "The fee is $15."}, {"id": "cats", "text": "Cats purr."}]
    row = {"id": "a", "question": "Fee?", "answer": "It is $15.", "documents": documents}
    Path("answers.json").write_text(json.dumps([row]))
    with JudgeServer(grade) as server:
        settings = Settings(judges=[{"model": "m", "base_url": server.url}])
        run = score_answers(
            read_answers("answers.json", None), settings, store, name="r", source="a"
        )
    ana, queue = person("Ana"), "/review/queue?run=latest&check=relevance"
    for place in 1, 2:
        before = words(ana.get(queue))
        assert f"item {place} of 2" in before
        assert "Why " not in before
        said = "m: 0 ✓ agrees Why 2." if "Cats purr." in before else "m: 4 ✕ disagrees Why 1."
        assert said in words(ana.send_form(f"{queue}&item={place}", grade="0"))
    assert {mark.item.document for mark in labels_in_store(run).marks} == {"fees", "cats"}
    assert "1 disagreement" in words(ana.get(queue))


def test_a_rubric_is_offered_and_labelled_on_its_own_scale(store, person):
    Path("answers.json").write_text(json.dumps([{"question": "Fee?", "answer": "Look it up."}]))
    rubrics = [{"name": "polite", "criteria": "Is it courteous?"}]
    with JudgeServer(graded("0", "Curt.")) as server:
        settings = Settings(judges=[{"model": "m", "base_url": server.url}], rubrics=rubrics)
        run = score_answers(
            read_answers("answers.json", None), settings, store, name="r", source="a"
        )
    ana, queue = person("Ana"), "/review/queue?run=latest&check=polite"
    assert '<option value="polite">' in ana.get("/review").text
    before = words(ana.get(queue))
    assert "Is it courteous?" in before
    assert "2Fully meets it" in before
    assert "Curt." not in before
    assert ana.send_form(f"{queue}&item=1", grade="correct").status_code == 400
    assert "m: 0 ✕ disagrees graded 0: Curt." in words(ana.send_form(f"{queue}&item=1", grade="2"))
    assert [(mark.check, mark.grade) for mark in labels_in_store(run).marks] == [("polite", 2)]
    assert "1 disagreement" in words(ana.get(queue))


def test_bad_input_is_refused_and_saves_nothing(demo_home, store, person):
    ana = person("Ana")
    for fields in {}, {"grade": "great"}, {"grade": "wrong", "reviewer": "Ben"}:
        assert ana.send_form(f"{QUEUE}&item=1", **fields).status_code == 400
    assert ana.post("/review/name", data={"name": " "}).status_code == 400
    assert ana.send_form("/review/pick", trace="f" * 32).status_code == 400
    for query in "size=0", "size=x", "size=501", "check=nope", "check=relevance", "item=99":
        assert ana.get(f"/review/queue?run=latest&{query}").status_code in (400, 404)
    for query in "", "run=nope", "traces=nope", "traces=picked&check=recall":
        assert ana.get(f"/review/queue?{query}").status_code in (400, 404)
    assert store.labels.list() == []


def test_an_empty_store_says_what_to_do(person):
    ana = person("Änne <b>; 李")
    assert "Reviewing as Änne <b>; 李" in words(ana.get("/review"))
    assert "No run has finished" in words(ana.get("/review"))
    assert "This queue is empty" in words(ana.get("/review/queue?traces=sampled"))
    assert "No cases yet" in words(ana.get("/review/cases"))
    assert ana.get("/review/cases/download").status_code == 400


def test_sampled_and_flagged_traces_stay_apart(store, traced, person):
    ana, (sampled, flagged) = person("Ana"), map(traced, ["First?", "Second?"])
    store.queue.add(sampled, "sampled")
    store.queue.add(flagged, "flagged")
    assert "item 1 of 1" in (shown := words(ana.get("/review/queue?traces=flagged")))
    assert "Second?" in shown
    told = words(ana.send_form(f"/review/queue?traces=flagged&item={flagged}", grade="supported"))
    assert "unsupported ✕ disagrees" in told
    assert "Kinder than people on 0 items, and harsher on 1" in words(
        ana.get("/review/agreement?traces=flagged")
    )
    assert "Nothing to compare" in words(ana.get("/review/agreement?traces=sampled"))


def test_a_thumb_down_has_a_queue_that_says_so_and_no_other_queue_does(store, traced, person):
    ana, trace_id = person("Ana"), traced()
    for why in "thumbs_down", "sampled":
        store.queue.add(trace_id, why)
    assert "Thumbs downA user was unhappy with the answer. 1 " in words(ana.get("/review"))
    shown = words(ana.get("/review/queue?traces=thumbs_down"))
    assert "a thumb down" in shown and "Make a golden case" in shown
    assert "thumb" not in words(ana.get("/review/queue?traces=sampled"))


def test_each_agent_call_of_a_trace_is_labelled_apart(store, person):
    first, second = asked(1, parent="ab" * 8), asked(1, answer="It is free.", parent="ab" * 8)
    for number, span in enumerate(second, 3):
        span.span_id, span.start_time_unix_nano = number.to_bytes(8), 1500 + number
    second[1].parent_span_id = second[0].span_id
    send(store, first, second)
    ana = person("Ana")
    page = ana.send_form("/review/pick", trace=hex_id(1), span=second[0].span_id.hex())
    assert "Agent call 2 of the 2" in words(page) and "It is free." in words(page)
    assert "You said: unsupported" in words(ana.send_form(str(page.url), grade="unsupported"))
    other = words(ana.get("/review/queue?traces=picked"))
    assert "1 of 2 labelled" in other and "Agent call 1 of the 2" in other
    assert ana.get(f"/review/queue?traces=picked&item={hex_id(1)}-2").status_code == 404


def test_a_trial_is_labelled_by_keyboard(demo_home, store, page, assert_accessible):
    page.goto("/review")
    page.get_by_label("Your name").fill("Ana")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Start labelling").press("Enter")
    page.wait_for_url("**item=1")
    assert_accessible(page)
    page.keyboard.type("3n1 thing is just wrong")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    assert page.get_by_role("heading", name="You said: wrong").is_visible()
    assert_accessible(page)
    page.keyboard.press("Enter")
    page.wait_for_url("**item=2")
    page.keyboard.press("1")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.keyboard.type("e3nOn second thought")
    page.keyboard.press("Escape")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.keyboard.press("a")
    page.wait_for_url("**/agreement?*")
    assert_accessible(page)
    marks = labels_in_store(find_run(store, "latest")).marks
    assert [(m.grade, m.note) for m in marks] == [
        (0, "1 thing is just wrong"),
        (0, "On second thought"),
    ]


def ungraded_run(answer="About a week.", marks="Gives the time"):
    """Two trials of each: `a` and `b` wait for a grade, `c` passes, and `d` is handed off."""
    cases = [{"id": id, "question": f"How long is {id}?", "full_marks": marks} for id in "ab"]
    cases += [{"id": "c", "question": "When?", "must_include": "week"}, {"question": "Rain?"}]
    return evaluate(lambda q: "I don't know." if q == "Rain?" else answer, cases, trials=2)


def range_of(store, run):
    rate = find_run(store, run.id).summary.rates["pass_rate"]
    return rate.at_least, rate.at_most


@pytest.mark.parametrize("quick_to_total", [500, 0])
def test_a_grade_narrows_the_runs_range_at_once(store, person, monkeypatch, quick_to_total):
    monkeypatch.setattr("whichlayer_app._web.pages.review._QUICK_TO_TOTAL", quick_to_total)
    run, ana, ben = ungraded_run(), person("Ana"), person("Ben")
    queue = f"/review/queue?run={run.id}&only=ungraded"
    sample = draw_sample(run, 9).rows
    assert f'{html.escape(queue)}">Grade 6 ungraded' in ana.get(f"/runs/{run.id}").text
    assert "Pass rate 25% to 100%" in words(ana.get(queue))
    after = words(ana.send_form(f"{queue}&item=0:a", grade="correct"))
    assert "Pass rate 50% to 100%" in after and "How long is b?" in after
    assert "How long is b?" in words(ben.get(queue))
    done = words(ben.send_form(f"{queue}&item=0:b", grade="wrong"))
    assert "No answer waits for your grade" in done and "Still ungraded: 2 trials" in done
    assert range_of(store, run) == (0.5, 0.75)
    # It is now as a new run would be, which has the grades from the start.
    settled, later = find_run(store, run.id), ungraded_run()
    assert [(t.bucket, t.cause, t.reason, t.checks) for t in settled.trials()] == [
        (t.bucket, t.cause, t.reason, t.checks) for t in later.trials()
    ]
    assert gate(settled, rules=["pass_rate >= 0.8"]).exit_code == 1
    assert draw_sample(settled, 9).rows == sample
    # Ana's page was open meanwhile. Of two grades, the lower counts.
    ana.send_form(f"{queue}&item=0:b", grade="correct")
    assert range_of(store, run) == (0.5, 0.75)
    ben.send_form(f"{queue}&item=0:b", grade="?")
    assert range_of(store, run) == (0.75, 1)
    ana.send_form(f"{queue}&item=0:b", grade="?")
    assert range_of(store, run) == (0.5, 1)
    assert ungraded_run("About a week, or so.").summary.graded_by_people == 0
    assert ungraded_run(marks="Gives the days").summary.graded_by_people == 0
    assert ana.get(f"{queue}&item=7:a").status_code == 404


def test_grades_bring_a_new_verdict_and_a_clash_is_shown(store, person):
    run = ungraded_run()
    assert gate(run, "pass_rate >= 0.9").exit_code == 2
    item = f"/review/queue?run={run.id}&only=ungraded&item=0:a"
    assert "another grade" not in words(person("Ana").send_form(item, grade="wrong"))
    assert verdict_of(run).missed == ("pass_rate >= 0.9",)
    assert "A colleague gave another grade" in words(person("Bo").send_form(item, grade="correct"))


def test_a_reviewer_sees_each_result_as_it_was_recorded(store, person):
    order = wl.tool(name="get_order", read_only=True)(lambda id: {"id": id, "status": "sent"})
    refund = wl.tool(name="refund", read_only=False, stub="queued")(lambda id, amount: None)

    def agent(question):
        return str((order("A-1"), refund("A-1", 4.95)))

    run = evaluate(agent, [{"question": "Refund it?", "must_include": "queued"}])
    shown = words(person("Ana").get(f"/review/queue?run={run.id}&check=correctness&size=1"))
    evidence = html.unescape(shown.partition("The evidence that the agent had")[2])
    assert evidence.count('"status":"sent"') == 1
    assert "refund(id='A-1', amount=4.95)" in evidence
    assert "done:" not in evidence


def test_ungraded_answers_are_graded_by_keyboard(store, page, assert_accessible):
    run = ungraded_run()
    page.goto(f"/review/queue?run={run.id}&only=ungraded")
    page.get_by_label("Your name").fill("Ana")
    for keys in ["Enter"], ["1", "Enter"], ["3", "Enter"]:
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)
        if keys[0] != "1":
            assert_accessible(page)
    assert "50% to 75%" in page.get_by_role("status").inner_text()


def test_the_agreement_page_says_when_a_refit_of_the_verifier_helps(store, person):
    right = "The fee is $15, paid on Friday."
    answers = [right, "The fee is $15 by cheque.", "The fee is $99."] * 6
    rows = [
        {"question": f"Fee {n}?", "answer": answer, "contexts": [right]}
        for n, answer in enumerate(answers)
    ]
    Path("answers.json").write_text(json.dumps(rows))
    file = read_answers("answers.json", None)
    run = score_answers(file, Settings(), store, name="fees", source="answers.json")
    ana, queue = person("Ana"), "/review/queue?run=fees&check=faithfulness&size=18"
    for place, row in enumerate(draw_sample(run, 18, check="faithfulness").rows, 1):
        words(
            ana.send_form(
                f"{queue}&item={place}",
                grade="supported" if row["answer"] == right else "unsupported",
            )
        )
    assert "Refitting the verifier" in words(ana.get(queue.replace("queue", "agreement")))
