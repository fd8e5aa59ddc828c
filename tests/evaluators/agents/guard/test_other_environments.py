"""The guard in Google ADK and Strands, each of which needs an environment of its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

FRAMEWORKS = {"adk": "guarded.with_google_adk", "strands": "guarded.with_strands"}
SERVED = {"run": ["correct", 2, ["search"]], "replay": ["correct", 2, []]}


@pytest.fixture(scope="module", params=FRAMEWORKS)
def outcomes(request, repository, tmp_path_factory):
    """By the names of the functions in guarded/outcomes.py."""
    if not (folder := os.environ.get("WHICHLAYER_TEST_FRAMEWORKS")):
        pytest.skip("set WHICHLAYER_TEST_FRAMEWORKS to the folder of the frameworks' environments")
    path = [repository / name for name in ("tests", "sdk", "collector", "evaluators", "app")]
    python = Path(folder, request.param, "bin", "python")
    ours = ("WHICHLAYER_", "OTEL_", "OPENAI_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    done = subprocess.run(
        [python, "-m", "guarded.outcomes", FRAMEWORKS[request.param]],
        env=env | {"PYTHONPATH": os.pathsep.join(map(str, path))},
        cwd=tmp_path_factory.mktemp(request.param),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


# One test, since each process of a parallel run would else start the framework again.
def test_no_write_happens_and_every_call_is_recorded_served_and_corrected(outcomes):
    (undeclared, ran), (no_stub, also_ran) = outcomes.pop("undeclared"), outcomes.pop("no_stub")
    assert undeclared.startswith("the agent called 'send_refund', and nothing says")
    assert "send_refund is declared to write" in no_stub
    assert ran == also_ran == ["search"]
    assert "A refund takes 5 business days." in outcomes.pop("prompts")[-1]
    assert outcomes == {
        "stubbed": SERVED,
        "classes": SERVED,
        "decorated": SERVED,
        "allowed": SERVED | {"run": ["correct", 2, ["search", "REFUND"]]},
        "delegated": SERVED | {"run": ["correct", 3, ["search"]]},
        "stateful": SERVED | {"replay": ["correct", 1, ["search"]]},
        "turned_down": ["Sorry.", []],
        "confirmed": [[["retrieval", True]] * 2, False],
        "skipped_read": ["routing", True, ["search"]],
        "afterwards": ["search", "REFUND"],
    }
