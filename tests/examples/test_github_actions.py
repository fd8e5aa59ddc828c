import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml


def test_the_workflow_satisfies_actionlint(repository):
    if not (actionlint := shutil.which("actionlint")):
        lacking = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        lacking("put actionlint on the path")
    workflow = repository / "examples" / "github-actions.yml"
    done = subprocess.run([actionlint, workflow], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_workflows_commands_stop_a_bad_agent_and_leave_its_files(repository):
    Path("agent.py").write_text("def ask(question):\n    return 'It is $9.'\n")
    Path("cases.csv").write_text("question,must_include\nWhat fee?,$15\n")
    Path("whichlayer.toml").write_text(
        'cases = "cases.csv"\n[targets]\nask = "agent.py:ask"\n[gate]\nrules = ["wrong <= 0"]\n'
    )
    workflow = yaml.safe_load((repository / "examples" / "github-actions.yml").read_text())
    steps = workflow["jobs"]["gate"]["steps"]
    lines = [line for step in steps for line in step.get("run", "").splitlines()]
    codes = [
        subprocess.run(
            [sys.executable, "-m", "whichlayer_app", *shlex.split(line)[1:]], capture_output=True
        ).returncode
        for line in lines
        if line.startswith("whichlayer ")
    ]
    assert codes == [0, 0, 0, 1]
    assert "Gate failed" in Path("results/gate.md").read_text()
