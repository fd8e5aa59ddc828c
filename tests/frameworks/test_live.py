"""The agents of examples/frameworks against a scripted model, each in a process of its own.

Without WHICHLAYER_TEST_FRAMEWORKS, only those that the extra `dev` installs are run, on two cases,
and only through `run`. What they send to the collector is in the recordings.
"""

import os
import shutil
from pathlib import Path

import pytest

from frameworks.model import PLAYS, TOKENS_IN, Model
from frameworks.setups import CASES, ENVIRONMENTS, EXAMPLES, SETUPS
from servers import collector
from whichlayer_evaluators import load_run, score

ASKED = list(PLAYS) if os.environ.get(ENVIRONMENTS) else ["both", "old-order"]
NAMES = ["openai", "openai-agents", "adk", "strands", "smolagents", "crewai"]


@pytest.fixture
def model():
    header, *rows = CASES.read_text().splitlines()
    Path("cases.csv").write_text(
        "\n".join([header, *(r for r in rows if r.split(",")[0] in ASKED)])
    )
    shutil.copy(EXAMPLES / "whichlayer.toml", ".")
    with Model() as playing:
        yield playing


def at_hand(name):
    if SETUPS[name].python is None:
        pytest.skip(f"set {ENVIRONMENTS} to a folder of the frameworks' environments")
    return SETUPS[name]


def verdicts(run):
    trials = run.to_pandas()
    causes = [cause if isinstance(cause, str) else None for cause in trials["cause"]]
    assert trials["case"].is_unique
    return dict(zip(trials["case"], zip(trials["bucket"], causes, strict=True), strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_run_names_each_planted_fault(name, model):
    setup = at_hand(name)
    module, agent = setup.target.split(":")
    target = f"{EXAMPLES / module}.py:{agent}"
    setup.start("-m", "whichlayer_app", "run", target, "--cases", "cases.csv", **model.environment)
    run = load_run("latest")
    assert verdicts(run) == setup.verdicts(ASKED)
    assert sum(trial.input_tokens for trial in run.trials()) == TOKENS_IN * len(model.asked)


@pytest.mark.skipif(not os.environ.get(ENVIRONMENTS), reason=f"set {ENVIRONMENTS}")
@pytest.mark.parametrize("name", [*NAMES, "adk-logs"])
def test_traces_sent_to_the_collector_name_each_planted_fault(name, model):
    setup = at_hand(name)
    with collector() as server:
        setup.send(model, server.url, ASKED)
    assert verdicts(score(traces="store", cases="cases.csv")) == setup.verdicts(ASKED)
