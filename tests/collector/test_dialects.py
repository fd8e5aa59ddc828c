import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichlayer import _attributes as names
from whichlayer_collector._dialects import assemble
from whichlayer_collector._span import Span


def span(id, parent=None, kind=None, *, at=(1, 2), dropped=0, **attributes):
    written = {
        getattr(names, key.upper()): json.dumps(value) if isinstance(value, list) else value
        for key, value in {"kind": kind, **attributes}.items()
        if value is not None
    }
    return Span(
        trace_id="t",
        span_id=id,
        parent_id=parent,
        name=id,
        start_ns=at[0],
        end_ns=at[1],
        attributes=written,
        dropped=dropped,
    )


def agent(count, id="agent", parent=None, **attributes):
    return span(id, parent, "agent", at=(0, 100), span_count=count, **attributes)


WHOLE = [
    agent(3, foreign_span_count=1),
    span("http", "agent"),
    span("search", "http", "retrieval", retrieved=[{"id": "a", "content": "A."}, {"id": "b"}]),
    span("keep", "agent", "rerank", at=(3, 4), documents=[{"content": "A."}]),
]


@given(st.permutations(WHOLE * 2))
def test_order_and_repeats_of_spans_change_nothing(spans):
    [trace] = assemble(spans)
    assert [(s.name, s.parent_id) for s in trace.steps] == [("search", None), ("keep", None)]
    assert [(d.id, d.source) for d in trace.context] == [("a", "search")]
    assert (trace.span_count, trace.gap) == (4, None)


@pytest.mark.parametrize("lost", range(4))
def test_any_lost_span_is_a_gap(lost):
    [trace] = assemble(WHOLE[:lost] + WHOLE[lost + 1 :])
    assert trace.gap == ("1 of 4 spans" if lost else "the outermost span") + " never arrived"


@pytest.mark.parametrize(
    ("damage", "reason"), [({"retrieved": '[{"id": "a'}, "cut off"), ({"dropped": 2}, "dropped 2")]
)
def test_what_a_senders_limits_cut_is_a_gap_and_not_an_empty_search(damage, reason):
    [trace] = assemble([agent(2), span("search", "agent", "retrieval", **damage)])
    assert reason in trace.gap
    assert trace.steps[0].documents is None


def test_each_outermost_agent_of_a_request_is_a_trace():
    spans = [span("request"), agent(1, "a", "request"), agent(1, "b", "request", has_lookups=True)]
    assert [(t.name, t.has_lookups) for t in assemble(spans)] == [("a", False), ("b", True)]


@pytest.mark.parametrize(("second", "total"), [(0.5, 0.75), (None, None), (-1.0, None)])
def test_cost_is_known_only_when_every_call_has_one(second, total):
    calls = [span("a", "agent", "model", cost=0.25), span("b", "agent", "model", cost=second)]
    assert assemble([agent(3), *calls])[0].cost == total


def test_usage_repeated_by_a_span_above_counts_once():
    spans = [agent(2, input_tokens=5), span("a", "agent", "model", input_tokens=5)]
    assert assemble(spans)[0].input_tokens == 5


IDS = st.sampled_from("abcde")
KEYS = st.sampled_from([value for key, value in vars(names).items() if key.isupper()])
VALUES = st.recursive(
    st.booleans() | st.integers(-5, 5) | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "content", "parts", "metadata"]), inner)
    ),
    max_leaves=4,
)
SPANS = st.builds(
    lambda id, parent, kind, attributes: Span(
        trace_id="t", span_id=id, parent_id=parent, attributes={**attributes, names.KIND: kind}
    ),
    IDS,
    st.none() | IDS,
    st.sampled_from(["agent", "retrieval", "tool", "rerank", "model", "unknown"]),
    st.dictionaries(KEYS, VALUES | VALUES.map(json.dumps), max_size=5),
)


@given(st.lists(SPANS, min_size=1, max_size=5))
def test_any_parents_and_any_values_give_traces_with_no_span_counted_twice(spans):
    counted = sum(trace.span_count for trace in assemble(spans))
    assert 1 <= counted <= len({span.span_id for span in spans})
