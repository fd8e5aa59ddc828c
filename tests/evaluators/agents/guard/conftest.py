import os

import pytest


@pytest.fixture(autouse=True)
def _shop(monkeypatch, repository):
    """Child processes find the shop's agents, and no framework reports to its maker."""
    path = filter(None, [str(repository / "tests"), os.environ.get("PYTHONPATH")])
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(path))
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
