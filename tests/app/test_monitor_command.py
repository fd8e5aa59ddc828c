"""`whichlayer monitor` and `serve --monitor`, as real processes."""

import re
import subprocess
import sys
import time
from pathlib import Path

from live_traffic import asked, monitored, send
from servers import collector
from whichlayer_app._demo import support
from whichlayer_collector._store import Store
from whichlayer_evaluators import evaluate

DIES_ONCE = """
import os
from whichlayer_evaluators import Result

def dies_once(trace, case):
    if not os.path.exists("died"):
        open("died", "w").close()
        os._exit(9)
    return Result.passed()
"""


def whichlayer(*arguments):
    command = [sys.executable, "-m", "whichlayer_app", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_once_prints_what_it_scored_by_check_and_layer():
    with Store.open() as store:
        send(store, asked(1), asked(2, query="fee"), asked(3)[1:], asked(4, ending="closed early"))
    done = whichlayer("monitor", "--once")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Scored 2 traces: 1 failed, 0 could not be measured")
    assert re.search(r"rewrite +rewrite +1 +1 +0 +0\n", done.stdout)
    assert re.search(r"rewrite +1 +0+2 +query 'fee' dropped 'M-4821'", done.stdout)
    assert "Left out: 1 abandoned by the user.\nNot scored yet: 1 trace." in done.stdout


def test_the_trials_of_a_real_run_are_not_live_traffic():
    evaluate(support, [{"question": "What is the payout fee?"}])
    with Store.open() as store:
        tally = monitored(store)
    assert (tally.scored, tally.left_out) == (0, {"from evaluation runs": 1})


def test_the_server_starts_its_monitor_again_when_it_dies():
    Path("own.py").write_text(DIES_ONCE)
    Path("whichlayer.toml").write_text(
        'checks = ["own.py:dies_once"]\n[monitor]\ninterval = 0.05\nsettle = 0\n'
    )
    with Store.open() as store:
        send(store, asked(1))
        with collector(arguments=["--monitor"]) as server:
            deadline = time.monotonic() + 90
            while not Path("died").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            send(store, asked(2, query="fee"))
            while not store.live.of(f"{2:032x}") and time.monotonic() < deadline:
                time.sleep(0.05)
            assert "The monitor ended with code 9" in server.log.read_text()
        assert server.process.returncode == 0
        monitored(store, ahead=20)
        assert [score.layer for score in store.live.between()] == [None, "rewrite"]
