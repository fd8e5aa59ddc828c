"""Each provider's errors, in the shape and with the key words that it sends."""

import pytest

from judge_server import JudgeServer, Response, fails, says
from whichlayer_evaluators import InputError
from whichlayer_evaluators._model import by_judge
from whichlayer_evaluators._scoring.judges import Judge, JudgeError
from whichlayer_evaluators._scoring.judges.client import metered, retry_after
from whichlayer_evaluators._scoring.judges.client.limits import CallLimits

YES = {"reasoning": "So it reads.", "answer": True}
KEY = "0123456789abcdef"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(CallLimits, "pause", lambda self, seconds: asked.append(seconds))
    return asked


def gemini(code, status, message, *details):
    error = {"code": code, "message": message, "status": status, "details": list(details)}
    return Response([{"error": error}], code)


def over_quota(period):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    message = "You exceeded your current quota, please check your plan and billing details."
    details = {"violations": [quota]}, {"retryDelay": "41s"}
    return gemini(429, "RESOURCE_EXHAUSTED", message, *details)


def vllm(message):
    return Response({"object": "error", "message": message, "code": 400}, 400)


def ask(server, question="Is it right?", **own):
    return Judge("m", base_url=server.url, api_key=KEY, **own).ask(question, bool)


def rooms(server):
    return [request["max_tokens"] for request in server.requests]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (
            gemini(400, "INVALID_ARGUMENT", "API key expired.", {"reason": "API_KEY_INVALID"}),
            r"refused access \(HTTP 400: API key expired. \(.*Check its api_key",
        ),
        (gemini(400, "INVALID_ARGUMENT", "API key expired. Please renew it."), "refused access"),
        (gemini(400, "INVALID_ARGUMENT", "Please pass a valid API key"), "refused access"),
        (gemini(400, "FAILED_PRECONDITION", "User location is not supported."), "cannot be used"),
        (over_quota("Day"), "no quota left"),
        (fails(400, "Your credit balance is too low."), "no quota left"),
        (fails(400, "You have reached your specified API usage limits."), "no quota left"),
        (fails(400, "Model o1 is enabled only for api versions 2024-12-01 and later"), "be used"),
        (fails(404, 'model "m" not found, try pulling it first'), "try pulling it"),
        (Response({"error": "model requires more system memory (9 GiB)"}, 500), "cannot be used"),
    ],
)
def test_what_no_retry_can_mend_stops_at_the_first_call(reply, said):
    with JudgeServer(reply) as server, pytest.raises(InputError, match=said):
        ask(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (
            fails(400, "The response was filtered.", code="content_filter", param="prompt"),
            "refused",
        ),
        (Response({"choices": [{"finish_reason": "content_filter: RECITATION"}]}), "refused"),
        (fails(400, "prompt is too long: 210000 tokens > 200000 maximum"), "too_long"),
        (
            gemini(400, "INVALID_ARGUMENT", "The input token count (9) exceeds the most."),
            "too_long",
        ),
        (fails(400, f"Bad input: {'x' * 400} my credit balance"), "rejected"),
    ],
)
def test_an_error_about_one_question_is_named_and_not_retried(reply, cause):
    with JudgeServer(reply) as server, pytest.raises(JudgeError) as caught:
        ask(server)
    assert (caught.value.cause, len(server.requests)) == (cause, 1)


def test_geminis_wait_is_read_from_the_body_and_anthropics_overload_is_retried(waits):
    with JudgeServer(over_quota("Minute"), fails(529, "Overloaded"), YES) as server:
        assert ask(server) is True
    assert waits[0] == 41 and len(waits) == 2


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ('Please retry in 11.5s. "retryDelay": "11s"', 11.5),
        ("Please retry after 20 seconds.", 20),
        ("Please try again in 250ms.", 0.25),
        ("Please try again in 1m2.5s.", 62.5),
        ("Please try again in 5 minutes, or later.", None),
    ],
)
def test_a_wait_in_the_body_counts_where_no_header_gives_one(body, seconds):
    assert retry_after({}, body) == seconds
    assert retry_after({"retry-after": "3"}, body) == 3


def test_a_reasoning_model_that_ran_out_of_room_gets_more():
    ran_out = fails(400, "Could not finish because max_tokens or model output limit was reached.")
    with JudgeServer(ran_out, YES, ran_out) as server:
        assert ask(server) is True
        with pytest.raises(JudgeError, match=r"truncated: .* Raise max_tokens"):
            ask(server, "Another?")
    assert rooms(server) == [2048, 8192] * 2


@pytest.mark.parametrize(
    ("wording", "granted"),
    [
        ("However, you requested 5000 tokens (3000 in the messages, {} in the completion).", 1096),
        ("'max_tokens' is too large: {}, and your request has 3000 input tokens.", 1096),
        (
            "You requested {} output tokens and your prompt contains at least 2049 input tokens.",
            1024,
        ),
    ],
)
def test_vllm_is_asked_again_for_the_room_that_the_prompt_leaves(wording, granted):
    def small(request):
        room = request["max_tokens"]
        said = f"This model's maximum context length is 4096 tokens. {wording.format(room)}"
        return YES if room <= 1096 else vllm(said)

    with JudgeServer(small) as server:
        assert ask(server) is True
    assert rooms(server) == [2048, granted]


def test_a_prompt_that_leaves_no_room_is_too_long():
    def full(request):
        return vllm(f"Maximum context length is 4096. You requested {request['max_tokens']} more.")

    with JudgeServer(full) as server, pytest.raises(JudgeError, match="too_long"):
        ask(server)
    assert rooms(server) == [2048, 1024, 512, 256]


def test_a_models_own_limit_is_remembered_and_a_reply_cut_at_it_is_not_paid_for_twice():
    too_much = fails(400, "max_tokens: 8000 > 4096, which is the maximum allowed")
    with JudgeServer(too_much, YES, says("{", finish="length")) as server, metered() as used:
        judge = Judge("m", base_url=server.url, max_tokens=8000)
        assert judge.ask("First?", bool) is True
        with pytest.raises(JudgeError, match="cut off at 4,000 tokens"):
            judge.ask("Second?", bool)
    assert rooms(server) == [8000, 4000, 4000]
    assert by_judge(used)[0].adjustments == ("lower max_tokens",)


@pytest.mark.parametrize(("key", "as_api_key"), [(KEY, KEY), ("eyJ0.an.entra-token", None)])
def test_azures_target_uri_works_as_it_is_copied(key, as_api_key):
    path = "/openai/deployments/judge/chat/completions?api-version=2024-06-01"
    too_old = fails(400, "response_format value as json_schema is enabled only for api versions")
    with JudgeServer(too_old, YES) as server:
        judge = Judge("judge", base_url=server.url.removesuffix("/v1") + path, api_key=key)
        assert judge.ask("Is it right?", bool) is True
    assert server.paths == [path] * 2
    assert server.headers[0].get("api-key") == as_api_key
    assert server.requests[1]["response_format"] == {"type": "json_object"}
