import json
import threading
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from endpoint_server import CASE, FEES, Vendor, configure, ran, target, trials_of
from judge_server import JudgeServer, Response, fails
from making import resume, score_again
from whichlayer_collector._store import Store
from whichlayer_evaluators import Case, InputError
from whichlayer_evaluators._agents.endpoints import Template, client
from whichlayer_evaluators._evaluation.sources import find_unfinished
from whichlayer_evaluators._settings import EndpointSettings, NoMatch, at_path, load_settings

KEY = "sk-7f3a/91+c0de"
RIGHT = {"answer": "The fee is $15.", "results": [FEES]}
KEYED = 'answer = "answer"\nheaders = { X-Api-Key = "{{env.VENDOR_KEY}}" }'
BOTH = 'answer = "answer"\ndocuments = "results"'
SEARCH = 'documents = "results"'
LABELLED = CASE | {"relevant_docs": FEES["url"]}
THREE = [CASE | {"id": f"q{n}", "question": f"What is fee {n}?"} for n in range(3)]
NOW = {"Retry-After": "0"}


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("VENDOR_KEY", KEY)


@given(st.text(min_size=1).filter(str.strip))
@example('{{env.VENDOR_KEY}} {{case}} "}, \\1 &k=1#\r\nX: y')
@example("..")
def test_any_question_arrives_as_the_text_it_was(question):
    settings = EndpointSettings(
        url="http://127.0.0.1/ask/{{question}}?a={{question}}",
        params={"b": "{{question}}"},
        headers={"X-Q": "<{{question}}>", "X-Key": "{{env.VENDOR_KEY}}"},
        body={"whole": "{{question}}", "in": ["Q: {{question}}"]},
        answer="a",
    )
    case = Case(id="c", question=question)
    asked = case.question
    request = Template("v", settings, {}).request(case, asked, [], "talk-1")
    address = urlsplit(request.url)
    assert json.loads(request.body) == {"whole": asked, "in": [f"Q: {asked}"]}
    assert parse_qs(address.query) == {"a": [asked], "b": [asked]}
    assert [unquote(part) for part in address.path.split("/")] == ["", "ask", asked]
    header = request.headers["x-q"]
    assert header.isascii() and header.isprintable() and unquote(header) == f"<{asked}>"


@given(st.lists(st.integers(0, 3) | st.text("ab.[ -é", min_size=1), max_size=5), st.integers())
def test_a_path_finds_what_was_put_there_and_nothing_beyond(steps, leaf):
    value = leaf
    for step in reversed(steps):
        value = {step: value} if isinstance(step, str) else [None] * step + [value]
    path = "$" + "".join(f'["{s}"]' if isinstance(s, str) else f"[{s}]" for s in steps)
    assert at_path(value, path) == leaf
    with pytest.raises(NoMatch):
        at_path(value, f"{path}.more")


def test_a_star_gathers_from_the_items_that_match():
    reply = {"out": [{"type": "search"}, {"parts": [{"t": "a"}, {"t": "b"}]}]}
    assert at_path(reply, "out[*].parts[*].t") == ["a", "b"]
    with pytest.raises(NoMatch):
        at_path(reply, "out[*].text")


def test_a_reply_is_scored_and_recorded_and_outlives_scoring_again():
    reply = Response(RIGHT | {"cited": [{"url": FEES["url"]}]}, headers={"X-API-Version": "7"})
    lines = BOTH + '\ncitations = "cited"\nbody = { q = "{{question}}", k = "{{k}}", on = true }'
    with (
        Vendor(reply) as vendor,
        ran(target(vendor.url, lines), [LABELLED], values={"k": 5}) as run,
    ):
        (trial,) = run.trials()
        (again,) = score_again(run, None, load_settings(), name=None).trials()
    assert vendor.received[0].body == {"q": CASE["question"], "k": 5, "on": True}
    assert trial.bucket == "correct"
    assert [trial.checks[n].status for n in ("recall", "faithfulness", "citations")] == ["pass"] * 3
    exchange = trial.exchange
    assert (exchange.status, exchange.api_version, exchange.result_count) == (200, "7", 1)
    assert (exchange.results[0].title, exchange.results[0].date) == ("Fees", "2024-03-01")
    assert again == trial


@pytest.mark.parametrize(
    ("lines", "reply", "said"),
    [
        ('documents = "hits"', RIGHT, "'hits' matches nothing in the reply"),
        ('answer = "answer.text"', RIGHT, "no 'text' in text"),
        (SEARCH + '\nfields = { text = "x" }', RIGHT, "fields.text = 'x' matches nothing"),
        (SEARCH, {"results": None}, "null, not to a list"),
        (SEARCH, {"results": [{"x": 1}]}, "result 1 has no id, url or text"),
        (SEARCH, "<html>", "not JSON"),
        (SEARCH, fails(400, "Bad query."), "HTTP 400: Bad query."),
    ],
)
def test_a_reply_that_cannot_be_read_is_an_error_not_an_empty_result(lines, reply, said):
    with Vendor(reply) as vendor:
        (trial,) = trials_of(target(vendor.url, lines), [LABELLED])
    assert (trial.bucket, trial.checks["recall"].status) == ("ungraded", "error")
    assert said in trial.reason


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (KEYED.replace("VENDOR_KEY", "UNSET_KEY"), "environment variable UNSET_KEY"),
        ('answer = "a"\nparams = { u = "{{user}}" }', "needs 'user'"),
        (f'answer = "a"\nheaders = {{ Authorization = "{KEY}" }}', "cannot hold a secret"),
        ('answer = "a"\nbody = { q = "{question}" }', "put {{question}}"),
        ("answer = false", "targets.v.answer: it should be a path, or true"),
        ('anwser = "a"', "Did you mean 'answer'"),
        ('answer = "a[x"', "targets.v.answer: it should be a path"),
        ('answer = "a"\n[synthesis]\nmodel = "m"\ntemperature = 1', "not a setting"),
    ],
)
def test_what_is_sure_to_fail_is_refused_before_any_call(lines, said):
    with Vendor(RIGHT) as vendor, pytest.raises(InputError) as refusal:
        trials_of(target(vendor.url, lines))
    assert said in str(refusal.value) and KEY not in str(refusal.value)
    assert not vendor.received


def test_a_secret_that_the_vendor_repeats_is_not_stored():
    script = {"answer": f"Key {KEY}"}, lambda sent: fails(500, f"{sent.path} {sent.headers}")
    lines = KEYED + '\nparams = { k = "{{env.VENDOR_KEY}}" }\nretries = 0'
    with Vendor(*script) as vendor:
        first, second = trials_of(target(vendor.url, lines), THREE[:2])
    assert vendor.received[0].headers["x-api-key"] == KEY
    assert first.answer == "Key <env.VENDOR_KEY>" and "k=<env.VENDOR_KEY>" in second.error
    files = [file for file in Path(".whichlayer").rglob("*") if file.is_file()]
    assert files and not any(b"sk-7f3a" in file.read_bytes() for file in files)


def test_a_redirect_is_not_followed():
    with Vendor(RIGHT) as other, Vendor(Response("", 307, {"Location": other.url})) as vendor:
        (trial,) = trials_of(target(vendor.url, KEYED))
    assert not other.received
    assert trial.bucket == "ungraded" and "redirect" in trial.reason


def test_a_401_stops_the_run_and_it_resumes_with_a_new_key(monkeypatch):
    with Vendor(RIGHT, fails(401, f"Bad key {KEY}"), RIGHT) as vendor:
        with pytest.raises(InputError, match=r"Check VENDOR_KEY. 1 of 3 .* --resume") as stop:
            trials_of(target(vendor.url, KEYED), THREE)
        assert len(vendor.received) == 2 and KEY not in str(stop.value)
        monkeypatch.setenv("VENDOR_KEY", "another-key")
        with Store.open() as store:
            buckets = [trial.bucket for trial in resume(find_unfinished(store, None)).trials()]
    assert buckets == ["correct"] * 3
    assert [sent.headers["x-api-key"] for sent in vendor.received[2:]] == ["another-key"] * 2


@pytest.mark.parametrize(
    ("status", "bucket", "recall"), [(429, "ungraded", "error"), (503, "crashed", "fail")]
)
def test_lasting_throttling_is_our_error_and_an_outage_is_theirs(status, bucket, recall):
    with Vendor(fails(status, headers=NOW)) as vendor:
        (trial,) = trials_of(
            target(vendor.url, BOTH + "\nretries = 2\nresend_turns = true"), [LABELLED]
        )
    assert (trial.bucket, trial.checks["recall"].status) == (bucket, recall)
    assert (trial.exchange.status, len(vendor.received)) == (status, 3)


BROKEN = Response('{"ans', headers={"Content-Length": 99})


@pytest.mark.parametrize(
    ("failure", "lines", "bucket"),
    [
        (fails(500, headers=NOW), "", "crashed"),
        (fails(503, headers=NOW), "", "crashed"),
        (BROKEN, "", "crashed"),
        (fails(429, headers=NOW), "", "correct"),
        (fails(408, headers=NOW), "", "correct"),
        (fails(503, headers=NOW), "resend_turns = true", "correct"),
    ],
)
def test_a_single_question_is_sent_again_only_if_it_was_turned_away(failure, lines, bucket):
    with Vendor(failure, RIGHT) as vendor:
        (trial,) = trials_of(target(vendor.url, f"{BOTH}\n{lines}"))
    assert (trial.bucket, len(vendor.received)) == (bucket, 1 if bucket == "crashed" else 2)
    assert bucket == "correct" or "resend_turns = true" in trial.error


def test_a_wait_of_over_two_minutes_ends_the_retries():
    with Vendor(fails(429, headers={"Retry-After": "121"})) as vendor:
        (trial,) = trials_of(target(vendor.url))
    assert len(vendor.received) == 1 and "a wait of 121 s" in trial.reason


class Clock(threading.Condition):
    """Stands in for time, which passes only while the client waits."""

    now = 0.0

    def monotonic(self):
        return self.now

    def wait(self, timeout=None):
        self.now += timeout


def test_requests_keep_to_the_rate_and_to_retry_after(monkeypatch):
    clock, arrivals = Clock(), []
    replies = [RIGHT, fails(429, headers={"Retry-After": "30"}), RIGHT, RIGHT]
    monkeypatch.setattr(client, "time", clock)
    monkeypatch.setattr(client, "threading", type("T", (), {"Condition": lambda: clock}))
    with Vendor(lambda _: arrivals.append(clock.now) or replies.pop(0)) as vendor:
        trials = trials_of(target(vendor.url, BOTH + "\nrequests_per_second = 0.5"), THREE)
    assert arrivals == [0, 2, 32, 34]
    assert [(t.bucket, t.seconds) for t in trials] == [("correct", 0)] * 3


def test_no_reply_in_time_is_a_crash():
    release = threading.Event()
    with Vendor(lambda _: release.wait(30)) as vendor:
        (trial,) = trials_of("timeout = 0.2\n" + target(vendor.url, SEARCH))
        release.set()
    assert (trial.bucket, trial.cause, trial.exchange.status) == ("crashed", "retrieval", None)


def test_a_search_is_scored_on_its_top_ten_and_neither_passes_nor_crashes():
    others = [{"url": f"https://shop.example/{n}", "snippet": "Hours."} for n in range(10)]
    script = [{"results": hits} for hits in ([*others[:9], FEES], [*others, FEES], [])]
    cases = [case | {"relevant_docs": FEES["url"]} for case in THREE]
    cases += [
        {"id": "none", "question": "Who wins?", "should_escalate": True},
        {"id": "not", "question": "Is it free?", "must_not_include": "free"},
    ]
    with Vendor(*script) as vendor:
        trials = trials_of(target(vendor.url, SEARCH), cases)
    assert [trial.checks["mrr"].score for trial in trials[:3]] == [0.1, 0, 0]
    assert [trial.exchange.result_count for trial in trials[:3]] == [10, 11, 0]
    assert [trial.bucket for trial in trials] == ["ungraded"] * 5
    assert trials[1].cause == "retrieval"


def test_synthesis_answers_from_the_results_with_one_prompt_at_temperature_0():
    script = {"answer": "The fee is $15 [1]."}, {"answer": "I don't have that information."}
    cases = [case | {"relevant_docs": FEES["url"]} for case in THREE]
    with (
        Vendor(RIGHT, {"results": []}, RIGHT) as vendor,
        JudgeServer(*script, fails(400)) as model,
    ):
        synthesis = f'[synthesis]\nmodel = "m"\nbase_url = "{model.url}"'
        found, lost, broken = trials_of(target(vendor.url, SEARCH) + synthesis, cases)
    first, second, _ = model.requests
    assert first["temperature"] == 0 and first["messages"][0] == second["messages"][0]
    assert FEES["snippet"] in first["messages"][1]["content"]
    assert (found.bucket, found.checks["citations"].status) == ("correct", "pass")
    assert (lost.bucket, lost.cause) == ("missed", "retrieval")
    assert (broken.bucket, broken.checks["recall"].status) == ("ungraded", "pass")
    assert broken.checks["correctness"].status == "error"


def test_spans_that_never_come_cannot_pass_a_rule_on_the_route():
    with Vendor(RIGHT) as vendor:
        settings = target(vendor.url, BOTH + "\nwait_for_spans = 0.1")
        (trial,) = trials_of(settings, [CASE | {"forbidden_tools": "refund"}])
    assert trial.bucket == "ungraded" and "no span reached this store" in trial.reason


def test_a_python_target_stands_beside_an_endpoint():
    configure('[targets]\nown = "agent.py:ask"\n' + target("http://127.0.0.1/ask"))
    settings = load_settings()
    assert settings.endpoint("own") is None and settings.endpoint("v").answer == "answer"
