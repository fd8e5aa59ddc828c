import signal
import socket
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from typer.testing import CliRunner

from whichlayer_app._cli import monitor
from whichlayer_app._cli import score as score_command
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError
from whichlayer_evaluators._evaluation.workers import Cluster
from whichlayer_evaluators._evaluation.workers import cluster as client
from whichlayer_evaluators._live.monitor import BatchScorer
from whichlayer_evaluators._runs import documents_of, find_run
from whichlayer_evaluators._settings import Settings, load_settings

TRACES, CASES = 230, 20
# Three shares, so the worker dies with one half done and others in flight.
FATAL_CHECK = """
import os, signal
from contextlib import suppress
from whichlayer_evaluators import Result

def fatal(trace, case):
    if case.id == "c4":
        with suppress(FileNotFoundError):
            os.unlink("armed")
            os.kill(os.getpid(), signal.SIGKILL)
    return Result.passed(1)

def spell(store):
    return str
"""


@pytest.fixture(autouse=True)
def _in_process(_empty_folder, repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "benchmarks")
    for command in monitor, score_command:
        monkeypatch.setattr(command, "reserved_output", lambda: nullcontext(sys.stdout))
    monkeypatch.setattr(monitor, "_stop_on_signals", lambda stop: None)
    monkeypatch.setattr(monitor.gc, "freeze", lambda: None)


@pytest.fixture
def store(postgres_url, monkeypatch):
    monkeypatch.setenv("WHICHLAYER_DB", postgres_url)
    with Store.open() as store:
        yield store


@pytest.fixture
def nobody():
    """The address of a port that is ours, and that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def whichlayer(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def results(store, name):
    run = find_run(store, name)
    return list(run.trials()), run.summary, documents_of(run), run._details.unmatched_traces


def test_a_cluster_gives_the_results_of_one_process_though_a_worker_is_killed(
    store, tmp_path, monkeypatch
):
    from workload import traffic
    from workload.loopback import loopback_cluster

    traffic.fill(store.server_url, TRACES, CASES + 1)
    traffic.write_cases(Path("cases.jsonl"), CASES)
    matched = sum(number % (CASES + 1) < CASES for number in range(TRACES))
    Path("fatal_check.py").write_text(FATAL_CHECK)
    Path("whichlayer.toml").write_text('cases = "cases.jsonl"\nchecks = ["fatal_check.py:fatal"]')
    whichlayer("score", "--traces", "store", "--name", "alone")
    alone = results(store, "alone")
    spell = sys.modules["fatal_check"].spell

    with loopback_cluster(tmp_path, workers=2) as dask:
        on_cluster = "--cluster", dask.address
        Path("armed").touch()
        whichlayer("score", "--traces", "store", "--name", "spread", *on_cluster)
        assert {worker.poll() for worker in dask.workers} == {None, -signal.SIGKILL}
        trials, *_ = spread = results(store, "spread")
        assert len(trials) == len({trial.trace_id for trial in trials}) == matched
        assert spread == alone

        whichlayer("score", "--run", "alone", "--name", "again", *on_cluster)
        assert results(store, "again") == alone

        whichlayer("score", "--run", "alone", "--only-errors", "--name", "errors", *on_cluster)
        assert results(store, "errors") == alone

        Path("answers.csv").write_text("id,answer\nc0,It is P-0.\nc1,It is P-9.\n")
        whichlayer("score", "--answers", "answers.csv", "--name", "rows", *on_cluster)
        assert [trial.passed for trial in results(store, "rows")[0][:3]] == [True, False, None]

        whichlayer("grade", "alone", "--case", "c1")
        grades = Path("whichlayer-grades.yaml")
        grades.write_text(grades.read_text().replace("grade:\n", "grade: partial\n"))
        whichlayer("score", "--run", "alone", "--name", "graded", *on_cluster)
        by_people = [trial.case for trial in results(store, "graded")[0] if trial.graded_by_people]
        assert by_people == [trial.case for trial in trials if trial.case == "c1"] != []

        whichlayer("monitor", "--once", *on_cluster)
        ids, settings = list(store.trace_ids()), load_settings()
        assert store.live.count() == TRACES
        for here in BatchScorer(store, settings)(ids[::10], 2**62):
            (there,) = store.live.of(here.trace_id)
            assert (there.checks, there.layer) == (here.scores[0].checks, here.scores[0].layer)

        with Cluster(dask.address, store, settings) as cluster:
            shares = iter(range(1000))
            assert next(cluster.map(spell, shares)) == "0"
            assert next(shares) == 2, "one thread is left, which has room for two shares"

        with monkeypatch.context() as patch:
            patch.setattr(client, "fingerprints", lambda checks, _: dict.fromkeys(checks, "new"))
            with pytest.raises(InputError, match=r"other code for the check .* restart them"):
                whichlayer("score", "--run", "alone", *on_cluster)

        with Cluster(dask.address, store, settings) as cluster, monkeypatch.context() as patch:
            patch.setattr(client, "own_version", lambda: "99.0")
            with pytest.raises(InputError, match=r"the worker \S+ has whichlayer .* has 99\.0"):
                whichlayer("score", "--run", "alone", *on_cluster)
            # As for a worker that joins once the work has begun.
            with pytest.raises(InputError, match=r"a worker on .* this command has 99\.0"):
                list(cluster.map(spell, [1]))

        with Cluster(dask.address, store, settings) as cluster:
            dask.scheduler.kill()
            dask.scheduler.wait()
            with pytest.raises(InputError, match="Dask scheduler at"):
                list(cluster.map(spell, [1]))


@pytest.mark.parametrize("command", [("score", "--run", "latest"), ("monitor", "--once")])
def test_a_sqlite_store_is_refused(command, nobody):
    with pytest.raises(InputError, match=r"is SQLite\. Set WHICHLAYER_DB"):
        whichlayer(*command, "--cluster", nobody)


def test_what_cannot_work_is_refused_before_a_run_is_made(store, nobody, monkeypatch):
    def refused(match, address, *more):
        with pytest.raises(InputError, match=match):
            whichlayer("score", "--traces", "store", "--cluster", address, *more)

    for address in "", "127.0.0.1", ":8786", "127.0.0.1:port", f"http://{nobody}":
        with pytest.raises(InputError, match="Give a scheduler's address"):
            Cluster(address, store, Settings())
    refused("cannot share one cap", nobody, "--judge", "any", "--max-cost", "1")
    monkeypatch.setattr(client, "_SECONDS_TO_CONNECT", 0.2)
    refused(f"cannot reach a Dask scheduler at tcp://{nobody}", nobody)
    monkeypatch.setitem(sys.modules, "distributed", None)
    refused(r"extra \[cluster\]", nobody)
    assert store.runs.all() == []
