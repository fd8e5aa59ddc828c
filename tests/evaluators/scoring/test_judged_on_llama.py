"""Each kind of prompt against a real server. Its model is too small to judge, so any grade does."""

import pytest

from judging import checks_at
from traces import case, search, trace
from whichlayer import Document
from whichlayer_evaluators import Status

ANSWER = trace(search("fee", Document("fees", "The fee is 15.")), answer="The fee is 15 [fees].")
SMOL = {"model": "smol", "max_tokens": 24}


def assert_understood(result):
    """The server took the request, and its reply was read or was refused for what it said."""
    if result.status is Status.ERROR:
        assert result.reason.split(": ")[1] in ("invalid", "truncated"), result.reason
        assert result.raw_reply.lstrip().startswith("{")
    else:
        assert result.opinions
    assert result.prompt_version


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("correctness", {"full_marks": "Says 15"}),
        ("correctness", {"expected_answer": ["15"]}),
        ("escalation", {"should_escalate": True}),
        ("relevance", {}),
    ],
)
def test_a_real_server_answers_each_prompt(llama_url, name, labels):
    assert_understood(checks_at(llama_url, [SMOL])[name](ANSWER, case(**labels)))


def test_a_real_server_answers_for_claims_and_citations(llama_url):
    checks = checks_at(llama_url, [SMOL])
    for name in ("faithfulness", "citations"):
        assert_understood(checks[name](ANSWER, case()))


def test_a_real_server_sits_on_a_panel_for_a_rubric_with_a_prompt_of_ones_own(llama_url):
    checks = checks_at(
        llama_url,
        [{**SMOL, "repeats": 2}, {**SMOL, "name": "second"}],
        rubrics=[{"name": "short", "criteria": "Is it short?"}],
        prompts={"rubric": {"text": "Grade the answer in one sentence."}},
    )
    assert_understood(checks["short"](ANSWER, case()))
