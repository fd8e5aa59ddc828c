"""The distribution whichlayer-sdk, built from its folder and installed with nothing else.

WHICHLAYER_TEST_PYTHONS lists interpreters, as PATH lists folders. The first gets the lowest
versions that the SDK allows, beside an old protobuf, and the others get the newest.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from whichlayer import _versions
from whichlayer_collector._dialects import assemble

PYTHONS = list(filter(None, os.environ.get("WHICHLAYER_TEST_PYTHONS", "").split(os.pathsep)))


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]


def output_of(*command, cwd=None):
    # The lock pins the newest versions for other Pythons.
    env = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PIP_CONSTRAINT")}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk") / "sdk"
    shutil.copytree(repository / "sdk", folder, ignore=shutil.ignore_patterns("__pycache__"))
    output_of(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=folder)
    [built] = folder.glob("dist/*.whl")
    return built


def test_both_distributions_have_one_version_and_one_licence(repository):
    assert project(repository / "sdk")["version"] == project(repository)["version"]
    assert (repository / "sdk/LICENSE").read_bytes() == (repository / "LICENSE").read_bytes()


@pytest.mark.parametrize("python", PYTHONS)
def test_the_sdk_alone_is_small_and_records_masks_sends_and_guards(
    python, wheel, repository, receiver, tmp_path
):
    output_of(python, "-m", "venv", "--without-pip", "env")
    pip = [sys.executable, "-m", "pip", "--python", "env", "--disable-pip-version-check"]
    if python == PYTHONS[0]:
        lowest = [each.replace(">=", "==") for each in project(repository / "sdk")["dependencies"]]
        output_of(*pip, "install", wheel, *lowest, "protobuf==3.20.3")
    else:
        output_of(*pip, "install", wheel)
        names = [
            line.partition("=")[0] for line in output_of(*pip, "list", "--format=freeze").split()
        ]
        others = {name for name in names if not name.startswith("opentelemetry-")}
        assert others == {"whichlayer-sdk", "orjson", "typing_extensions"}
    files = (tmp_path / "env").glob("lib/*/site-packages/**/*")
    assert sum(file.stat().st_size for file in files) < 20_000_000
    for provider in "ours", "joined":
        receiver.spans.clear()
        output_of("env/bin/python", Path(__file__).with_name("service.py"), receiver.url, provider)
        [trace] = assemble(receiver.spans)
        assert (trace.answer, trace.span_count, trace.gap) == ("Größe 東京", 6, None)
        assert (trace.documents[0].id, trace.input_tokens) == ("login", 3)
        assert "hunter2" not in repr(receiver.spans) and "a1b2c3" not in repr(receiver.spans)


@pytest.mark.parametrize(("sdk", "is_reported"), [("9.0", True), ("1.0", False)])
def test_two_versions_in_one_environment_are_reported(monkeypatch, caplog, sdk, is_reported):
    for name, version in ("whichlayer", "1.0"), ("whichlayer_sdk", sdk):
        (folder := Path(f"{name}-{version}.dist-info")).mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    monkeypatch.syspath_prepend(Path.cwd())
    _versions.report_mixed_versions()
    assert ("whichlayer 1.0 and whichlayer-sdk" in caplog.text) is is_reported
