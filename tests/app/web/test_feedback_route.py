import gzip
import json

import pytest

from live_traffic import asked, hex_id, send

ID = hex_id(0xAB)
THUMB = {"trace_id": ID, "score": "down", "comment": "Wrong fee"}


def kept(store):
    return [(each.thumb, each.comment) for each in store.feedback.of([ID]).values()]


def test_a_thumb_is_on_disk_when_it_is_answered_and_reaches_review(client, store):
    body = THUMB | {"trace_id": ID.upper(), "comment": "<b>password: hunter2hunter2 \ud83d"}
    headers = {"content-type": "application/json; charset=utf-8", "content-encoding": "gzip"}
    packed = gzip.compress(json.dumps(body).encode())
    reply = client.post("/v1/feedback", content=packed, headers=headers)
    assert (reply.status_code, reply.json()) == (200, {})
    [(thumb, comment)] = kept(store)
    assert (thumb, "hunter2" in comment) == ("down", False)
    assert "whichlayer_feedback_total 1.0" in client.get("/metrics").text
    send(store, asked(0xAB))
    client.post("/review/name", data={"name": "reviewer"})
    assert "thumb down: &lt;b&gt;password" in client.get("/review/queue?traces=thumbs_down").text


def test_of_a_list_the_last_stands(client, store):
    client.post("/v1/feedback/", json=[THUMB, {"trace_id": ID, "score": 1}]).raise_for_status()
    assert kept(store) == [("up", None)]


def test_bad_feedback_is_refused_whole_with_its_cause(client, store):
    for body, status, words in [
        ([THUMB, THUMB | {"score": 4}], 400, "item 2: the score is 1"),
        (THUMB | {"trace_id": "chat-81"}, 400, "32 hex digits"),
        (THUMB | {"trace_id": 171}, 400, "32 hex digits"),
        (THUMB | {"comments": "x"}, 400, "no field 'comments'"),
        (THUMB | {"comment": ["x"]}, 400, "the comment is text"),
        ({"trace_id": ID}, 400, "score is missing"),
        ("down", 400, "feedback is an object"),
        (THUMB | {"comment": "x" * 2**20}, 413, "over 1 MiB"),
    ]:
        reply = client.post("/v1/feedback", json=body)
        assert (reply.status_code, words in reply.json()["message"]) == (status, True)
    as_json = {"content-type": "application/json"}
    assert client.post("/v1/feedback", content=b"{", headers=as_json).status_code == 400
    assert client.post("/v1/feedback", data=THUMB).status_code == 415
    assert client.get("/v1/feedback").status_code == 405
    assert kept(store) == []


@pytest.mark.parametrize("token", ["a-token-that-is-long-enough"])
def test_it_needs_the_token_and_takes_nothing_from_another_sites_page(client, store, token):
    headers = {"authorization": f"Bearer {token}"}
    assert client.post("/v1/feedback", json=THUMB).status_code == 401
    elsewhere = headers | {"origin": "http://localhost:3000"}
    assert client.post("/v1/feedback", json=THUMB, headers=elsewhere).status_code == 403
    assert kept(store) == []
    assert client.post("/v1/feedback", json=THUMB, headers=headers).status_code == 200
