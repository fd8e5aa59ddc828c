"""Making a run and replaying it, in this process."""

from making import run_agent
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._agents.replay import Replayer, ReplayRequest
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._settings import load_settings

CASES = [{"id": "fee", "question": "What is the fee?", "must_include": "2%"}]


def recorded(agent, cases=CASES, **options):
    return evaluate(agent, cases, **options)


def replayed(agent, old, cases=CASES, **options):
    golden, settings = read_cases(cases), load_settings()
    return run_agent(
        agent, golden, settings, old._store, name=None, target="a:b", replay=old.id, **options
    )


def corrected(agent, old, correction, cases=CASES):
    request = ReplayRequest(read_cases(cases).cases[0], next(old.trials()), correction)
    with Replayer(agent, old) as replayer:
        [replay] = replayer.replay([request])
    return replay
