import pytest

from whichlayer_evaluators import evaluate, gate, save_report

RULES = ["pass_rate >= 0.6"]


def run(*cases, answer="It is $5."):
    """Each case is the fact that it expects, and whether a person has reviewed it."""
    rows = [
        {"id": f"c{n}", "question": f"Fee {n}?", "must_include": fact, "reviewed": reviewed}
        | {"labels_from": "agent"}
        for n, (fact, reviewed) in enumerate(cases)
    ]
    return evaluate(lambda question: answer, rows)


@pytest.mark.parametrize(
    ("cases", "exit_code"),
    [
        ([("$9", "yes"), ("$5", "no"), ("$5", "no")], 1),
        ([("$5", "yes"), ("$9", "no"), ("$9", "no")], 0),
        ([("$5", "no")], 2),
    ],
)
def test_the_agents_own_labels_neither_pass_nor_fail_a_gate(cases, exit_code):
    save_report(made := run(*cases), "report.json")
    for gated in made, "report.json":
        verdict = gate(gated, rules=RULES)
        assert verdict.exit_code == exit_code
        assert "unreviewed case" in str(verdict.why) + str(verdict.caveats)


def test_mending_what_the_agent_once_did_is_no_regression():
    cases = [("It is", "yes")] * 20 + [("$5", "no")] * 20
    assert gate(run(*cases, answer="It is $9."), baseline=run(*cases)).exit_code == 0
