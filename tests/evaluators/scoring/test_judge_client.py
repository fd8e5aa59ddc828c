import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from judge_server import JudgeServer, Response, fails, says
from whichlayer_evaluators import InputError
from whichlayer_evaluators._model import by_judge
from whichlayer_evaluators._scoring.judges.client import (
    JudgeError,
    JudgeStopped,
    metered,
    open_judges,
)
from whichlayer_evaluators._scoring.judges.client.limits import CallLimits
from whichlayer_evaluators._scoring.judges.client.metering import cost_of
from whichlayer_evaluators._scoring.judges.client.replies import read_reply
from whichlayer_evaluators._settings import Settings, load_settings


class Grade(BaseModel):
    reasoning: str
    grade: Literal["A", "C"]


class Grades(BaseModel):
    grades: list[Grade]


GOOD = {"reasoning": "It agrees.", "grade": "A"}
TEXT = json.dumps(GOOD)
KEY = "sk-test-0123456789"
# A dollar for each token of a reply, and nothing for the prompt.
PRICES = {"m": {"input": 0, "output": 1_000_000}}


def judge_at(url, *, judging=None, prices=None, **own):
    judges = [{"model": "m", "base_url": url, **own}]
    return open_judges(Settings(judges=judges, judging=judging or {}, prices=prices or {}))[0]


def ask(judge, user="Is it right?", **options):
    return judge.ask("Grade it.", user, Grade, **options).model_dump()


def failure(judge, **options):
    with pytest.raises(JudgeError) as caught:
        ask(judge, **options)
    return caught.value


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(CallLimits, "pause", lambda self, seconds: asked.append(seconds))
    return asked


def test_chatter_gets_one_repair_and_is_then_an_error_that_keeps_the_reply():
    with JudgeServer("Sure, happy to help") as server:
        error = failure(judge_at(server.url))
    assert (error.cause, error.raw) == ("unparseable", "Sure, happy to help")
    assert [len(request["messages"]) for request in server.requests] == [2, 4]


def test_a_repaired_reply_counts_and_both_calls_are_paid_for():
    with JudgeServer("Sure", GOOD) as server, metered() as used:
        assert ask(judge_at(server.url, prices=PRICES)) == GOOD
    (total,) = by_judge(used)
    assert (total.calls, total.input_tokens, total.output_tokens, total.cost) == (2, 200, 40, 40)


def test_a_cut_reply_gets_more_room_and_then_names_the_setting():
    cut = says('{"claims":[{"te', finish="length")
    with JudgeServer(cut, GOOD, cut) as server:
        judge = judge_at(server.url, max_tokens=50)
        assert ask(judge) == GOOD
        error = failure(judge, user="Another")
    assert [request["max_tokens"] for request in server.requests] == [50, 200, 50, 200]
    assert error.cause == "truncated" and "max_tokens" in str(error)


@pytest.mark.parametrize(
    "wrapping", ["%s", "```json\n%s\n```", '<think>{"grade": "C"}</think>%s', "Here {it} is: %s."]
)
@given(reasoning=st.text())
def test_json_is_found_in_a_fence_after_thinking_and_in_prose(wrapping, reasoning):
    sent = {"reasoning": reasoning, "grade": "A"}
    assert read_reply(wrapping % json.dumps(sent), Grade, None).model_dump() == sent


@given(st.text(alphabet='{}[]":,\\ 1aN<think>/'))
def test_no_text_breaks_the_reader(text):
    with pytest.raises(JudgeError):
        read_reply(text, Grade, None)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({}, "invalid"),
        ({"reasoning": "", "grade": "great"}, "invalid"),
        (says(None, refusal="I cannot help."), "refused"),
        (says(TEXT, finish="content_filter"), "refused"),
        (says(None), "unparseable"),
        (f"<think>perhaps {TEXT}", "unparseable"),
        (f'It says {TEXT}, but {{"reasoning": "", "grade": "C"}}', "unparseable"),
        ('{"reasoning": "", "grade": "C", "grade": "A"}', "unparseable"),
        (f'{{"quoted": {TEXT}, "grade": ', "unparseable"),
        (Response({"error": {"message": "upstream failed"}}), "server"),
        (Response("<html>Sign in</html>"), "server"),
        (fails(400, "This model's maximum context length is 9; lower max_tokens"), "too_long"),
        (fails(400, "No."), "rejected"),
    ],
)
def test_a_reply_with_no_clear_verdict_is_an_error_and_is_not_cached(reply, cause):
    with JudgeServer(reply) as server:
        judge = judge_at(server.url, retries=0)
        assert failure(judge).cause == cause
        server.script = [GOOD]
        before = len(server.requests)
        assert ask(judge) == GOOD
        assert len(server.requests) == before + 1


def test_a_reply_that_the_caller_rejects_is_repaired_with_the_callers_words():
    def only_c(reply):
        if reply.grade != "C":
            raise ValueError("nothing came for c2")

    with JudgeServer(GOOD) as server:
        assert failure(judge_at(server.url), validate=only_c).cause == "invalid"
    assert "nothing came for c2" in server.requests[1]["messages"][-1]["content"]


def test_a_server_that_dropped_most_of_the_prompt_gives_an_error():
    with JudgeServer(says(GOOD, tokens=(4096, 20))) as server:
        assert ask(judge_at(server.url), user="word " * 4000) == GOOD
        assert failure(judge_at(server.url), user="word " * 20_000).cause == "too_long"


def test_throttling_is_waited_out_for_as_long_as_the_server_says(waits):
    slow_down = fails(429, headers={"Retry-After": 1})
    with JudgeServer(slow_down, slow_down, GOOD) as server, metered() as used:
        assert ask(judge_at(server.url)) == GOOD
    assert waits == [1, 1] and by_judge(used)[0].calls == 1


def test_retries_back_off_and_end(waits):
    with JudgeServer(fails(503)) as server:
        assert failure(judge_at(server.url, retries=3)).cause == "server"
    assert len(server.requests) == 4 and waits[0] < waits[1] < waits[2]


def test_a_call_that_hangs_times_out():
    release = threading.Event()
    with JudgeServer(lambda _: release.wait(30) and GOOD) as server:
        assert failure(judge_at(server.url, timeout=0.05, retries=0)).cause == "timeout"
        release.set()


def test_waiting_for_a_place_does_not_count_as_a_timeout():
    with JudgeServer(GOOD) as server, ThreadPoolExecutor() as threads:
        judge = judge_at(server.url, judging={"concurrency": 1}, timeout=2, retries=0)
        with judge.limits.call(0):
            queued = threads.submit(ask, judge)
            with pytest.raises(TimeoutError):
                queued.result(2.2)
        assert queued.result() == GOOD


@pytest.mark.parametrize(
    "reply", [fails(401, f"Bad key {KEY}"), fails(429, code="insufficient_quota"), fails(404)]
)
def test_a_bad_key_no_quota_or_no_such_model_stops_every_call(reply, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    with JudgeServer(reply) as server:
        judge = judge_at(server.url, api_key_env="JUDGE_KEY")
        for user in "ab":
            with pytest.raises(JudgeStopped) as caught:
                ask(judge, user)
    assert [each["authorization"] for each in server.headers] == [f"Bearer {KEY}"]
    assert KEY not in str(caught.value)


def test_refused_parameters_are_changed_once_remembered_and_recorded():
    def picky(request):
        for name in request.keys() & {"temperature", "max_tokens", "response_format"}:
            return fails(400, "Unsupported parameter.", param=name, code="unsupported_parameter")
        return GOOD

    with JudgeServer(picky) as server, metered() as used:
        judge = judge_at(server.url, model="house-judge")
        assert ask(judge, "a") == ask(judge, "b") == GOOD
    assert len(server.requests) == 4 + 2
    assert server.requests[-1].keys() == {"model", "messages", "max_completion_tokens"}
    assert {"no temperature", "max_completion_tokens"} < set(by_judge(used)[0].adjustments)


def test_the_schema_is_flat_strict_and_in_the_prompt():
    with JudgeServer({"grades": []}) as server:
        judge_at(server.url).ask("Grade.", "Half a pair: \ud83d", Grades)
    (request,) = server.requests
    schema = request["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["grades"]["items"]["additionalProperties"] is False
    assert "$" not in json.dumps(schema)
    assert json.dumps(schema) in request["messages"][0]["content"]


@pytest.mark.parametrize("key", ["", KEY])
def test_a_server_of_ones_own_needs_no_key_and_is_not_sent_openais(key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with JudgeServer(GOOD) as server:
        assert ask(judge_at(server.url)) == GOOD
    assert "authorization" not in server.headers[0]


def test_a_missing_key_is_named_before_any_call():
    with pytest.raises(InputError, match="JUDGE_KEY is not set"):
        judge_at("http://127.0.0.1:1/v1", api_key_env="JUDGE_KEY")


def test_the_cache_tells_models_endpoints_settings_and_repeats_apart():
    script = [GOOD | {"reasoning": str(number)} for number in range(9)]
    with JudgeServer(*script) as server, JudgeServer(GOOD) as other:

        def everything():
            replies = [ask(judge_at(server.url), repeat=repeat) for repeat in range(3)]
            replies.append(ask(judge_at(server.url, model="judge-b")))
            replies.append(ask(judge_at(server.url, temperature=1)))
            return [*replies, ask(judge_at(other.url))]

        assert everything() == everything() == [*script[:5], GOOD]
    assert (len(server.requests), len(other.requests)) == (5, 1)


def test_a_damaged_cache_entry_is_asked_again():
    with JudgeServer(GOOD) as server:
        ask(judge_at(server.url))
        (entry,) = Path(".whichlayer").rglob("*.json")
        entry.write_bytes(entry.read_bytes()[:9])
        assert ask(judge_at(server.url)) == ask(judge_at(server.url)) == GOOD
    assert len(server.requests) == 2


def test_threads_with_one_question_pay_once():
    with JudgeServer(GOOD) as server, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, [judge_at(server.url)] * 8)) == [GOOD] * 8
    assert len(server.requests) == 1


def test_processes_that_share_a_cache_never_read_half_an_entry():
    script = """
import sys, pathlib
from whichlayer_evaluators._scoring.judges.client.cache import Cache, CachedReply
assert "openai" not in sys.modules
cache = Cache(pathlib.Path("home"))
for _ in range(300):
    cache.put("abcd", CachedReply(text=sys.argv[1] * 100_000))
    assert cache.get("abcd").text in ("a" * 100_000, "b" * 100_000)
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, letter]) for letter in "ab"]
    assert [writer.wait(120) for writer in writers] == [0, 0]


def test_calls_at_once_cannot_pass_the_cap():
    with JudgeServer(GOOD) as server, ThreadPoolExecutor(8) as threads:
        judge = judge_at(server.url, judging={"max_cost": 70}, prices=PRICES, max_tokens=20)
        asked = [threads.submit(ask, judge, str(number)) for number in range(8)]
        assert sum(isinstance(each.exception(), JudgeStopped) for each in asked) == 5
    assert len(server.requests) == 3


def test_an_unknown_price_or_count_is_not_zero():
    with JudgeServer(GOOD, says(GOOD, tokens=None)) as server, metered() as used:
        with pytest.raises(InputError, match=r"price of 'gpt-4o' .* is unknown"):
            judge_at(server.url, model="gpt-4o", judging={"max_cost": 1})
        ask(judge_at(server.url, model="gpt-4o"))
        judge = judge_at(server.url, judging={"max_cost": 30}, prices=PRICES, max_tokens=20)
        ask(judge, "a")
        with pytest.raises(JudgeStopped, match="cap of \\$30"):
            ask(judge, "b")
    assert [usage.cost for usage in used] == [None, None]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (f'model = "m"\napi_key = "{KEY}"', "api_key_env"),
        (f'model = "m"\napi_key_env = "{KEY}"', "should name an environment variable"),
        (f'model = "m"\nbase_url = "http://me:{KEY}@127.0.0.1/v1"', "cannot hold a login"),
        ('model = "m"\nbase_url = "localhost:8080"', "an address such as"),
        ("weight = 2", r"judges\[1\].model is missing"),
        ('model = "m"\n[[judges]]\nmodel = "m"', "two judges are called 'm'"),
    ],
)
def test_bad_settings_are_explained_without_repeating_a_key(lines, said):
    Path("whichlayer.toml").write_text(f"[[judges]]\n{lines}")
    with pytest.raises(InputError, match=said) as caught:
        load_settings()
    assert KEY not in str(caught.value)


def test_llama_cpp_obeys_a_nested_schema_and_counts_tokens(llama_url):
    class Letter(BaseModel):
        grade: Literal["A", "C"]

    class Nested(BaseModel):
        first: Letter

    judge = judge_at(llama_url, model="smol", max_tokens=64)
    with metered() as used:
        assert judge.ask("Grade.", "1+1=2", Nested) == judge.ask("Grade.", "1+1=2", Nested)
    (total,) = by_judge(used)
    assert (total.calls, total.cached, total.cost, total.adjustments) == (1, 1, None, ())
    assert total.input_tokens > total.output_tokens > 0


def test_llama_cpps_limits_are_named(llama_url):
    assert failure(judge_at(llama_url, model="smol", max_tokens=1)).cause == "truncated"
    assert failure(judge_at(llama_url, model="smol"), user="word " * 6000).cause == "too_long"


def test_a_list_price_is_only_that_of_the_provider_at_the_address():
    assert cost_of("gpt-4o-mini", "https://api.openai.com/v1", {}, 10**6, 10**6) == 0.15 + 0.6
    assert cost_of("gpt-4o-mini", "http://127.0.0.1:8080/v1", {}, 10**6, 10**6) is None


def test_a_server_that_is_not_running_stops_the_run(waits):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        judge = judge_at(f"http://127.0.0.1:{reserved.getsockname()[1]}/v1", retries=1)
        with pytest.raises(JudgeStopped, match="cannot be reached"):
            ask(judge)
    assert len(waits) == 1
