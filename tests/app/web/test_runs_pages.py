import html
import json
import re
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import whichlayer as wl
from judge_server import JudgeServer
from judging import graded
from making import run_agent
from whichlayer_app._reports.html.render import trial_url
from whichlayer_app._reports.html.trial_view import marked
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._runs import find_run
from whichlayer_evaluators._runs.totals import stages_of
from whichlayer_evaluators._settings import Settings

MARKUP = '</title><b id="x">../a?b=1&c#d</b>'


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def matching(client, address):
    return int(re.search(r'id="matching">(\d+)', client.get(address).text)[1])


def listed(page):
    rows = page.partition('id="cases"')[2]
    return re.findall(r'<th scope="row"><a href="[^"]*case=([^&"]*)', rows)


def test_an_empty_store_says_how_to_make_a_run(client):
    assert "No runs yet" in client.get("/").text


def test_the_list_shows_each_runs_figures_and_offers_the_newest_two_to_compare(
    demo_home, client, store
):
    page = client.get("/").text
    for name, role in ("demo-before", "base"), ("demo-after", "new"):
        run = find_run(store, name)
        passed = sum(trial.passed for trial in run.trials())
        assert f'aria-label="{name}: {passed / 64:.0%} (' in page
        assert re.search(f'name="{role}" value="{run.id}"[^>]* checked', page)
    assert page.count('class="join"') == 2


def test_runs_of_different_golden_sets_are_not_joined_by_a_line(client):
    for question in "One?", "Two?":
        evaluate(lambda question: "yes", [{"question": question, "must_include": "yes"}])
    page = client.get("/").text
    assert (page.count('class="band"'), page.count('class="join"')) == (4, 0)


def test_a_run_of_one_scenario_stands_apart_in_the_trend_and_is_labelled(client, store):
    golden = read_cases([{"question": s, "must_include": "yes", "scenario": s} for s in "ab"])
    for name, scenarios in ("first", ()), ("part", ("b",)), ("last", ()):
        given = {"name": name, "target": "agent", "scenarios": scenarios}
        run_agent(lambda question: "yes", golden, Settings(), store, **given)
    page = client.get("/").text
    xs = re.findall(r'<circle class="(\w+)" cx="([\d.]+)', page.partition('class="trend"')[2])[:3]
    assert [kind for kind, _ in xs] == ["accent", "part", "accent"]
    assert (
        re.findall(r'"join" x1="([\d.]+)%"[^>]* x2="([\d.]+)', page) == [(xs[0][1], xs[2][1])] * 2
    )
    assert "part, only b: 100%" in page
    assert re.search(f'name="base" value="{find_run(store, "first").id}"[^>]* checked', page)


def test_a_run_with_answers_that_people_could_grade_links_to_their_queue(client):
    cases = [{"id": "a", "question": "Fee?", "full_marks": "Gives the fee"}]
    page = client.get(f"/runs/{evaluate(lambda question: 'It is $5.', cases).id}").text
    address = re.search(r'href="([^"]*)">Grade 1 ungraded', page)[1]
    assert address.endswith("only=ungraded")
    assert client.get(html.unescape(address)).status_code == 200


def test_runs_come_twenty_to_a_page_and_an_unfinished_one_has_no_pass_rate(client, store):
    made = evaluate(lambda question: "yes", [{"question": "A?", "must_include": "yes"}], name="old")
    for number in range(20):
        store.runs.create(f"new-{number}", store.runs.find(made.id).settings, [])
    first, second = (client.get("/", params={"page": n}).text for n in (1, 2))
    assert words(first).count("stopped 0 of 1") == 20
    assert "%" not in words(first).replace("95% interval", "")
    assert ">old<" in second
    assert "stopped 0 of 1 trial saved" in words(client.get("/runs/new-3").text)


def test_every_count_on_a_run_links_to_that_many_trials(demo_home, client):
    page = client.get("/runs/demo-after").text
    counts = dict(re.findall(r'href="([^"]*)#cases">\u2212?(\d+)<', page))
    kinds = {name for address in counts for name in re.findall(r"[?;](\w+)=", address)}
    assert kinds == {"cause", "pattern", "lacks", "bucket", "outcome", "scenario", "check"}
    for address, count in counts.items():
        assert matching(client, html.unescape(address)) == int(count), address


def test_filters_combine_and_text_is_found_in_any_case(demo_home, client, store):
    expected = [
        trial.case
        for trial in find_run(store, "demo-after").trials()
        if trial.bucket == "missed" and trial.cause == "rewrite" and "payout" in trial.question
    ]
    query = {"bucket": "missed", "cause": "rewrite", "text": "PAYOUT"}
    assert expected
    assert listed(client.get("/runs/demo-after", params=query).text) == expected


def test_pages_of_cases_hold_every_trial_once(demo_home, client, store):
    pages = [listed(client.get(f"/runs/demo-after?page={n}").text) for n in (1, 2, 3)]
    cases = [trial.case for trial in find_run(store, "demo-after").trials()]
    assert pages == [cases[:25], cases[25:50], cases[50:]]
    assert listed(client.get("/runs/demo-after?page=99").text) == cases[50:]


def test_each_layer_loses_the_trials_blamed_on_it(demo_home, store):
    run = find_run(store, "demo-after")
    blamed = Counter(trial.cause for trial in run.trials())
    stages = stages_of(run.summary)
    assert [a - b for a, b in pairwise([64, *(stage.left for stage in stages)])] == [
        blamed[stage.cause] for stage in stages
    ]
    assert stages[-1].left == blamed[None]


def test_what_was_not_measured_or_graded_does_not_look_like_a_pass(client):
    run = evaluate(lambda question: "It is blue.", [{"id": "a", "question": "Colour?"}])
    said = words(client.get(f"/runs/{run.id}").text)
    assert "1 trial of 1 could not be graded" in said
    assert "retrieval not measured" in said
    assert "Nothing to fix" not in said
    assert "Outcome Ungraded" in words(client.get(trial_url(run, "a")).text)


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/?page=-1", 200),
        (f"/?page={'9' * 30}", 200),
        ("/runs/latest?page=%C2%B2&bucket=%00&check=x&text=%25_%5C", 200),
        (f"/runs/latest?text={'a+' * 2000}", 400),
        ("/runs/none", 404),
        ("/runs/latest/trial", 400),
        ("/runs/latest/trial?case=none", 404),
        (f"/runs/latest/trial?case=q16&trial={'9' * 30}", 404),
        ("/runs/latest/trial?case=q16&trial=x", 400),
        ("/runs/latest/report?format=pdf", 400),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_address_gets_a_page(demo_home, client, address, status):
    reply = client.get(address)
    assert (reply.status_code, "<main" in reply.text) == (status, True)


def test_markup_stays_text_on_every_page_and_in_the_file(client):
    def agent(question):
        @wl.retriever(source=MARKUP)
        def search(query):
            return [{"id": MARKUP, "text": MARKUP}]

        search(question)
        return f"The fee is $9 {MARKUP}."

    case = dict.fromkeys(("id", "question", "scenario"), MARKUP)
    run = evaluate(agent, [{**case, "must_include": "$5"}], name=MARKUP, trials=2)
    own = f"/runs/{run.id}"
    for address in "/", own, trial_url(run, MARKUP, 1), f"{own}/report":
        page = client.get(address).text
        assert "<b " not in page
        assert MARKUP in html.unescape(page)
    assert len(listed(client.get(own, params={"scenario": MARKUP, "text": MARKUP}).text)) == 2
    named = client.get(f"{own}/report?format=csv").headers["content-disposition"]
    assert re.fullmatch(r'attachment; filename="[\w-]+\.csv"', named)


def test_every_download_that_a_run_offers_is_a_file(demo_home, client):
    addresses = re.findall(r'href="([^"]*format=(\w+))"', client.get("/runs/demo-after").text)
    files = {format: client.get(address) for address, format in addresses}
    assert files.keys() == {"html", "csv", "md", "json", "junit", "text"}
    assert all("attachment" in file.headers["content-disposition"] for file in files.values())
    assert len(json.loads(files["json"].text)["trials"]) == 64


def test_a_needed_document_is_shown_however_far_down_it_ranks(client):
    def agent(question):
        @wl.retriever(source="docs")
        def search(query):
            return [{"id": f"d{rank}", "text": "The fee is $5."} for rank in range(1, 61)]

        search(question)
        return "The fee is $5. Refunds take 9 days."

    case = {"id": "a", "question": "Fee?", "relevant_docs": ["d57", "gone"], "must_include": "$5"}
    run = evaluate(agent, [case], trials=2)
    said = words(client.get(trial_url(run, "a", 0)).text)
    assert "57 d57 ✓ needed" in said
    assert "Missing: gone was needed" in said
    assert "✓ supported The fee is $5." in said
    assert "✕ unsupported Refunds take 9 days" in said
    assert "Other trials of this case Trial Bucket Cause Answer Trial 1" in said


def test_a_trial_shows_its_judges_reasoning(client, tmp_path):
    with JudgeServer(lambda request: graded("A", "All <i>there</i>.")) as server:
        judge = f'[[judges]]\nmodel = "judge-a"\nbase_url = "{server.url}"\n'
        (tmp_path / "whichlayer.toml").write_text(judge)
        case = {"id": "a", "question": "Fee?", "full_marks": "Gives the fee"}
        run = evaluate(lambda question: "The fee is $5.", [case])
    said = words(client.get(trial_url(run, "a")).text)
    assert "judge-a grade A score 1.00 All <i>there</i>." in said


def test_a_confirmed_run_shows_what_the_fix_is_worth(client):
    @wl.rewriter
    def rewrite(question):
        return question.replace("M-4821", "")

    @wl.retriever(source="docs")
    def search(query):
        return [{"id": "terms", "text": "M-4821 pays $5."}] if "M-4821" in query else []

    def agent(question):
        hits = search(rewrite(question))
        return hits[0]["text"] if hits else "I don't know."

    case = {"id": "a", "question": "Fee of M-4821?", "relevant_docs": "terms", "must_include": "$5"}
    run = evaluate(agent, [case], confirm=True)
    assert "alone cures 1 of 1 failure" in client.get(f"/runs/{run.id}").text
    assert "✓ confirmed by replay" in words(client.get(trial_url(run, "a")).text)


@given(st.text("ab M-12.é<"), st.lists(st.text("ab M-12.é<", max_size=5), max_size=4))
def test_marking_terms_loses_no_text(text, terms):
    assert "".join(piece for piece, _ in marked(text, terms)) == text


def test_three_clicks_lead_from_the_runs_to_the_dropped_merchant_id(
    demo_home, page, assert_accessible
):
    page.goto("/")
    assert_accessible(page)
    page.get_by_role("link", name="demo-after", exact=True).click()
    page.wait_for_url("**/runs/*")
    assert_accessible(page)
    page.get_by_role("link", name="Rewrite", exact=True).click()
    page.wait_for_url("**cause=rewrite*")
    page.get_by_role("link", name="What card fee does M-4821 pay?").click()
    page.wait_for_url("**/trial?*")
    assert page.locator(".lead mark").all_inner_texts() == ["M-4821"]
    assert page.locator(".dropped del").all_inner_texts() == ["M-4821"]
    evidence = page.locator(".sentences blockquote")
    assert not evidence.is_visible()
    page.locator(".sentences summary").click()
    assert evidence.is_visible()
    assert_accessible(page)
