import html
import re
from dataclasses import replace

import whichlayer as wl
from whichlayer_app._reports.wording.comparison import parts_by_cause
from whichlayer_evaluators import evaluate, gate
from whichlayer_evaluators._decisions import kept_comparison
from whichlayer_evaluators._runs import find_run
from whichlayer_evaluators._scoring.verifier import OfflineVerifier

MARKUP = "<img src=x onerror=alert(1)>"


def words(response):
    assert response.status_code == 200, response.text
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def run_of(answer, count=25, question=MARKUP):
    cases = [
        {"id": f"{MARKUP}{n}", "question": question, "must_include": "apples", "scenario": MARKUP}
        for n in range(count)
    ]

    @wl.retriever
    def search(query):
        return [wl.Document("a", "We sell apples and pears.")]

    return evaluate(wl.agent(lambda question: search(question) and answer), cases)


def test_the_two_newest_runs_are_compared_by_default(demo_home, client):
    shown = words(client.get("/compare"))
    parts = ["What differs", "demo-after is worse than demo-before", "Layer at fault", "Metrics"]
    places = [shown.index(part) for part in [*parts, "by scenario", "regressed cases"]]
    assert places == sorted(places)
    assert re.search("Outcome cost rewrite -", shown)


def test_regressed_cases_stand_side_by_side_a_page_at_a_time(client):
    base, new = run_of("We sell apples."), run_of("We sell pears.", count=26)
    response = client.get(f"/compare?base={base.id}&new={new.id}")
    assert "<img" not in response.text
    shown = words(response)
    assert "Not like for like Golden set" in shown
    assert "100 points down" in shown
    assert len(re.findall("Base ✓ .*?We sell apples.*?New ✕ .*?We sell pears", shown)) == 20
    swapped = words(client.get(f"/compare?base={new.id}&new={base.id}&show=improved&page=99"))
    assert len(re.findall("Base ✕ .*?We sell pears.*?New ✓ .*?We sell apples", swapped)) == 5


def test_too_few_runs_or_no_shared_case_is_explained(client):
    assert "Comparing takes two runs" in words(client.get("/compare"))
    run_of("Yes.", 1)
    assert "There is one so far" in words(client.get("/compare"))
    run_of("Yes.", 1, "Another question?")
    assert "have no case in common" in words(client.get("/compare"))
    for query in "base=nope", "show=x":
        assert 400 <= client.get(f"/compare?{query}").status_code < 500


def test_a_comparison_is_kept_until_a_run_is_totalled_again(demo_home, store):
    def compared():
        return kept_comparison(find_run(store, "demo-before"), find_run(store, "demo-after"))

    first = compared()
    assert compared() is first
    record = store.runs.find("demo-after")
    store.runs.finish(record.id, record.totals)
    assert compared() is not first


def test_a_regressed_case_leads_to_its_trial(demo_home, page, assert_accessible):
    page.goto("/compare")
    assert_accessible(page)
    page.get_by_role("link", name="See every step in demo-after").first.click()
    page.wait_for_url("**/trial?*")
    assert page.get_by_text("rewrite").first.is_visible()


def test_with_no_regression_the_improved_cases_are_shown(client):
    run_of("Pears.", 2)
    run_of("Apples.", 2)
    assert "2 improved cases" in words(client.get("/compare"))
    run_of("Apples.", 2)
    assert "No case regressed or improved" in words(client.get("/compare"))


def test_another_verifier_is_named_first_with_the_command_that_levels_it(client, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(OfflineVerifier, "version", "earlier")
        base = run_of("We sell apples.", count=2)
    new = run_of("We sell apples.", count=3)
    shown = words(client.get(f"/compare?base={base.id}&new={new.id}"))
    parts = ["verifier earlier", f"whichlayer score --run {base.id}", "Golden set", "Metrics"]
    places = [shown.index(part, shown.index("Not like")) for part in parts]
    assert places == sorted(places)


def test_runs_with_different_checks_have_one_grading_in_table_cards_and_links(client):
    @wl.retriever
    def search(query):
        return [wl.Document("other", "We sell pears.")]

    cases = [
        {"id": f"c{n}", "question": f"{n}?", "must_include": "apples", "relevant_docs": "a"}
        for n in range(3)
    ]
    evaluate(lambda question: "We sell apples.", cases)
    new = evaluate(wl.agent(lambda question: search(question) and "We sell pears."), cases)
    assert {trial.cause for trial in new.trials()} == {"retrieval"}
    page = client.get("/compare")
    assert words(page).count("New ✕ wrong unknown") == 3
    link = html.unescape(re.search(r'href="([^"]*cause=unknown[^"]*#cases)"', page.text)[1])
    listed = client.get(link)
    assert 'id="matching">3<' in listed.text
    assert words(listed).count("✕ wrong unknown") == 3


def test_three_equal_causes_sum_to_the_headline(demo_home, store):
    (pair,) = kept_comparison(find_run(store, "demo-before"), find_run(store, "demo-after")).pairs
    third = replace(pair.causes[0], pass_rate=-0.1 / 3)
    passes, _ = parts_by_cause(replace(pair, causes=(third,) * 3))
    assert sorted(passes) == ["-3.3", "-3.3", "-3.4"]


def test_long_names_are_told_apart_and_a_failed_run_is_not_picked_as_the_base(client):
    cases = [{"question": "Fee?", "must_include": "$5"}]
    first, second = (evaluate(lambda q: "$9", cases, name=f"{'long-' * 30}{n}") for n in (1, 2))
    gate(first, "pass_rate >= 1")
    page = client.get("/compare")
    assert "Every other run failed its gate" in words(page)
    assert f"long-1 · {first.id[:6]} · failed its gate" in page.text
    assert f"long-2 · {second.id[:6]} · " in page.text
    assert "never gated" in words(client.get(f"/compare?base={first.id}"))
