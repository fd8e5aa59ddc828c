"""A stopped run is finished only by the agent that began it."""

import subprocess
import sys
from pathlib import Path

import pytest

from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._evaluation import RunOptions, Target, agent_files, make_run
from whichlayer_evaluators._evaluation.sources import (
    TargetSource,
    UnfinishedRunSource,
    find_unfinished,
)
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._settings import Settings

FILES = {
    "resumed_agent.py": """
from pathlib import Path
import orjson
import resumed_tools

def answer(question):
    from resumed_parts import late
    Path("calls.log").open("a").close()
    prompts = [file.read_text() for file in Path("prompts").iterdir()]
    return Path("system.txt").read_text()
""",
    "resumed_tools.py": "",
    "resumed_parts/__init__.py": "",
    "resumed_parts/late.py": "from . import later",
    "resumed_parts/later.py": "",
    "resumed_parts/unused.py": "",
    "prompts/tone.md": "Be brief.",
    "system.txt": "The fee is $15.",
    "calls.log": "",
    "README.md": "An agent.",
    "golden.csv": "question,must_include\nFee?,$15\nAnd now?,$15\n",
}


def commit():
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in ["init", "-q"], ["add", *FILES], ["commit", "-qm", "A change"]:
        subprocess.run([*git, *words], check=True)


def edit(name):
    Path(name).write_text(FILES[name] + "\n# edited\n")


@pytest.fixture
def stopped(_empty_folder, monkeypatch):
    """A run with one of its two trials."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    commit()

    def stop(progress):
        if progress.saved:
            raise KeyboardInterrupt

    settings = Settings(concurrency=1)
    source = TargetSource(
        Target.find("resumed_agent.py:answer", settings), read_cases("golden.csv")
    )
    with Store.open() as store:
        with pytest.raises(KeyboardInterrupt):
            make_run(source, RunOptions(settings=settings, store=store, on_progress=stop))
        yield find_unfinished(store, None)
    for name in [name for name in sys.modules if name.startswith("resumed_")]:
        del sys.modules[name]


def resume(run, **options):
    source = UnfinishedRunSource(run, **options)
    return make_run(source, RunOptions(settings=source.settings, store=run._store))


def test_an_edit_to_anything_that_the_agent_uses_is_refused_until_it_is_put_back(stopped):
    used = "resumed_agent.py", "resumed_tools.py", "resumed_parts/later.py", "system.txt"
    for name in *used, "prompts/tone.md":
        edit(name)
        with pytest.raises(InputError, match=rf"^'{name}' changed since run .* start a new run"):
            resume(stopped)
        Path(name).write_text(FILES[name])
    assert resume(stopped).summary.trials == 2


def test_a_commit_that_changes_nothing_that_the_agent_uses_is_no_obstacle(stopped):
    for name in "README.md", "resumed_parts/unused.py", "calls.log", "golden.csv":
        edit(name)
    commit()
    assert resume(stopped).summary.rates["pass_rate"].passed == 2


def test_an_upgrade_of_a_package_that_it_imports_is_refused(stopped, monkeypatch):
    version = agent_files.version
    monkeypatch.setattr(agent_files, "version", lambda n: "99" if n == "orjson" else version(n))
    with pytest.raises(InputError, match=r"^'package orjson' changed"):
        resume(stopped)


def test_a_change_can_be_allowed_and_is_then_warned_of(stopped, caplog):
    edit("resumed_tools.py")
    assert resume(stopped, allow_changes=True).finished
    assert "'resumed_tools.py' changed since run 'answer-1' began" in caplog.text


def test_a_run_with_no_fingerprints_is_held_to_its_commit(stopped):
    del stopped._record.settings["agent_files"]
    old = Run(stopped._store, stopped._record)
    edit("README.md")
    with pytest.raises(InputError, match="files in the git repository changed"):
        resume(old)
    commit()
    with pytest.raises(InputError, match="the git commit changed from"):
        resume(old)
