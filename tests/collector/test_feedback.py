import io
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from live_traffic import asked, hex_id, in_queue, monitored, rate, send
from whichlayer_collector._otlp import WRITERS, OtlpError, encode_feedback, feedback_from_json
from whichlayer_collector._store import Store

DAY = 86_400 * 10**9


@pytest.fixture
def store(store_url):
    with Store.open(store_url) as opened:
        yield opened


def said(store, trace):
    found = store.feedback.of([hex_id(trace)]).get(hex_id(trace))
    return found and (found.thumb, found.comment)


def counted(store):
    counts = Counter()
    for each in store.feedback.counts(0, 100_000, DAY):
        counts[each.thumb] += each.traces
    return counts


def test_feedback_counts_once_its_trace_has_come_and_is_no_part_of_it(store):
    rate(store, 1, "down", "too early")
    assert (store.counts(), counted(store), in_queue(store, "thumbs_down")) == ((0, 0), {}, set())
    send(store, asked(1), asked(2))
    assert monitored(store).scored == 2
    rate(store, 2, "down", "days later")
    assert (counted(store), in_queue(store, "thumbs_down")) == ({"down": 2}, {1, 2})
    assert (said(store, 1), said(store, 2)) == (("down", "too early"), ("down", "days later"))
    assert (store.counts(), len(store.spans(hex_id(2))), store.backlog.size()) == ((4, 2), 2, 0)


def test_the_last_thumb_stands_in_whatever_order_they_arrive(store):
    clicks = [("down", "wrong", DAY), ("up", "my mistake", 2 * DAY), ("up", None, 3 * DAY)]
    for trace, order in enumerate(permutations(clicks), 1):
        send(store, asked(trace))
        for click in order * 2:
            rate(store, trace, *click)
        assert said(store, trace) == ("up", "my mistake")
    assert (counted(store), in_queue(store, "thumbs_down")) == ({"up": 6}, set())


def test_a_thumb_from_the_future_can_still_be_taken_back(store):
    send(store, asked(1))
    rate(store, 1, "down", at=2**64 - 1)
    rate(store, 1, "none")
    assert (counted(store), in_queue(store, "thumbs_down")) == ({"none": 1}, set())


def test_thumbs_and_spans_that_arrive_at_once_are_counted_once(store):
    work = [
        job
        for n in range(1, 13)
        for job in ((rate, n, "down", "a"), (send, asked(n)), (rate, n, "down"))
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda job: job[0](store, *job[1:]), work))
    assert (counted(store), len(in_queue(store, "thumbs_down"))) == ({"down": 12}, 12)
    assert {said(store, n) for n in range(1, 13)} == {("down", "a")}


def test_a_comment_is_masked_and_then_cut(store):
    rate(store, 1, "down", "my password: hunter2hunter2 \0" + "x" * 30_000)
    _, comment = said(store, 1)
    assert "hunter2" not in comment
    assert len(comment) <= 20_000
    assert comment.endswith("characters cut]")


def test_feedback_is_pruned_with_its_trace_or_by_its_arrival(store):
    send(store, asked(1))
    rate(store, 1)
    rate(store, 2)
    store.prune(before_ns=DAY, keep=0)
    assert (said(store, 1), said(store, 2)) == (None, ("down", None))
    assert (counted(store), in_queue(store, "thumbs_down")) == ({}, set())
    store.prune(before_ns=time.time_ns(), keep=0)
    assert (said(store, 2), list(store.export())) == (None, [])


def test_feedback_is_exported_and_imported_with_its_time(store):
    send(store, asked(1))
    rate(store, 1, "down", "=1+1 “no”", at=DAY)
    rate(store, 2, "up")
    ids = [hex_id(1), hex_id(2)]
    for write in WRITERS.values():
        with Store.open("sqlite://") as other:
            added = other.import_file(io.BytesIO(b"".join(write(store.export())))).added
            assert (added.stored, added.repeated, added.feedback) == (2, 0, 2)
            assert other.feedback.of(ids) == store.feedback.of(ids)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


@given(st.just(hex_id(7)) | JSON, JSON, JSON)
def test_any_json_is_read_or_refused(trace_id, score, comment):
    body = orjson.dumps({"trace_id": trace_id, "score": score, "comment": comment})
    try:
        [read] = feedback_from_json(body, DAY)
    except OtlpError:
        return
    assert (read.trace_id, read.thumb in ("up", "down", "none")) == (hex_id(7), True)
    assert encode_feedback([read])
