"""Runs spelt with a letter for each trial, and the gate's verdict on them."""

from whichlayer_evaluators import Bucket, Layer, Status
from whichlayer_evaluators._decisions.gates import gate
from whichlayer_evaluators._runs.scorecards import CheckScore, TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings

PASS, FAIL = CheckScore(Status.PASS, 1), CheckScore(Status.FAIL, 0)
SKIP, ERROR = CheckScore(Status.SKIP, None, "a column"), CheckScore(Status.ERROR, None)
# By letter: the bucket, the cause, and the results of recall and correctness.
KINDS = {
    "+": (Bucket.CORRECT, None, PASS, PASS),
    "-": (Bucket.WRONG, Layer.REWRITE, FAIL, FAIL),
    "g": (Bucket.GUESSED, Layer.ESCALATION, SKIP, SKIP),
    "l": (Bucket.LUCKY, Layer.RETRIEVAL, FAIL, PASS),
    "s": (Bucket.CORRECT, None, SKIP, PASS),
    "e": (Bucket.CORRECT, None, ERROR, PASS),
    "?": (Bucket.UNGRADED, None, PASS, SKIP),
    "!": (Bucket.UNGRADED, None, PASS, ERROR),
}


def scores(cases, scenarios=""):
    """A case is a letter for each trial, and `scenarios` a letter for each case."""
    trials = (
        TrialScores(
            case=f"q{index}",
            trial=number,
            scenario=scenarios[index] if scenarios else None,
            bucket=KINDS[kind][0],
            cause=KINDS[kind][1],
            outcome_cost=None if kind in "?!" else 10 * (kind in "-g"),
            checks=dict(zip(["recall", "correctness"], KINDS[kind][2:], strict=True)),
        )
        for index, case in enumerate(cases)
        for number, kind in enumerate(case)
    )
    layers = {"recall": Layer.RETRIEVAL, "correctness": Layer.GENERATION}
    return Scores(name="new", layers=layers, trials=tuple(trials))


def gated(run, *rules, base=None, **settings):
    run, base = (x if x is None or isinstance(x, Scores) else scores(x) for x in (run, base))
    return gate(run, GateSettings(rules=rules, **settings), base)
