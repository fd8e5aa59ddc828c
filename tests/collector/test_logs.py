"""Log records are kept with their trace, and read as events of their span."""

import io
import itertools
import json
import time

import pytest

from collector.otlp_requests import log, logs_request, request, span, trace_id
from invented_keys import KEY, PASSWORD
from whichlayer_collector._otlp import LOGS, WRITERS, parse_request, split_request
from whichlayer_collector._otlp.json_form import to_json
from whichlayer_collector._span import Event
from whichlayer_collector._store import Added, Store


@pytest.fixture
def store():
    with Store.open("sqlite://") as opened:
        yield opened


def add_logs(store, *records):
    return store.add_splits([split_request(logs_request(*records), LOGS)])


def bodies(store, trace):
    return [[e.attributes["body"] for e in each.events] for each in store.spans(trace_id(trace))]


def test_a_record_is_an_event_with_its_name_attributes_and_body(store):
    own = span(1, 1)
    own.events.add(name="own", time_unix_nano=9)
    named = log(1, 1, name="gen_ai.choice", time=5, provider="openai")
    named.body.kvlist_value.values.add(key="content").value.string_value = "Größe"
    older = log(1, 1, name="", time=0, **{"event.name": "gen_ai.user.message"})
    older.observed_time_unix_nano = 4
    older.ClearField("body")
    store.add_spans(request(own))
    add_logs(store, named, older)
    assert store.spans(trace_id(1))[0].events == (
        Event("own", 9, {}),
        Event("gen_ai.user.message", 4, {"event.name": "gen_ai.user.message"}),
        Event("gen_ai.choice", 5, {"provider": "openai", "body": {"content": "Größe"}}),
    )


def test_records_and_spans_join_in_any_order_and_a_resend_adds_nothing(store_url):
    with Store.open(store_url) as store:
        for trace, order in enumerate(itertools.permutations(range(3)), 1):
            splits = [
                split_request(logs_request(log(trace, 2, "b", time=2)), LOGS),
                split_request(logs_request(log(trace, 2, "a"), log(trace, 9)), LOGS),
                None,
            ]
            for at in order * 2:
                if splits[at]:
                    store.add_splits([splits[at]])
                else:
                    store.add_spans(request(span(trace, 1), span(trace, 2, parent=1)))
            assert bodies(store, trace) == [[], ["a", "b"]]
        assert store.counts() == (12, 6)


def test_equal_records_of_one_request_are_all_kept(store):
    store.add_spans(request(span(1, 1)))
    twice = log(1, 1, "yes"), log(1, 1, "yes")
    assert add_logs(store, *twice, log(0, 0)) == Added(logs_stored=2, logs_rejected=1)
    assert add_logs(store, *twice) == Added(logs_repeated=2)
    assert bodies(store, 1) == [["yes", "yes"]]


def test_a_trace_with_no_span_yet_is_not_counted_listed_or_scored(store):
    add_logs(store, log(1, 1))
    add_logs(store, log(1, 1, "more"))
    assert (store.counts(), list(store.trace_ids()), store.backlog.size()) == ((0, 0), [], 0)
    assert (store.summaries.refresh(), store.spans_of([trace_id(1)])) == (0, {})
    store.add_spans(request(span(1, 1)))
    assert (store.counts(), store.backlog.size(), store.summaries.refresh()) == ((1, 1), 1, 1)


def test_a_late_record_has_its_trace_summarised_and_scored_again(store):
    store.add_spans(request(span(1, 1, **{"gen_ai.operation.name": "invoke_agent"})))
    store.summaries.refresh()
    claim = store.backlog.claim(1, due_ns=time.time_ns(), until_ns=2**62)
    asked = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Fee?"}]}])
    details = "gen_ai.client.inference.operation.details"
    add_logs(store, log(1, 1, name=details, **{"gen_ai.input.messages": asked}))
    assert store.summaries.refresh() == 1
    assert store.summaries.newest(1)[0].question == "Fee?"
    assert store.backlog.claim(1, due_ns=time.time_ns(), until_ns=2**62).keys == claim.keys


def test_secrets_in_records_are_masked(store):
    structured = log(1, 1)
    structured.body.kvlist_value.values.add(key="password").value.string_value = PASSWORD
    add_logs(store, log(1, 1, f"sent {PASSWORD}", name=KEY, said=KEY), structured)
    store.add_spans(request(span(1, 1)))
    assert bodies(store, 1) == [["sent [masked]", {"password": "[masked]"}]]
    [kept] = store.export()
    assert KEY.encode() not in kept


def test_records_are_pruned_with_their_trace_or_by_their_arrival_if_it_has_no_span(store_url):
    def rows(store):
        with store._database.reading() as connection:
            count = "SELECT (SELECT count(*) FROM logs), (SELECT count(*) FROM fragments)"
            return tuple(connection.exec_driver_sql(count).one())

    with Store.open(store_url) as store:
        store.add_spans(request(span(1, 1, start=5)))
        add_logs(store, log(1, 1), log(2, 1))
        assert store.prune(before_ns=10, keep=0).traces == 1
        store.prune(before_ns=time.time_ns(), keep=0, dry_run=True)
        assert rows(store) == (1, 1)
        store.prune(before_ns=time.time_ns(), keep=0)
        assert rows(store) == (0, 0)


@pytest.mark.parametrize("format", WRITERS)
def test_an_export_holds_the_records_and_imports_as_the_same(store, format):
    add_logs(store, log(1, 1, "yes"), log(1, 1, "yes"), log(3, 1, f"early {KEY}"))
    store.add_spans(request(span(1, 1), span(2, 1)))
    file = b"".join(WRITERS[format](store.export()))
    assert store.import_file(io.BytesIO(file)).added == Added(repeated=2, logs_repeated=3)
    with Store.open("sqlite://") as copy:
        imported = copy.import_file(io.BytesIO(file))
        assert (imported.errors, list(imported.trace_ids)) == ([], [trace_id(1), trace_id(2)])
        copy.add_spans(request(span(3, 1)))
        assert [bodies(copy, n) for n in (1, 2, 3)] == [
            [["yes", "yes"]],
            [[]],
            [["early [masked]"]],
        ]


LOGGED, SPANNED = logs_request(log(1, 1, "a"), log(0, 0)), request(span(1, 1))


@pytest.mark.parametrize(
    "file",
    [
        LOGGED + SPANNED,
        b"".join(len(each).to_bytes(4) + each for each in (SPANNED, LOGGED)),
        to_json(parse_request(LOGGED, LOGS)) + b"\n" + to_json(parse_request(SPANNED)),
    ],
    ids=["protobuf", "framed", "lines"],
)
def test_a_file_of_the_opentelemetry_collector_may_hold_both(store, file):
    imported = store.import_file(io.BytesIO(file))
    assert (imported.errors, imported.added) == ([], Added(1, logs_stored=1, logs_rejected=1))
    assert bodies(store, 1) == [["a"]]
