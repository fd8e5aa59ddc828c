import re

from playwright.sync_api import expect
from typer.testing import CliRunner

from whichlayer_app._cli.commands import app as command_line
from whichlayer_app._reports.html import report_file, single_file
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._runs import find_run


def test_failures_get_their_story_first_and_the_limit_is_told(monkeypatch):
    monkeypatch.setattr(single_file, "MOST_STORIES", 3)
    cases = [{"id": f"c{n}", "question": f"Say {n}", "must_include": "yes"} for n in range(6)]
    text = report_file(evaluate(lambda question: "no" if question[-1] > "3" else "yes", cases))
    assert re.findall(r"</span> (c\d)</h1>", text) == ["c4", "c5", "c0"]
    assert "the full story of 3 of them" in text
    assert text.count("<tr data-marks") == 6


def test_every_link_stays_in_the_file_and_leads_somewhere(demo_home, store):
    text = report_file(find_run(store, "demo-after"))
    targets = {link.partition("?")[0] for link in re.findall(r'(?:href|src|action)="(.*?)"', text)}
    assert targets <= {f"#{id}" for id in re.findall(r' id="(.*?)"', text)}
    turns = {target for target in targets if "turn" in target}
    assert turns and len(targets - turns) == 64 + len(["#main", "#cases"])


def test_the_file_works_from_disk(demo_home, store, page, assert_accessible, tmp_path, monkeypatch):
    # axe-core is slow to read a large file.
    monkeypatch.setattr(single_file, "MOST_STORIES", 3)
    done = CliRunner().invoke(command_line, ["report", "demo-after", "--output", "run.html"])
    assert done.exit_code == 0
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address := (tmp_path / "run.html").as_uri())
    assert_accessible(page)
    rows = page.locator(".cases tr:visible")
    page.get_by_role("link", name="Rewrite", exact=True).click()
    causes = [trial.cause for trial in find_run(store, "demo-after").trials()]
    expect(rows).to_have_count(causes.count("rewrite"))
    page.get_by_label("Text", exact=True).fill("Q16")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").first.click()
    expect(page.locator(".dropped del:visible")).to_have_text(["M-4821"])
    expect(rows).to_have_count(0)
    page.go_back()
    expect(rows).to_have_count(1)
    assert fetched == [address]
