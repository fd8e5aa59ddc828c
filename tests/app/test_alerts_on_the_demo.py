"""The demo's agent, the monitor and a webhook, together."""

import subprocess
import sys
from pathlib import Path

from live_scores import webhook
from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts import Watcher, alert_states
from whichlayer_evaluators._live.monitor import BatchScorer, Monitor
from whichlayer_evaluators._settings import load_settings

USERS = """
import sys
import whichlayer as wl
from whichlayer_app._demo import CASES, support
from whichlayer_evaluators._cases import read_cases

wl.init()
questions = [c.question for c in read_cases(CASES).cases if not c.history]
for line in sys.stdin:
    for question in questions:
        support(question, scrub_ids=line == "broken\\n")
    print(wl.flush(), flush=True)
"""
SETTINGS = """
[monitor]
settle = 0

[[alerts]]
rule = "failed <= 5%"
window = "1h"

[[webhooks]]
url_env = "HOOK"
"""


def test_steady_traffic_is_quiet_and_a_broken_rewrite_raises_one_alert(monkeypatch):
    Path("whichlayer.toml").write_text(SETTINGS)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        webhook() as hook,
        Store.open() as store,
        subprocess.Popen([sys.executable, "-c", USERS], **pipes) as users,
    ):
        monkeypatch.setenv("HOOK", hook.url)
        settings = load_settings()
        scorer = BatchScorer(store, settings)

        def traffic(kind):
            print(kind, file=users.stdin, flush=True)
            assert users.stdout.readline() == "True\n"
            watcher = Watcher(store, settings, scorer.checks, ())
            Monitor(store, settings, scorer, [watcher]).once()

        for _ in range(2):
            traffic("steady")
            assert {each.status for each in alert_states(store)} == {"ok"}
        assert hook.taken == []
        for _ in range(3):
            traffic("broken")
        (alert,) = hook.taken
        assert (alert["status"], alert["layer"]) == ("firing", "rewrite")
        assert len(alert["samples"]) == 3
        for sample in alert["samples"]:
            assert "dropped 'm-" in sample["reason"].lower()
            assert store.spans(sample["trace_id"])
