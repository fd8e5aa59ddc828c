"""Finding scores, and the later agent calls of a trace, in each kind of database."""

import json

from collector.otlp_requests import request, span, trace_id
from whichlayer import _attributes as names
from whichlayer_collector._store import LiveCheck, LiveScore, Scored, ScoreSearch, Search, Store


def test_scores_are_found_by_outcome_check_and_their_traces_summary(store_url):
    agent = {names.KIND: "agent", names.TAGS: json.dumps({"plan": "pro"})}
    spans = [span(n, 1, start=n, name="first", **agent) for n in (1, 2, 3)]
    spans.append(span(2, 2, start=9, name="second", **agent))
    failure = {"failed": True, "layer": "tool", "checks": {'10% "a"': LiveCheck("fail", 0)}}
    outcomes = {1: failure | {"crashed": True}, 2: failure, 3: {"failed": None}}
    with Store.open(store_url) as store:
        store.add_spans(request(*spans, scope=names.SCOPE))
        store.summaries.refresh()
        scores = [LiveScore(trace_id=trace_id(n), start_ns=n, **it) for n, it in outcomes.items()]
        claim = store.backlog.claim(3, due_ns=2**62, until_ns=2**62)
        store.backlog.save(claim, [Scored(each.trace_id, (each,)) for each in scores])
        for wanted, search, expected in [
            (ScoreSearch(outcome="failed"), Search(), [2, 1]),
            (ScoreSearch(outcome="unmeasured"), Search(tags=(("plan", "pro"),)), [3]),
            (ScoreSearch(layer="tool", crashed=True), Search(), [1]),
            (ScoreSearch(checks=(('10% "a"', "fail"),)), Search(until_ns=2), [1]),
            (ScoreSearch(checks=(("1%", "fail"), ("\0\ud83d", "fail"))), Search(), []),
            (ScoreSearch(layer="tool"), Search(name="second"), [2]),
        ]:
            found = store.summaries.newest_scores(9, wanted, search)
            assert [each.start_ns for each in found.scores] == expected, wanted
        assert store.summaries.with_several_agents([trace_id(1), trace_id(2)]) == {trace_id(2)}
        by_name = (store.summaries.newest(9, Search(name=name)) for name in ("first", "second"))
        assert [[each.start_ns for each in found] for found in by_name] == [[3, 2, 1], [2]]
