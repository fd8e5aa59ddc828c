"""What the real packages emitted for the agents of examples/frameworks, as record.py kept it."""

import gzip
import re
from collections import defaultdict
from functools import cache

import pytest

from frameworks.model import PLAYS, TOKENS_IN, TOKENS_OUT
from frameworks.setups import CASES, RECORDED, SETUPS
from whichlayer_collector import StepKind
from whichlayer_collector._dialects import assemble
from whichlayer_collector._otlp import decode_spans, read_trace_file
from whichlayer_evaluators import InputError, load_cases, score
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

WITH_TEXT = [name for name, setup in SETUPS.items() if not setup.lacks]
WITHOUT_TEXT = [name for name, setup in SETUPS.items() if setup.lacks]


@cache
def traces_of(name):
    """By case. A trace with no step is an MCP client's greeting."""
    with (RECORDED / f"{name}.jsonl.gz").open("rb") as file:
        requests = b"".join(part.SerializeToString() for part in read_trace_file(file))
    by_id = defaultdict(list)
    for span in decode_spans(requests):
        by_id[span.trace_id].append(span)
    traces = [trace for spans in by_id.values() for trace in assemble(spans) if trace.steps]
    return dict(zip(PLAYS, sorted(traces, key=lambda trace: trace.start_ns), strict=True))


def outcomes_of(name):
    scorer, traces = Scorer(Settings()), traces_of(name)
    return {case.id: scorer.score(traces[case.id], case) for case in load_cases(CASES)}


@pytest.mark.parametrize("name", WITH_TEXT)
def test_each_framework_gets_the_same_verdicts_and_causes(name):
    outcomes = outcomes_of(name)
    assert {id: (o.bucket, o.cause) for id, o in outcomes.items()} == SETUPS[name].verdicts()
    assert not [r for o in outcomes.values() for r in o.checks.values() if r.status == "error"]


@pytest.mark.parametrize("name", WITH_TEXT)
def test_each_trace_has_what_was_asked_done_and_said(name):
    for case, trace in traces_of(name).items():
        play = PLAYS[case]
        assert (trace.question, trace.answer.strip()) == (play.question, play.reply)
        assert (trace.history, trace.gap) == ((), None)
        assert sorted((step.name, step.arguments) for step in trace.lookups) == sorted(play.calls)
    assert {document.id for document in traces_of(name)["both"].documents} == {"A-1043", "returns"}
    [failed] = traces_of(name)["old-order"].lookups
    # An MCP server keeps the message of an unexpected exception to itself.
    assert re.search("orders is down|^Error executing tool get_order", failed.error)


@pytest.mark.parametrize("name", SETUPS)
def test_each_model_call_is_one_step_and_is_priced(name):
    trace = traces_of(name)["both"]
    is_gemini = name.startswith("adk")
    calls = 3 if is_gemini or name == "openai-agents" else 2
    assert len(trace.steps_of(StepKind.MODEL)) == calls
    assert (trace.input_tokens, trace.output_tokens) == (calls * TOKENS_IN, calls * TOKENS_OUT)
    price_in, price_out = (0.30, 2.50) if is_gemini else (0.15, 0.60)
    each = (TOKENS_IN * price_in + TOKENS_OUT * price_out) / 1e6
    assert trace.cost == pytest.approx(calls * each)


@pytest.mark.parametrize("name", WITHOUT_TEXT)
def test_with_no_text_nothing_is_graded_and_the_switch_is_named(name):
    outcomes = outcomes_of(name)
    assert {outcome.bucket for outcome in outcomes.values()} == {"ungraded"}
    for check in ("recall", "correctness"):
        assert SETUPS[name].lacks in outcomes["shipping"].checks[check].reason
    assert SETUPS[name].lacks in outcomes["shipping"].reason


def test_traces_that_match_no_case_for_lack_of_text_name_the_switch():
    with pytest.raises(InputError, match=f"none matches a case.*{SETUPS['adk-no-text'].lacks}"):
        score(traces=RECORDED / "adk-no-text.jsonl.gz", cases=CASES)


def test_the_recordings_are_those_of_the_setups_and_name_no_folder():
    assert {path.name for path in RECORDED.iterdir()} == {f"{name}.jsonl.gz" for name in SETUPS}
    for path in RECORDED.iterdir():
        text = gzip.decompress(path.read_bytes()).decode()
        assert not re.search(r"site-packages|/(tmp|home|root|Users|work)/", text), path.name
