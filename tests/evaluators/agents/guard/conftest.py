import os

import pytest

from guarded.model import Model


@pytest.fixture(autouse=True)
def _shop(monkeypatch, repository):
    """Child processes find the shop's agents, and no framework reports to its maker."""
    path = filter(None, [str(repository / "tests"), os.environ.get("PYTHONPATH")])
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(path))
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


@pytest.fixture
def model(monkeypatch):
    with Model() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
