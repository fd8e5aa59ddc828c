import pytest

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
        assert store.queue.counts() == {"sampled": 1, "flagged": 2, "picked": 0}
        assert [each.trace_id for each in store.queue.newest("flagged", 1)] == [B]


@pytest.mark.parametrize(("trace_id", "why"), [(A, "liked"), ("abc", "picked")])
def test_an_unknown_reason_or_a_malformed_id_is_refused(trace_id, why):
    with Store.open("sqlite://") as store, pytest.raises(ValueError, match="not '"):
        store.queue.add(trace_id, why)
