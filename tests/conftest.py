import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from whichlayer._tracing import state

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A job in the background ignores Ctrl-C, and so would every command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

REPOSITORY = Path(__file__).parent.parent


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
    folder = Path(os.environ.get("WHICHLAYER_TEST_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set WHICHLAYER_TEST_DATA to the folder of public data sets")
    return folder
