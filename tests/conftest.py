import gc
import os
import secrets
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from whichlayer._tracing import state

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A job in the background ignores Ctrl-C, and so would every command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

REPOSITORY = Path(__file__).parent.parent


def pytest_sessionstart():
    # Collecting imports several frameworks, whose objects every later collection would walk.
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


def pytest_sessionfinish():
    if forked := sys.modules.get("forked"):
        forked.at_the_end.close()


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    """Every test starts in its own folder, with none of the developer's settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(state, "has_lookups", False)
    monkeypatch.setattr(state, "lookup_names", set())
    for name in list(os.environ):
        if name.startswith(("WHICHLAYER_", "OTEL_", "OPENAI_")) and "_TEST_" not in name:
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def public_data():
    """The folder of public labelled data sets, which are not part of the repository."""
    if not (folder := os.environ.get("WHICHLAYER_TEST_DATA")):
        pytest.skip("set WHICHLAYER_TEST_DATA to the folder of public data sets")
    return Path(folder)


@pytest.fixture
def postgres_url():
    """The URL of a new, empty database on the server that WHICHLAYER_TEST_POSTGRES names."""
    if not (server := os.environ.get("WHICHLAYER_TEST_POSTGRES")):
        lacking = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        lacking("set WHICHLAYER_TEST_POSTGRES to the URL that `.ci/postgres start FOLDER` prints")
    import psycopg
    from sqlalchemy import make_url

    name = f"whichlayer_test_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def llama_url():
    """A real llama.cpp server, whose model `smol` proves the protocol and judges badly."""
    if not (url := os.environ.get("WHICHLAYER_TEST_LLAMA")):
        lacking = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        lacking("set WHICHLAYER_TEST_LLAMA to the URL that `.ci/llama start FOLDER` prints")
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def store_url(request, tmp_path):
    """Runs a test once on each kind of database."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path / 'store.db'}"
