import json
import threading
from itertools import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from endpoint_server import CASE, FEES, Vendor, target, trials_of
from scripted_server import Response
from whichlayer_evaluators._agents.endpoints import receiving
from whichlayer_evaluators._agents.endpoints.errors import StreamFailed, Unreadable
from whichlayer_evaluators._agents.endpoints.replies import ReplyBody, citations_in, documents_in
from whichlayer_evaluators._agents.endpoints.streams import events
from whichlayer_evaluators._settings import EndpointSettings

SSE = "text/event-stream"
PARTS = ["The fee", " is $", "15", "."]
WHOLE = "The fee is $15."
DONE = "data: [DONE]\n\n"


def sse(*sent):
    """Each item is the data of an event, or its name and data. Text is sent as it is."""
    lines = []
    for item in sent:
        name, data = item if isinstance(item, tuple) else (None, item)
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        lines += [f"event: {name}"] if name else []
        lines += [*(f"data: {line}" for line in text.split("\n")), ""]
    return "\n".join(lines) + "\n"


def typed(kind, **fields):
    return kind, {"type": kind, **fields}


def ndjson(*sent):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in sent)


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


# Each gives the stream of an answer in two halves: all but its end, and its end.


def openai_chat(parts):
    opening = {"choices": []}, chunk(role="assistant"), chunk(reasoning_content="Hm.")
    usage = {"choices": [], "usage": {"total_tokens": 9}}
    return sse(*opening, *(chunk(content=p) for p in parts)), sse(chunk("stop"), usage) + DONE


def openai_responses(parts):
    return sse(
        typed("response.created", response={"error": None}),
        typed("response.reasoning_summary_text.delta", delta="Hm."),
        typed("response.function_call_arguments.delta", delta="{}"),
        typed("response.mcp_call.failed"),
        typed("response.output_item.added", item={"type": "message"}),
        *(typed("response.output_text.delta", delta=part) for part in parts),
        typed("response.output_text.done", text="".join(parts)),
    ), sse(typed("response.completed", response={"error": None}))


def anthropic(parts):
    sent = [
        typed("message_start", message={"role": "assistant", "content": []}),
        typed("content_block_start", content_block={"type": "thinking"}),
        typed("content_block_delta", delta={"type": "thinking_delta", "thinking": "Hm."}),
        typed("ping"),
    ]
    for part in parts:
        sent += [
            typed("content_block_start", content_block={"type": "text", "text": ""}),
            typed("content_block_delta", delta={"type": "text_delta", "text": part}),
            typed("content_block_stop"),
        ]
    return sse(*sent), sse(typed("message_stop"))


def ollama_chat(parts):
    sent = ({"message": {"role": "assistant", "content": p}, "done": False} for p in parts)
    return ndjson(*sent), ndjson({"message": {"content": ""}, "done": True})


def ollama_generate(parts):
    sent = ({"response": part, "done": False} for part in parts)
    thought = {"response": "", "thinking": "Hm.", "done": False}
    return ndjson(thought, *sent), ndjson({"response": "", "done": True})


def vercel_ai(parts):
    return sse(
        {"type": "start-step"},
        {"type": "reasoning-delta", "delta": "Hm."},
        {"type": "tool-output-error", "errorText": "No such order."},
        {"type": "text-delta", "delta": "A false start"},
        {"type": "reset-step"},
        *({"type": "text-delta", "id": "t", "delta": part} for part in parts),
        {"type": "text-end"},
        {"type": "finish-step"},
    ), sse({"type": "finish"}) + DONE


def vercel_ai_4(parts):
    texts = "".join(f"0:{json.dumps(part, ensure_ascii=False)}\n" for part in parts)
    return f'f:{{"messageId":"m"}}\ng:"Hm."\n{texts}', 'd:{"finishReason":"stop"}\n'


def langserve(parts, wrap=json.dumps):
    sent = (("data", wrap(part)) for part in parts)
    return sse(("metadata", {"run_id": "r"}), *sent).replace("\n", "\r\n"), "event: end\r\n\r\n"


def langserve_messages(parts):
    return langserve(parts, lambda part: {"content": part, "type": "AIMessageChunk"})


FORMATS = [
    *(openai_chat, openai_responses, anthropic, ollama_chat, ollama_generate),
    *(vercel_ai, vercel_ai_4, langserve, langserve_messages),
]


def body_of(text, content_type="text/plain", **own):
    endpoint = EndpointSettings(url="http://127.0.0.1/?q={{question}}", **own)
    return ReplyBody(text, content_type, endpoint, lambda said: said.replace("secret-key", "<key>"))


def answer_of(text, content_type="text/plain", answer=True, **own):
    return body_of(text, content_type, answer=answer, **own).answer(answer, is_structured=False)


@pytest.mark.parametrize("stream", FORMATS)
@settings(max_examples=15)
@given(st.lists(st.text('a1 "{}\n\u2028é:', max_size=3), max_size=5))
def test_a_known_format_gives_the_text_however_it_was_split(stream, parts):
    assert answer_of("".join(stream(["So", *parts, "end"]))) == "".join(["So", *parts, "end"])


@pytest.mark.parametrize("stream", FORMATS)
def test_a_stream_without_its_last_event_was_cut_off(stream):
    most, _ = stream(PARTS)
    with pytest.raises(StreamFailed, match="cut off"):
        answer_of(most)
    assert answer_of(most, require_last_event=False) == WHOLE


@pytest.mark.parametrize(
    "text",
    [
        sse(*PARTS),
        sse(*PARTS) + DONE,
        sse(*PARTS).rstrip(),
        ": hello\n\n" + sse(("status", "Searching"), *(("token", p) for p in PARTS), ("end", "ok")),
        sse({"sources": ["fees"]}, *PARTS),
        sse(*({"delta": part} for part in PARTS), "ping"),
        sse(*({"text": part} for part in PARTS), {"text": WHOLE}),
        sse(*({"text": WHOLE[:end]} for end in (3, 7, 12, 15))),
        sse(
            {"type": "thinking", "content": "Hm."},
            *({"type": "token", "content": p} for p in PARTS),
        ),
        sse({"message": "Searching"}, *({"token": {"id": 1, "text": p}} for p in PARTS)),
        sse({"type": "tool_result", "error": "Not found"}, {"type": "final", "answer": WHOLE}),
        sse({"role": "user", "content": "Fee?"}, {"role": "assistant", "content": WHOLE}),
        sse(*({"choices": [{"delta": {"content": part}}]} for part in PARTS)),
        sse(*({"candidates": [{"content": {"parts": [{"text": part}]}}]} for part in PARTS)),
        sse(*({"event": "message", "answer": p} for p in PARTS), {"event": "message_end"}),
        ndjson(*({"chunk": part} for part in PARTS)),
        WHOLE,
    ],
)
def test_a_back_ends_own_stream_needs_no_path(text):
    assert answer_of(text, SSE) == answer_of(text) == WHOLE


def test_a_replacement_withdraws_the_answer_and_a_failed_tool_does_not():
    said = {"event": "message", "answer": WHOLE}
    for later in (
        [{"event": "message_replace", "answer": "Blocked."}],
        [{"answer": "Blocked.", "replace": True}],
        [{"type": "reset"}, said | {"answer": "Blocked."}],
    ):
        withdrawn = sse(said, *later)
        assert answer_of(withdrawn) == answer_of(withdrawn, answer="answer") == "Blocked."
    with pytest.raises(Unreadable):
        answer_of(sse(said, {"type": "retract"}))
    assert answer_of(sse({"tool": "search", "status": "error"}, said)) == WHOLE


def test_plain_tokens_stay_as_written_even_where_they_could_be_json():
    tokens = ['"Basic"', " is ", "1.50", " ", "[1]", "\n", "true"]
    assert answer_of(sse(*tokens)) == '"Basic" is 1.50 [1]\ntrue'
    assert answer_of(sse('{"', 'fee":', " 15}")) == '{"fee": 15}'
    assert answer_of("1.50") == "1.50"


def test_the_messages_around_a_tool_call_are_paragraphs():
    text = sse(
        chunk(content="One moment"), chunk("tool_calls"), chunk(content=WHOLE), chunk("stop")
    )
    assert answer_of(text) == f"One moment\n\n{WHOLE}"


def test_a_secret_or_a_character_that_is_split_between_events_is_whole_again():
    text = (
        'data: {"delta": "secret"}\n\ndata: {"delta": "-key \\ud83d"}\n\ndata: {"delta": "\\ude00"}'
    )
    assert answer_of(text) == answer_of(text, answer="delta") == "<key> 😀"


@pytest.mark.parametrize(
    "ending",
    [
        sse({"error": {"message": "Overloaded", "type": "server_error"}}) + DONE,
        sse(typed("error", error={"type": "overloaded_error", "message": "Overloaded"})),
        sse(typed("response.failed", response={"error": {"message": "Overloaded"}})),
        sse({"type": "error", "errorText": "Overloaded"}, {"type": "finish"}),
        sse(("error", {"status_code": 500, "message": "Overloaded"})),
        sse(("error", {"type": "rate_limit", "detail": "Overloaded"})),
        sse({"type": "RUN_ERROR", "message": "Overloaded"}),
        sse({"status": "error", "message": "Overloaded"}),
        sse({"type": "status", "status": "FAILED", "message": "Overloaded"}),
        sse({"type": "done", "data": {"status": "error"}, "message": "Overloaded"}),
        sse({"done": True, "success": False, "message": "Overloaded"}),
        sse(("error", "Overloaded")),
        sse("[ERROR] Overloaded"),
        sse("Error: Overloaded"),
    ],
)
def test_an_error_after_the_right_answer_is_a_failure_with_its_message(ending):
    with pytest.raises(StreamFailed, match=r"reported an error: [^{]*Overloaded"):
        answer_of(sse({"delta": WHOLE}) + ending)


@pytest.mark.parametrize(
    "text",
    [
        "",
        ": ping\n\n",
        sse({"delta": WHOLE}) + 'data: {"del',
        ndjson({"text": WHOLE}) + '{"te',
        ndjson({"response": WHOLE}, {"error": "out of memory"}),
        '0:"The fee"\n3:"Overloaded"\n',
    ],
)
def test_a_stream_that_is_empty_or_ends_badly_has_failed(text):
    with pytest.raises(StreamFailed):
        answer_of(text, SSE)


@given(st.lists(st.sampled_from([*'{}[]":\n0', "data: ", "event: ", '"text"', "error", "\n\n"])))
def test_no_body_breaks_the_reader(pieces):
    try:
        assert isinstance(answer_of("".join(pieces), SSE), str)
    except (Unreadable, StreamFailed) as error:
        assert str(error)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (sse({"piece": "a"}), "no text in a usual place. It has an object with 'piece'"),
        (sse(("token", {"text": "a"}), ("message", {"reply": "b"})), "'token.text' and 'reply'"),
        (json.dumps({"token": "abc", "reply": WHOLE}), "may be at 'token' and 'reply'"),
        (json.dumps({"data": [{"id": "fees", "text": WHOLE}]}), "no text in a usual place"),
        (json.dumps({"error": "No index", "message": "Failed"}), "holds an error: No index"),
    ],
)
def test_an_answer_in_no_clear_place_is_never_guessed(text, said):
    with pytest.raises(Unreadable, match=said):
        answer_of(text)


def test_paths_lead_into_events_and_may_start_with_a_kind():
    text = sse(
        ("sources", [FEES]),
        {"type": "status", "piece": "Searching"},
        *({"type": "token", "piece": part, "cited": ["a"], "v": 2} for part in PARTS),
        {"type": "source-url", "url": "b"},
    )
    assert answer_of(text, answer="piece") == answer_of(text, answer="token.piece") == WHOLE
    assert answer_of(text, answer="status.piece") == "Searching"
    body = body_of(text)
    assert [document.id for document in documents_in(body, "sources", {})] == [FEES["url"]]
    cited = [citations_in(body, path) for path in ("cited", "source-url.url")]
    assert [[citation.document_id for citation in each] for each in cited] == [["a"], ["b"]]
    assert body.version("v") == "2"
    with pytest.raises(Unreadable, match=r"'docs' matches nothing.* a list of 1 item as 'sources'"):
        documents_in(body, "docs", {})


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"message": {"role": "assistant", "content": WHOLE}}]},
        {"output": [{"type": "reasoning"}, {"type": "message", "content": [{"text": WHOLE}]}]},
        {"content": [{"type": "text", "text": "The fee is $"}, {"type": "text", "text": "15."}]},
        {"message": {"role": "assistant", "content": WHOLE}, "done": True},
        {"output": WHOLE, "metadata": {}},
        {"message": "ok", "data": {"answer": WHOLE}, "error": None},
    ],
)
def test_a_whole_reply_of_a_usual_shape_needs_no_path(reply):
    assert answer_of(json.dumps(reply), "application/json") == WHOLE


@pytest.mark.parametrize(
    ("parts", "whole"),
    [
        (["Towels are not ", "for hire", "."], "Towels are not for hire."),
        (["It costs $", "15", ", or less."], "It costs $15, or less."),
        (["Fee: 15", "20 days", ".NET only"], "Fee: 15\n20 days\n.NET only"),
    ],
)
def test_several_texts_are_lines_unless_they_divide_a_sentence(parts, whole):
    reply = json.dumps({"content": [{"text": part} for part in parts]})
    assert answer_of(reply, answer="content[*].text") == whole


def test_too_many_events_are_refused(monkeypatch):
    monkeypatch.setattr(events, "_MOST_EVENTS", 3)
    with pytest.raises(Unreadable, match="over 3 events"):
        answer_of(sse(*PARTS))


def streamed(chunks):
    return Response(iter(chunks), headers={"Content-Type": SSE})


def test_a_run_scores_a_stream_and_counts_a_failed_one_as_a_crash():
    most, end = openai_chat(["The fée is $15."])
    byte_by_byte = [bytes([byte]) for byte in (most + end).encode()]
    script = streamed(byte_by_byte), streamed([most.encode()]), Response("<p>Sign in</p>")
    with Vendor(*script) as vendor:
        whole, cut, page = trials_of(target(vendor.url, ""), [CASE | {"id": id} for id in "abc"])
    assert (whole.bucket, whole.answer) == ("correct", "The fée is $15.")
    assert cut.bucket == "crashed" and "cut off" in cut.error
    assert page.bucket == "ungraded" and len(vendor.received) == 3


def test_a_structured_answer_is_read_from_a_stream_and_from_a_chat_reply():
    answer = '{"fee": 15}'
    script = (
        sse(*({"delta": part} for part in answer)),
        {"choices": [{"text": answer}]},
        {"fee": 15},
    )
    cases = [{"id": id, "question": "Fee?", "expected_fields": {"fee": 15}} for id in "abc"]
    with Vendor(*script) as vendor:
        assert [t.bucket for t in trials_of(target(vendor.url, ""), cases)] == ["correct"] * 3


def test_a_server_that_dies_after_its_error_event_is_quoted():
    text = sse({"delta": WHOLE}, ("error", {"message": "Index is down"}))
    with Vendor(Response(text, headers={"Content-Length": len(text) + 1})) as vendor:
        (trial,) = trials_of(target(vendor.url, ""))
    assert trial.bucket == "crashed" and "Index is down" in trial.error


def held_open(text, release):
    yield text.encode()
    release.wait(30)


@pytest.mark.parametrize(
    ("ending", "timeout", "bucket"),
    [(DONE, 20, "correct"), ("", 0.3, "crashed")],
    ids=["ended", "silent"],
)
def test_a_stream_that_stays_open_counts_only_if_it_has_ended(ending, timeout, bucket, monkeypatch):
    monkeypatch.setattr(receiving, "_SECONDS_AFTER_LAST_EVENT", 0.05)
    release = threading.Event()
    with Vendor(streamed(held_open(sse(*PARTS) + ending, release))) as vendor:
        (trial,) = trials_of(f"timeout = {timeout}\n" + target(vendor.url, ""))
        release.set()
    assert trial.bucket == bucket and trial.seconds < 20


def test_an_endless_stream_meets_the_limit_of_time_or_of_size():
    def pings():
        while not threading.Event().wait(0.02):
            yield b": ping\n\n"

    with Vendor(streamed(pings()), streamed(repeat(b"x" * 2**20))) as vendor:
        (slow,) = trials_of("timeout = 0.3\n" + target(vendor.url, ""))
        (large,) = trials_of(target(vendor.url, ""))
    assert (slow.bucket, slow.error) == ("crashed", "no whole reply in 0.3 s")
    assert large.bucket == "ungraded" and "over 32 MiB" in large.reason
