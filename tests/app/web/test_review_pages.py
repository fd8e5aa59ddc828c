import html
import json
import re
import secrets
from pathlib import Path

import openpyxl
import pytest
from fastapi.testclient import TestClient

import whichlayer as wl
from judge_server import JudgeServer
from judging import graded, ranked
from making import score_answers
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._cases import read_answers, read_cases
from whichlayer_evaluators._curation.calibration import calibrate, draw_sample, labels_in_store
from whichlayer_evaluators._curation.labelling import FORMATS, kept_cases
from whichlayer_evaluators._model import RelevantDoc
from whichlayer_evaluators._runs import find_run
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
    assert ben.get(pages[0].replace("queue", "case")).status_code == 400
    agreement = words(ben.get(QUEUE.replace("queue", "agreement")))
    assert "6 items that only others have labelled" in agreement
    assert "Ana" not in agreement
    assert "Ana: partial ✕ disagrees Ana's note" in words(ben.send_form(pages[0], grade="wrong"))
    assert "Ana and Ben 1 0%" in words(ben.get(QUEUE.replace("queue", "agreement")))


def test_a_label_changed_after_the_verdict_counts_and_is_pointed_out(demo_home, store, person):
    ana = person("Ana")
    for grade in "wrong", "correct", "correct":
        ana.send_form(f"{QUEUE}&item=1", grade=grade)
    labels = labels_in_store(find_run(store, "demo-after"))
    assert [mark.grade for mark in labels.marks] == [2]
    assert labels.warnings[0].startswith("1 label changed after")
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


def make_case(ana, trace_id, **fields):
    item = f"?traces=picked&item={trace_id}"
    pages = [ana.send_form("/review/pick", trace=trace_id)]
    pages += [ana.send_form(f"/review/queue{item}", grade="unsupported", note=MARKUP)]
    pages += [form := ana.get(f"/review/case{item}")]
    hits = re.findall(r'name="relevant" value="(\w+)"', form.text)
    fields = {"question": MARKUP, "relevant": [hits[i] for i in (0, 1, 2, 4)], **fields}
    assert "The golden case is saved" in words(ana.send_form(f"/review/case{item}", **fields))
    return [*pages, ana.get("/review/cases")]


def test_a_reviewed_trace_becomes_a_case_that_reads_back_from_every_format(traced, person):
    ana = person("Ana")
    pages = make_case(
        ana, traced(), expected_answer="-2%;\r\nor so", must_include="2%\r\n@a; b", other_docs="x"
    )
    assert all(MARKUP in words(page) and "<img" not in page.text for page in pages)
    for format in FORMATS:
        data = ana.get(f"/review/cases/download?format={format}").content
        Path(f"cases.{format}").write_bytes(data)
        (case,) = read_cases(f"cases.{format}").cases
        assert (case.question, case.reviewed, case.should_escalate) == (MARKUP, True, False)
        assert (case.expected_answer, case.must_include) == (("-2%;\nor so",), ("2%", "@a; b"))
        assert [d.ids for d in case.relevant_docs] == [
            ("policies:7",),
            (MARKUP,),
            ("0042",),
            ("x",),
        ]
        assert case.relevant_passages == ("Paid on Friday.",)
    assert f",'{MARKUP}," in Path("cases.csv").read_text()
    cells = (cell for row in openpyxl.load_workbook("cases.xlsx").active for cell in row)
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_format_that_would_change_a_case_is_refused(traced, person):
    make_case(ana := person("Ana"), traced(), question="Ring \x07 twice?")
    assert "Choose json" in ana.get("/review/cases/download?format=xlsx").text
    assert ana.get("/review/cases/download?format=json").json()[0]["question"] == "Ring \x07 twice?"


def test_a_case_made_twice_is_its_newest_and_is_removed_whole(store, traced, person):
    make_case(person("Ana"), traced(), must_include="old")
    make_case(ben := person("Ben"), traced(), must_include="new")
    (kept,) = kept_cases(store)
    assert kept.case.must_include == ("new",)
    assert "No cases yet" in words(ben.send_form("/review/cases/remove", case=kept.key))


def test_a_trials_case_keeps_the_labels_that_the_form_does_not_show(store, person):
    @wl.retriever
    def search(query):
        return [wl.Document("a", "A."), wl.Document("b", "B.")]

    needs = [{"ids": ["a", "a2"], "grade": 2}, "lost", {"ids": ["junk"], "grade": 0}]
    given = {
        "id": "../?",
        "question": "Q?",
        "must_include": "A",
        "weight": 3,
        "relevant_docs": needs,
    }
    evaluate(wl.agent(lambda question: search(question)[0].text), [given])
    ana, item = person("Ana"), "?run=latest&item=1"
    ana.send_form(f"/review/queue{item}", grade="correct")
    ticked = re.findall(r'value="(\w+)"[^>]* checked', ana.get(f"/review/case{item}").text)
    ana.send_form(f"/review/case{item}", question="Q?", relevant=ticked)
    (kept,) = kept_cases(store)
    assert (kept.case.id, kept.case.weight) == ("../?", 3)
    assert kept.case.relevant_docs == (
        RelevantDoc(ids=("a", "a2"), grade=2),
        RelevantDoc(ids=("lost",)),
        RelevantDoc(ids=("junk",), grade=0),
    )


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
    page.keyboard.press("a")
    page.wait_for_url("**/agreement?*")
    assert_accessible(page)
    marks = labels_in_store(find_run(store, "latest")).marks
    assert [(m.grade, m.note) for m in marks] == [(0, "1 thing is just wrong"), (2, "")]


def test_a_trace_is_exported_as_a_case(traced, page, assert_accessible):
    page.goto(f"/traces/{traced()}")
    page.get_by_role("button", name="Review this trace").click()
    page.get_by_label("Your name").fill("Ana")
    for keys in ["Enter"], ["2", "Enter"], ["g"]:
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)
    assert_accessible(page)
    page.keyboard.press("1")
    page.get_by_label("Facts that it must include").fill("2%")
    page.keyboard.press("Control+Enter")
    page.get_by_role("link", name="Download the cases").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(download.value.suggested_filename)
    (case,) = read_cases("reviewed-cases.csv").cases
    assert (case.question, case.must_include) == (MARKUP, ("2%",))
    assert case.relevant_docs == (RelevantDoc(ids=("policies:7",)),)


def test_an_ungraded_answer_is_graded_on_the_page_and_settled_in_the_next_run(store, person):
    def run(answer="About a week.", marks="Gives the time"):
        cases = [{"id": "a", "question": "How long?", "full_marks": marks}]
        return evaluate(lambda question: answer, cases, trials=2)

    ana, queue = person("Ana"), f"/review/queue?run={run().id}&only=ungraded"
    assert "About a week." in words(ana.get(queue))
    assert "You said: correct" in words(ana.send_form(f"{queue}&item=1", grade="correct"))
    assert ana.get(f"{queue}&item=2").status_code == 404
    assert "Agreement" in words(ana.get(queue))
    assert [(t.bucket, t.reason) for t in run().trials()] == [
        ("correct", "right, and no check failed")
    ] * 2
    assert run("About a year.").summary.graded_by_people == 0
    assert run(marks="Gives the days").summary.graded_by_people == 0
    ana.send_form(f"{queue}&item=1", grade="?")
    assert run().summary.graded_by_people == 0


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
