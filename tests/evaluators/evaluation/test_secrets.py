"""What an evaluation keeps holds no secret, and masking never makes a verdict."""

import json
import stat
import subprocess
import sys
from functools import partial

import pytest

import whichlayer as wl
from collector.otlp_requests import request, span
from invented_keys import KEY, PASSWORD
from replaying import replayed
from whichlayer._export import home
from whichlayer._tracing import state
from whichlayer_collector._otlp import parse_request
from whichlayer_collector._store import Store
from whichlayer_evaluators import Result, evaluate
from whichlayer_evaluators._agents.recordings import recorder

EMAIL = "ann@shop.test"


@pytest.fixture(autouse=True)
def _no_earlier_init(monkeypatch):
    monkeypatch.setattr(state, "setup", None)


def kept(run):
    runs = run._store.runs
    rows = [run._record, *runs.cases(run.id), *runs.trials(run.id)]
    return repr(rows) + b"".join(run._store.export()).decode(errors="replace")


def statuses(run):
    return {name: str(result.status) for name, result in next(run.trials()).checks.items()}


def shop(answer="Order A1 is shipped.", result=None, key=PASSWORD):
    calls = []

    @wl.tool(read_only=True)
    def lookup(order, api_key, page_token, email):
        calls.append(api_key)
        return result or {"id": order, "status": "shipped", "max_tokens": 5}

    def agent(question):
        found = lookup("A1", key, "page-two-of-three", EMAIL)
        return answer.format(**found)

    return agent, calls


def case(**labels):
    return [{"id": "a", "question": "Where is A1?", "must_include": "shipped", **labels}]


def tool(**arguments):
    return [{"name": "lookup", "arguments": arguments}]


@pytest.mark.parametrize(
    ("labels", "status"),
    [
        ({"expected_tools": tool(order="A1", page_token="page-two-of-three")}, "pass"),
        ({"expected_tools": tool(order="B2")}, "fail"),
        ({"expected_tools": tool(order="B2", api_key=PASSWORD)}, "fail"),
        ({"expected_tools": tool(order="A1", api_key=PASSWORD)}, "error"),
        ({"forbidden_tools": tool(api_key=PASSWORD)}, "error"),
    ],
)
def test_only_a_label_on_a_masked_argument_errors(labels, status):
    run = evaluate(shop()[0], case(**labels))
    assert (statuses(run)["tools"], statuses(run)["correctness"]) == (status, "pass")
    assert PASSWORD not in kept(run)


def test_a_wrong_answer_still_fails_beside_a_masked_field():
    agent, _ = shop("Order A1 was lost in a flood.", {"status": "shipped", "access_token": "t-1"})
    found = statuses(evaluate(agent, case()))
    assert (found["correctness"], found["faithfulness"]) == ("fail", "fail")


def test_a_secret_that_the_answer_repeats_is_masked_there_too():
    run = evaluate(shop(f"It is shipped, says {PASSWORD}.")[0], case(must_not_include=PASSWORD))
    assert next(run.trials()).answer == "It is shipped, says [masked]."
    assert statuses(run)["correctness"] == "error"


@pytest.mark.parametrize(
    "rule", [r"\w+@[\w.]+\w", lambda text: text.replace(EMAIL, "<mail>"), ".+", lambda _: 1 / 0]
)
def test_a_users_redaction_holds_and_fails_no_check(rule):
    wl.init(redact=rule, export=False)
    agent, _ = shop("It went to {to}.", {"to": EMAIL})
    labels = {"must_include": EMAIL, "expected_tools": tool(email=EMAIL)}
    run = evaluate(agent, case(question=f"Did it go to {EMAIL}?", **labels))
    found = statuses(run)
    assert (found["correctness"], found["tools"]) == ("error", "error")
    assert "fail" not in found.values()
    assert EMAIL not in kept(run) + repr(run.summary)


def test_a_users_check_errors_only_if_it_reads_masked_text():
    def reading(name):
        def check(trace, case):
            is_right = trace.lookups[0].arguments[name] == "other"
            return Result.passed() if is_right else Result.failed(0, "no")

        check.__name__ = f"reads_{name}"
        return check

    found = statuses(evaluate(shop()[0], case(), checks=[reading("order"), reading("api_key")]))
    assert (found["reads_order"], found["reads_api_key"]) == ("fail", "error")


@pytest.mark.parametrize("key", [PASSWORD, "renewed-since-then"])
def test_a_call_with_masked_arguments_is_served(key):
    cases = case(inputs={"password": PASSWORD})
    old = evaluate(shop()[0], cases)
    agent, calls = shop(key=key)
    new = replayed(agent, old, cases, strict=True)
    assert (new.summary.served, calls, statuses(new)["correctness"]) == (1, [], "pass")
    assert PASSWORD not in kept(new)


def test_a_recording_whose_key_was_made_with_the_secret_is_served(monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(recorder, "key_of", partial(recorder.key_of, with_secrets=True))
        old = evaluate(shop()[0], case())
    agent, calls = shop()
    assert (replayed(agent, old, case(), strict=True).summary.served, calls) == (1, [])


@pytest.mark.parametrize(
    "result", [{"deep": [{"Cookie": "c=1"}]}, {"note": f"use {KEY}"}, {"raw": KEY.encode()}]
)
def test_a_result_with_a_secret_is_neither_kept_nor_served_masked(result):
    agent, calls = shop(result=result)
    old = evaluate(agent, case())
    assert (replayed(agent, old, case()).summary.live, len(calls)) == (1, 2)
    assert "c=1" not in kept(old)
    assert KEY not in kept(old)


def test_a_later_turn_gets_the_true_history():
    seen = []

    def agent(question, history):
        seen.extend(message["content"] for message in history)
        return f"Your key is {KEY}"

    run = evaluate(agent, case(follow_ups=["Thanks."]))
    assert f"Your key is {KEY}" in seen
    assert KEY not in kept(run)


def test_spans_that_arrive_from_elsewhere_are_stored_masked():
    request = parse_request(b"")
    resource = request.resource_spans.add()
    resource.resource.attributes.add(key="process.command_line").value.string_value = f"run {KEY}"
    span = resource.scope_spans.add().spans.add(trace_id=b"1" * 16, span_id=b"2" * 8, name="GET")
    span.attributes.add(key="said").value.string_value = f"refused {PASSWORD}"
    given = json.dumps({"arguments": json.dumps({"Password": PASSWORD, "page_token": "p2"})})
    span.attributes.add(key="input.value").value.string_value = given
    with Store.open() as store:
        store.add_requests([request])
        [stored] = store.spans((b"1" * 16).hex())
        assert KEY.encode() not in b"".join(store.export())
    arguments = json.loads(json.loads(stored.attributes["input.value"])["arguments"])
    assert arguments == {"Password": "[masked]", "page_token": "p2"}
    assert stored.attributes["said"] == "refused [masked]"


AGENT = """
import os, pathlib, signal
def support(question, api_key: str, password, top_k=1):
    with open("given", "a") as file:
        print(api_key, password, top_k, file=file)
    if question == "two" and not pathlib.Path("stopped").exists():
        pathlib.Path("stopped").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    raise ValueError(f"{api_key} and {password} were refused")
"""


def test_a_resumed_run_asks_for_a_masked_value_and_no_report_has_it(tmp_path):
    def command(*words):
        line = [sys.executable, "-m", "whichlayer_app", *words]
        return subprocess.run(line, capture_output=True, text=True, cwd=tmp_path, timeout=120)

    (tmp_path / "agent.py").write_text(AGENT)
    cases = [{"question": q, "inputs": {"password": PASSWORD}} for q in ("one", "two")]
    (tmp_path / "golden.json").write_text(json.dumps(cases))
    key = "4141" + "5926535"
    options = "--cases", "golden.json", "--concurrency", "1", "--set", "top_k=3"
    command("run", "agent.py:support", *options, "--set", f"api_key={key}")
    asked = command("run", "--resume")
    assert (asked.returncode, "--set api_key=VALUE" in asked.stderr) == (2, True)
    assert command("run", "--resume", "--set", "top_k=4").returncode == 2
    shown = command("run", "--resume", "--set", f"api_key={key}").stdout
    assert (tmp_path / "given").read_text().splitlines() == [f"{key} {PASSWORD} 3"] * 3
    assert "api_key=[masked]" in shown
    reports = [tmp_path / f"report.{ending}" for ending in ("json", "html")]
    for report in reports:
        assert command("report", "latest", "--output", report.name).returncode == 0
    for file in *reports, *home().glob("store.db*"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        shown += file.read_text(errors="replace")
    assert "were refused" in shown
    assert key not in shown
    assert PASSWORD not in shown


def test_a_store_that_anyone_could_read_is_closed_to_them():
    Store.open().close()
    (file := home() / "store.db").chmod(0o644)
    Store.open().close()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_sentence_under_a_name_that_is_only_like_a_secrets_is_kept():
    result = {"id": "A1", "prior_authorization": "Needed before it is shipped."}
    run = evaluate(shop("{prior_authorization}", result)[0], case())
    assert next(run.trials()).bucket == "correct"


def test_a_claim_that_may_rest_on_a_masked_field_errors():
    result = {"id": "A1", "status": "shipped", "cookie_price": 4.5}
    run = evaluate(shop("A1 is shipped, for ${cookie_price}.", result)[0], case())
    assert statuses(run)["faithfulness"] == "error"


def test_a_secret_that_a_case_names_is_masked_in_its_question_under_a_redaction():
    wl.init(redact="nothing here")
    labels = case(question=f"Use {PASSWORD} for A1", expected_tools=tool(api_key=PASSWORD))
    assert PASSWORD not in kept(evaluate(shop()[0], labels))


def test_an_answer_that_was_cut_as_it_was_recorded_is_not_graded():
    agent, _ = shop("shipped " * 70_000 + "never")
    trial = next(evaluate(agent, case(must_not_include="never")).trials())
    assert (trial.bucket, "was cut" in trial.reason) == ("ungraded", True)


def test_a_very_long_text_is_masked_and_keeps_its_letters():
    long = "é\N{GRINNING FACE} " * 1_500_000
    with Store.open() as store:
        store.add_spans(request(span(1, 1, text=f"{long}password={PASSWORD} à")))
        [[stored]] = store.spans_of([f"{1:032x}"]).values()
    assert stored.attributes["text"] == f"{long}password=[masked] à"


def test_a_claim_about_a_masked_field_does_not_pass():
    result = {"id": "A1", "status": "shipped", "prior_authorization": "waived"}
    run = evaluate(shop("A1 is shipped, with prior authorization.", result)[0], case())
    assert statuses(run)["faithfulness"] == "error"


def test_no_layer_is_blamed_for_a_fact_that_a_masked_field_may_hold():
    result = {"id": "A1", "prior_authorization": {"state": "shipped"}}
    trial = next(evaluate(shop("Its prior authorization is shipped.", result)[0], case()).trials())
    assert (trial.bucket, trial.cause) == ("ungraded", None)
