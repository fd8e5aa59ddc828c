"""Lists of traces, labels and pruning."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import pytest

from collector.otlp_requests import request, span, trace_id
from whichlayer_collector._store import Label, Search, Store, TrialRecord, summaries
from whichlayer_collector._store.tables import metadata
from whichlayer_collector._trace import Trace


@pytest.fixture
def store(store_url):
    with Store.open(store_url) as opened:
        yield opened


def numbers(store, **search):
    store.summaries.refresh()
    return [int(summary.trace_id, 16) for summary in store.summaries.all(Search(**search))]


def test_pages_neither_skip_nor_repeat_traces_that_started_together(store, monkeypatch):
    def tagged(spans, **_):
        number = int(spans[0].trace_id, 16)
        return [Trace(tags={"two": str(number % 2), "three": str(number % 3)})]

    monkeypatch.setattr(summaries, "assemble", tagged)
    monkeypatch.setattr(summaries, "_BATCH", 3)
    store.add_spans(request(*(span(n, 1, start=2**60 + n // 7) for n in range(1, 31))))
    assert numbers(store) == list(range(30, 0, -1))
    assert numbers(store, tags=(("two", "0"),)) == list(range(30, 0, -2))
    assert numbers(store, tags=(("two", "0"), ("three", "0"))) == [30, 24, 18, 12, 6]
    assert numbers(store, since_ns=2**60 + 1, until_ns=2**60 + 2) == list(range(13, 6, -1))
    assert len(numbers(store, since_ns=-(10**30), until_ns=10**30)) == 30


def test_searched_text_is_only_ever_text(store):
    names = ["100% sure", "100 x sure", "a_b", "axb", "'; --\\/", "ＡＢＣ 東京都"]
    store.add_spans(request(*(span(n, 1, name=name) for n, name in enumerate(names, 1))))
    for word, found in [("0% S", 1), ("a_b", 3), ("'; --\\/", 5), ("abc", 6), ("京", 6)]:
        assert numbers(store, words=(word,)) == [found]
    assert numbers(store, words=("\0\ud83d",), name="\0", id="\0\ud83d") == []


def test_a_name_of_any_length_is_listed_and_found(store):
    name = "".join(chr(0x20000 + n * 7919 % 40000) for n in range(5000))
    store.add_spans(request(span(1, 1, name=name)))
    assert numbers(store, name=name) == [1]


def test_a_trace_that_cannot_be_read_hides_no_other(store, monkeypatch, caplog):
    monkeypatch.setattr(
        summaries, "assemble", lambda spans, **_: [Trace()] * (1 // spans[0].start_ns)
    )
    store.add_spans(request(span(1, 1, start=1), span(2, 1, start=0)))
    assert numbers(store) == [2, 1]
    assert f"{trace_id(2)} cannot be read" in caplog.text


def test_a_label_replaces_only_its_reviewers_last_on_the_same_thing(store):
    when = datetime.fromisoformat("2025-03-01T10:00+05:30")
    first = Label(trace_id=trace_id(1), reviewer="a", kind="correct", value=1.0, created_at=when)
    others = [
        replace(first, reviewer="b", value="1"),
        replace(first, document_id="fees", value=None),
        replace(first, run_id="r", case_id="q", trial=0, value={"grade": 3}),
    ]
    store.labels.put([first, *others])
    changed = replace(first, value=False, note="on second thought")
    store.labels.put([changed])
    assert store.labels.list().count(changed) == 1
    assert len(store.labels.list(trace_id=trace_id(1), kind="correct")) == 4
    assert store.labels.list(run_id="r") == others[2:]


def test_prune_spares_what_a_run_or_a_label_uses(store, monkeypatch):
    monkeypatch.setattr("whichlayer_collector._store.pruning._BATCH", 2)
    store.add_spans(request(*(span(n, k, start=n) for n in range(1, 9) for k in (1, 2))))
    run = store.runs.create("nightly", {}, [("q", {})]).id
    store.runs.add_trial(run, TrialRecord("q", 0, trace_id(2), "wrong", None, None, {}), None, {})
    store.labels.put([Label(trace_id=trace_id(4), reviewer="a", kind="correct", value=True)])
    assert store.prune(before_ns=None, keep=9).traces == 0
    dry = store.prune(before_ns=None, keep=2, dry_run=True)
    assert (dry.traces, dry.spans, dry.spared, store.counts()) == (4, 8, 2, (16, 8))
    assert store.prune(before_ns=None, keep=2) == dry
    assert numbers(store) == [8, 7, 4, 2]
    assert store.add_spans(request(span(1, 1))).stored == 1


def test_pruning_beside_writers_leaves_no_half_of_a_trace(store):
    def write(writer):
        for number in range(1, 21):
            batch = [span(trace, writer * 100 + number, start=1) for trace in range(1, 6)]
            assert store.add_spans(request(*batch)).stored == 5

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(write, writer) for writer in range(2)]
        pruned = 0
        while not all(writer.done() for writer in writers):
            pruned += store.prune(before_ns=None, keep=0).spans
    assert [writer.result() for writer in writers] == [None, None]
    assert pruned + store.prune(before_ns=None, keep=0).spans == 200
    with store._database.reading() as connection:
        assert not any(connection.execute(t.select()).first() for t in metadata.tables.values())
