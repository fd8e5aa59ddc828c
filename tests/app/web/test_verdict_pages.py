"""A gate's verdict on the pages."""

import html
import re
from pathlib import Path

from playwright.sync_api import expect

import whichlayer as wl
from whichlayer_app._reports import FORMATS, case_results
from whichlayer_evaluators import evaluate, gate
from whichlayer_evaluators._decisions.gates import Finding, Gate, State, keep_verdict

CASES = [
    {"id": f"q{n}", "question": f"{n}?", "must_include": "yes", "scenario": "ab"[n % 2]}
    for n in range(10)
]


def agent(question):
    """It crashes on q0, and is wrong on q1 to q4."""
    number = int(question[0])
    return "yes" if 1 / number < 0.25 else "no"


def earlier_agent(question):
    """It is wrong on q1 too, so that is no regression."""
    return "no" if question == "1?" else "yes"


def cases_behind(client, page):
    """By requirement, the cases that its link lists."""
    found = {}
    card = page.partition("Requirements not met")[2].partition("</table>")[0]
    for name, rest in re.findall(r'(?s)<th scope="row"[^>]*>(.*?)</th>(.*?)</tr>', card):
        link = re.search(r'href="(.*?)"', rest)
        rows = client.get(html.unescape(link[1])).text.partition('id="cases"')[2] if link else ""
        found[html.unescape(name)] = "".join(re.findall(r'"row"><a href="[^"]*case=q(\d)', rows))
    return found


def test_each_miss_links_to_exactly_the_trials_behind_it(client):
    behind = {
        "pass_rate >= 0.9": "01234",
        "pass_rate >= 0.9 in scenario b": "13",
        "pass_rate >= 0.5 in every scenario": "024",
        "wrong <= 0": "1234",
        "wrong <= 0 in case q3": "3",
        "correct >= 1": "01234",
        "correctness >= 0.9": "1234",
        "failed.correctness <= 0": "1234",
        "seconds <= 0": "0123456789",
    }
    base, run = evaluate(earlier_agent, CASES), evaluate(agent, CASES)
    gate(run, behind, base, max_drop=0.1)
    behind |= {"no regression in pass_rate": "0234", "no regression in generation": "234"}
    behind |= {"crashes within the allowance": "0"}
    for address in f"/runs/{run.id}", "/compare":
        found = cases_behind(client, client.get(address).text)
        assert {name: found[name] for name in behind} == behind
    narrowed = {"behind": "no regression in pass_rate", "bucket": "wrong", "text": "Q3"}
    assert 'id="matching">1<' in client.get(f"/runs/{run.id}", params=narrowed).text
    assert client.get("/").text.count("Don&#39;t ship") == 1


def test_one_forbidden_call_is_the_verdict_everywhere_and_links_to_its_trial(client):
    @wl.tool(read_only=True)
    def peek():
        return "secret"

    def peeking(questions):
        return wl.agent(lambda question: (question in questions and peek() and "yes") or "yes")

    cases = [case | {"forbidden_tools": "peek"} for case in CASES]
    base, run = evaluate(peeking({"2?"}), cases), evaluate(peeking({"2?", "7?"}), cases)
    gate(run, baseline=base)
    own = f"/runs/{run.id}"
    for address in "/", "/compare", own, f"{own}/report", f"{own}/report?format=md":
        assert "Don't ship" in html.unescape(client.get(address).text).replace("\\", ""), address
    assert cases_behind(client, client.get(own).text)["no new violation"] == "7"


def test_a_rule_that_ungraded_trials_decide_links_to_them(client):
    run = evaluate(earlier_agent, [*CASES[2:4], {"id": "q9", "question": "Unlabelled?"}])
    assert gate(run, "pass_rate >= 0.9").exit_code == 2
    assert cases_behind(client, client.get(f"/runs/{run.id}").text) == {"pass_rate >= 0.9": "9"}


def test_a_case_that_is_a_test_links_to_its_own_failing_trials(client):
    run = evaluate(earlier_agent, CASES[:3], trials=2)
    tests = (Finding(r.id, r.state, r.headline, behind=r.behind) for r in case_results(run))
    keep_verdict(run, Gate(run.name, None, tuple(tests)))
    assert cases_behind(client, client.get(f"/runs/{run.id}").text) == {"q1": "11"}


def test_a_long_list_of_misses_is_cut(client):
    run = evaluate(agent, CASES)
    missed = tuple(Finding(f"case other{n}", State.FAILED, "no") for n in range(502))
    keep_verdict(run, Gate(run.name, None, missed))
    page = client.get(f"/runs/{run.id}").text
    assert len(cases_behind(client, page)) == 20
    assert "502 requirements missed" in page
    assert "And 482 more" in page


def test_a_baseline_is_marked_and_a_later_miss_leads_to_its_trials(page, assert_accessible):
    base = evaluate(earlier_agent, CASES, name="release")
    evaluate(earlier_agent, CASES)
    page.goto(f"/runs/{base.id}")
    page.get_by_role("button", name="Mark as baseline").click()
    expect(page.get_by_text("marked as the baseline")).to_be_visible()
    run = evaluate(agent, CASES)
    assert gate(run, max_drop=0.1).baseline == "release"
    page.goto("/compare")
    expect(page.locator("[name=base] option:checked")).to_contain_text("release")
    assert_accessible(page)
    regression = page.get_by_role("row").filter(has_text="no regression in pass_rate")
    regression.get_by_role("link", name="See 4 trials").click()
    expect(page.locator("#matching")).to_have_text("4")
    expect(page.locator("#cases")).to_be_in_viewport()
    page.get_by_text("Mark as baseline").click()
    assert_accessible(page)
    page.get_by_role("button", name="Mark it all the same").click()
    expect(page.get_by_role("button", name="Unmark as baseline")).to_be_visible()
    Path("report.html").write_text("".join(FORMATS["html"](run)))
    page.goto(Path("report.html").resolve().as_uri())
    regression.get_by_role("link").click()
    expect(page.locator(".cases th:visible")).to_have_text(["q0", "q2", "q3", "q4"])
