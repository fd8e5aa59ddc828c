import pytest

from collector.otlp_requests import request, span
from whichlayer_collector._store import Store

A, B = "a" * 32, "b" * 32


def test_a_trace_is_queued_once_for_each_reason(store_url):
    with Store.open(store_url) as store:
        assert store.queue.add(A, "sampled", "chat 1")
        first = store.queue.newest("sampled", 9)
        assert not store.queue.add(A.upper(), "sampled", "chat 2")
        assert store.queue.newest("sampled", 9) == first
        assert first[0].conversation == "chat 1"
        assert store.queue.add(A, "flagged")
        assert store.queue.add(B, "flagged")
        assert store.queue.counts() == {"sampled": 1, "flagged": 2, "picked": 0, "thumbs_down": 0}
        assert store.queue.among([B, A, "c" * 32], "sampled") == [A]
        assert [each.trace_id for each in store.queue.newest("flagged", 1)] == [B]


@pytest.mark.parametrize(("trace_id", "why"), [(A, "liked"), ("abc", "picked")])
def test_an_unknown_reason_or_a_malformed_id_is_refused(trace_id, why):
    with Store.open("sqlite://") as store, pytest.raises(ValueError, match="not '"):
        store.queue.add(trace_id, why)


def test_prune_spares_a_picked_trace_and_takes_a_sampled_one_off_the_queue(store_url):
    with Store.open(store_url) as store:
        store.add_spans(request(span(1, 1), span(2, 1)))
        store.summaries.refresh()
        sampled, picked = (summary.trace_id for summary in store.summaries.newest(2))
        store.queue.add(sampled, "sampled")
        store.queue.add(picked, "picked")
        assert store.prune(before_ns=None, keep=0).traces == 1
        assert store.spans(picked)
        assert store.queue.counts() == {"sampled": 0, "flagged": 0, "picked": 1, "thumbs_down": 0}
