"""What a release offered still works, and what it stored still opens."""

import gzip
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from release.surface import SNAPSHOT, surface
from whichlayer_app._cli._main import app
from whichlayer_collector._store import Store

RELEASES = sorted(path for path in Path(__file__).parent.glob("stored/*") if path.is_dir())


def test_no_public_name_flag_route_or_setting_is_gone():
    assert set(SNAPSHOT.read_text().splitlines()) - surface() == set()


def test_none_was_added_by_accident():
    added = surface() - set(SNAPSHOT.read_text().splitlines())
    assert not added, "Make it private, or promise it: python tests/release/surface.py"


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    """The folder of what a release stored. A copy of its store is the one in use."""
    Path(".whichlayer").mkdir()
    packed = (request.param / "store.db.gz").read_bytes()
    Path(".whichlayer/store.db").write_bytes(gzip.decompress(packed))
    return request.param


def command(*arguments, code=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stdout


def assert_holds(now, then):
    """Keys may have been added since, and none may have changed."""
    if isinstance(then, dict):
        for key in then:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


def test_an_earlier_store_gives_the_report_that_it_gave_then(release):
    then = json.loads((release / "report.json").read_text())
    assert_holds(json.loads(command("report", "before", "--format", "json")), then)


def test_its_traces_and_labels_open_whole(release):
    then = json.loads((release / "traces.json").read_text())
    assert_holds(json.loads(command("traces", "--format", "json")), then)
    assert "dropped 'M-4821'" in command("explain", "after", "q16")
    with Store.open() as store:
        assert [label.reviewer for label in store.labels.list()] == ["first reviewer"]


def test_an_earlier_json_report_still_serves_as_a_baseline(release):
    verdict = command("gate", "after", "--baseline", release / "report.json", code=1)
    assert "rewrite" in verdict.splitlines()[-1]
