"""The index of text changes how quickly traces are found, and never which."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.otlp_requests import request, span
from whichlayer_collector._store import Search, Store, trigrams

texts = st.text("ab\"'*%_-:(é京😀", min_size=1, max_size=8)


def found(store, *words):
    store.summaries.refresh()
    return {int(each.trace_id, 16) for each in store.summaries.all(Search(words=words))}


@settings(max_examples=25)
@given(st.lists(texts, min_size=1, max_size=8), st.integers(0, 3))
def test_a_search_finds_the_texts_that_hold_the_word(tmp_path_factory, names, start):
    with Store.open(f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db") as store:
        store.add_spans(request(*(span(n, 1, name=name) for n, name in enumerate(names, 1))))
        for word in (
            part for name in names for part in (name[start:] or name, name[-2:], name[-1])
        ):
            assert found(store, word) == {n for n, name in enumerate(names, 1) if word in name}


@pytest.mark.parametrize("most", [1, 2000])
def test_the_index_follows_late_spans_and_pruning(monkeypatch, most):
    monkeypatch.setattr(trigrams, "_MOST_CANDIDATES", most)
    with Store.open("sqlite:///store.db") as store:
        store.add_spans(request(span(1, 2, parent=1, name="child", start=2)))
        store.add_spans(request(span(2, 1, name="refund", start=5), span(3, 1, name="fund ref")))
        assert found(store, "refund") == {2}
        store.add_spans(request(span(1, 1, name="a refund", start=1)))
        assert found(store, "refund") == {1, 2}
        store.prune(before_ns=3, keep=0)
        assert found(store, "refund") == {2}
    with closing(sqlite3.connect("store.db")) as connection:
        assert connection.execute("SELECT count(*) FROM trigrams('efu')").fetchone() == (1,)
