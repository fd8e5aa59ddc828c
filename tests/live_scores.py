"""Scores of live traces put straight in a store, and a webhook that keeps what it is sent."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count

from whichlayer_collector._store import LiveCheck, LiveScore
from whichlayer_collector._store.backlog import _row
from whichlayer_collector._store.live_counts import replace_live
from whichlayer_evaluators._live.alerts import Watcher
from whichlayer_evaluators._model.result import Layer
from whichlayer_evaluators._settings import Settings

MINUTE = 60 * 10**9
HOUR = 60 * MINUTE
START = 1_700_000_000 * 10**9
_keys = count(1)


def add_scores(store, start_ns, good, bad=0, layer="rewrite", over=HOUR, **fields):
    """Spread over an hour. Returns the ids of the bad ones."""
    rows, total = [], good + bad
    for at in range(total):
        key, failed = next(_keys), (at + 1) * bad // total > at * bad // total
        check = LiveCheck("fail", 0, "dropped 'M-1'") if failed else LiveCheck("pass", 1)
        values = {
            "question": f"Where is payout {at}?",
            "failed": failed,
            "layer": layer if failed else None,
            "reason": check.reason,
            "checks": {"rewrite": check},
        }
        when = start_ns + at * over // total
        rows.append(_row(key, LiveScore(trace_id=f"{key:032x}", start_ns=when, **values | fields)))
    with store._database.writing() as connection:
        replace_live(connection, [], rows)
    return [row["trace_id"] for row in rows if row["failed"]]


def watcher(store, *rules, webhooks=(), topics=("fees", "payouts")):
    alerts = [{"rule": rule} for rule in rules]
    settings = Settings(alerts=alerts, webhooks=webhooks, monitor={"settle": 0})
    checks = {"rewrite": Layer.REWRITE, "faithfulness": Layer.GENERATION}
    return Watcher(store, settings, checks, topics)


@contextmanager
def webhook():
    """Has `url`, the bodies `taken`, and `faults`: statuses to answer first."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.faults.pop(0) if server.faults else 200
            if status == 200:
                server.taken.append(body)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.taken, server.faults = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/hook/s3cret"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
