import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from golden_project import start, words, write_project
from whichlayer_evaluators import InputError
from whichlayer_evaluators._settings import Settings, load_settings

JUDGE = '[[judges]]\nmodel = "judge-a"\n[gate]\nbaseline = "main"\n'


def ids(reply, kind="checkbox"):
    return re.findall(rf'type="{kind}" name="case" value="([^"]*)"', reply.text)


def test_with_no_settings_the_page_says_what_to_write(client):
    said = words(client.get("/golden"))
    assert "whichlayer.toml" in said
    assert 'cases = "golden.csv"' in said
    assert "Start the run" not in said


def test_the_settings_that_the_page_suggests_are_valid(client):
    sample = re.search(r'<pre class="sample">(.*?)</pre>', client.get("/golden").text, re.S)[1]
    Path("whichlayer.toml").write_text(sample)
    assert list(load_settings().adjustable) == ["model", "top_k"]


def test_the_demo_is_offered_only_where_there_are_no_settings(demo_home, client):
    assert "What is the standard card fee?" in words(client.get("/golden"))
    Path("whichlayer.toml").write_text("trials = 2")
    assert "No golden set yet" in words(client.get("/golden"))


def test_cases_are_paged_and_searched(client):
    write_project(cases=60)
    assert ids(client.get("/golden?page=3")) == [f"c{n}" for n in range(50, 60)]
    assert ids(client.get("/golden?q=QUESTION+c5&scenario=odd")) == [
        f"c{n}" for n in (5, 51, 53, 55, 57, 59)
    ]
    assert "No case matches" in words(client.get("/golden?q=zebra"))
    for odd in "-1", "x", "²", "9" * 5000, "99":
        assert client.get("/golden", params={"page": odd}).status_code == 200


def test_ticks_and_edits_last_from_page_to_page(client):
    write_project(cases=60, more=JUDGE)
    form = {"case": ["c1", "c30"], "go": "2", "name": "mine", "prompt:claims": "Be strict."}
    reply = client.post("/golden", data=form)
    assert ids(reply, "hidden") == ["c1"]
    assert 'aria-label="Tick c30" checked' in reply.text
    assert 'value="mine"' in reply.text
    assert ">Be strict.</textarea>" in reply.text


def test_findings_are_shown_and_markup_stays_text(client):
    write_project()
    Path("golden.csv").write_text(
        "id,question,must_include,must_not_include,scenario\n<i>a,<script>x</script>,<b>,<b>,<u>\n"
    )
    reply = client.get("/golden")
    assert "found 1 error" in words(reply)
    assert "<script>x</script>" in words(reply)
    assert not re.search("<script>x|<[ibu]>", reply.text)


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("golden.csv", "id,question,weight\na,Why?,heavy\n", "heavy"),
        ("whichlayer.toml", 'cases = "gone.csv"', "gone.csv: there is no such file"),
        ("whichlayer.toml", "cases = ", "not valid TOML"),
    ],
)
def test_a_file_that_breaks_shows_its_error_in_place_of_the_old_cases(client, file, text, said):
    write_project()
    assert ids(client.get("/golden"))
    Path(file).write_text(text)
    reply = client.get("/golden")
    assert said in words(reply)
    assert ids(reply) == []


def test_a_url_is_downloaded_on_reload_only_and_its_secrets_never_show(client):
    replies = [(200, "question,must_inclde\nFirst?,a\n"), (200, "question\nSecond?\n"), (403, "")]

    class Sheet(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = replies.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Sheet) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://me:hush1@127.0.0.1:{server.server_port}/d/hush2/set.csv?key=hush3"
        Path("whichlayer.toml").write_text(f'cases = "{url}"')
        seen = [client.get("/golden"), client.get("/golden")]
        seen += [client.post("/golden/reload", data={"q": ""}) for _ in range(2)]
        server.shutdown()
    for reply, said in zip(seen, ["First?", "First?", "Second?", "answered 403"], strict=True):
        assert said in words(reply)
        assert "hush" not in reply.text


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"target": "agent.py:echo"}, "no target 'agent.py:echo'"),
        ({"target": "http://127.0.0.1:1/"}, "no target 'http"),
        ({"target": "--allow-writes"}, "no target '--allow-writes'"),
        ({"judge": "judge:other-model"}, "no judge 'other-model'"),
        ({"judge": "--judge=x"}, "no judge '--judge=x'"),
        ({"scope": "scenario:--gate"}, "the scenario '--gate'"),
        ({"scope": "scenario:"}, "the scenario ''"),
        ({"scope": "other.csv"}, "Choose all cases"),
        ({"scope": "picked"}, "No case is ticked"),
        ({"scope": "picked", "case": ["c0", "--cases=x"]}, "no case '--cases=x'"),
        ({"set:path": "x"}, "do not let a page set 'path'"),
        ({"set:model": '"huge"'}, "The settings allow one of 'small'"),
        ({"set:model": "5"}, "cannot be '5'"),
        ({"set:top_k": "21"}, "a whole number from 1 to 20"),
        ({"set:top_k": "2.5"}, "a whole number from 1 to 20"),
        ({"set:top_k": "3 --allow-writes"}, "a whole number from 1 to 20"),
        ({"prompt:claims.file": "agent.py"}, "no prompt 'claims.file'"),
        ({"prompt:claims": "x" * 20_001}, "over 20,000 characters"),
        ({"prompt:claims": "Be kind.", "judge": "none"}, "no judge is chosen"),
        ({"name": "main"}, "'main' is kept for the gate's baseline"),
        ({"name": "latest"}, "always means the newest run"),
        ({"fingerprint": "0"}, "The golden set has changed"),
    ],
)
def test_what_the_settings_do_not_offer_is_refused(client, fields, said):
    write_project(more=JUDGE)
    reply = start(client, fields)
    assert reply.status_code == 400
    assert said in words(reply)
    assert "Started from this page" not in words(reply)


def test_cases_that_share_an_id_are_shown_and_not_run(client):
    write_project()
    Path("golden.csv").write_text("id,question\na,One?\na,Two?\n")
    reply = start(client, {})
    assert ids(reply) == ["a", "a"]
    assert "Several cases have the id 'a'" in words(reply)


def test_an_unknown_launch_is_not_found(client):
    assert client.get("/golden/runs/0").status_code == 404
    assert client.post("/golden/runs/0/stop", data={"a": ""}).status_code == 404


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("[]", "should be a list"),
        ('"small"', "should be a list"),
        ("{ min = 1, most = 2 }", "should be a list"),
        ("[[1]]", "each choice should be"),
        ("{ min = 1 }", "both min and max"),
        ("{ min = true, max = inf }", "both min and max"),
        ("{ min = 2, max = 1 }", "min is above max"),
    ],
)
def test_a_faulty_adjustable_value_is_explained(written, said):
    Path("whichlayer.toml").write_text(f"[adjustable]\nk = {written}")
    with pytest.raises(InputError, match=f"adjustable.k: .*{said}"):
        load_settings()


@given(st.text() | st.floats().map(str) | st.integers().map(str))
def test_a_range_lets_through_only_numbers_within_it(text):
    allowed = Settings(adjustable={"t": {"min": -1, "max": 1.5}}).adjustable["t"]
    try:
        value = allowed.value("t", text)
    except InputError:
        assert not re.fullmatch(r"-?0\.[0-9]+", text)
    else:
        assert -1 <= value == float(text) <= 1.5


def test_a_choice_that_is_gone_stays_chosen_and_is_said_to_be_gone(client):
    write_project()
    form = {"scope": "scenario:renamed", "target": "removed", "case": ["c1", "dropped"]}
    reply = client.post("/golden/reload", data=form)
    assert re.findall(r'value="([^"]*)" selected>No longer there', reply.text) == [
        "scenario:renamed",
        "removed",
    ]
    assert "no longer has 1 ticked case: dropped" in words(reply)


def test_the_form_outlasts_a_reload_that_fails_and_back_works_after_paging(page):
    write_project(cases=30)
    scope = page.get_by_label("Cases to run")
    page.goto("/golden")
    scope.select_option("scenario:odd")
    page.get_by_label("Tick c1", exact=True).check()
    page.get_by_label("Tick c1", exact=True).uncheck()
    page.get_by_label("Name (optional)").fill("mine")
    Path("golden.csv").rename("away.csv")
    page.get_by_role("button", name="Reload").click()
    expect(page.get_by_role("alert")).to_contain_text("no such file")
    Path("away.csv").rename("golden.csv")
    page.get_by_role("button", name="Reload").click()
    page.get_by_role("button", name="Next").click()
    page.get_by_role("link", name="Runs").click()
    page.go_back()
    expect(page.get_by_text("page 2 of 2")).to_be_visible()
    expect(scope).to_have_value("scenario:odd")
    expect(page.get_by_label("Name (optional)")).to_have_value("mine")
