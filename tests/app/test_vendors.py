import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from typer.testing import CliRunner

from endpoint_server import CASE, FEES, Vendor, configure, target, trials_of
from judge_server import Response, fails
from servers import collector
from whichlayer_app._cli import several
from whichlayer_app._cli.commands import app
from whichlayer_evaluators import evaluate

RIGHT = {"answer": "The fee is $15.", "results": [FEES]}
REMOTE = """
import json, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from opentelemetry import context, propagate
import whichlayer as wl

wl.init(endpoint=sys.argv[1])

@wl.retriever(source="policies")
def search(query):
    return [{"id": "fees", "text": "The fee for M-4821 is $15."}] if "M-4821" in query else []

@wl.agent
def support(question):
    found = search(question if "please" in question else "fee")
    return found[0]["text"] if found else "I don't have that information."

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        token = context.attach(propagate.extract(self.headers))
        body = json.dumps({"answer": support(asked["q"])}).encode()
        context.detach(token)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


def whichlayer(*arguments):
    command = [sys.executable, "-m", "whichlayer_app", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=170)


def test_a_remote_agents_spans_join_the_trial_and_name_the_layer():
    labels = CASE | {"relevant_docs": "fees", "expected_sources": "policies"}
    cases = [
        labels | {"id": "kept", "question": "The fee for M-4821, please?"},
        labels | {"id": "lost", "question": "What is the fee for M-4821?"},
    ]
    Path("remote.py").write_text(REMOTE)
    with collector() as served:
        command = [sys.executable, "remote.py", served.url]
        env = os.environ | {"WHICHLAYER_HOME": "elsewhere"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as remote:
            try:
                url = f"http://127.0.0.1:{int(remote.stdout.readline())}"
                kept, lost = trials_of(target(url, 'answer = "answer"\nwait_for_spans = 40'), cases)
            finally:
                remote.kill()
    assert (kept.bucket, kept.checks["routing"].status) == ("correct", "pass")
    assert kept.trace_id == kept.exchange.trace_id
    assert (lost.bucket, lost.cause) == ("missed", "rewrite")
    assert 'policies for "fee"' in CliRunner().invoke(app, ["explain", "latest", "lost"]).stdout


def test_explain_and_the_json_report_show_the_exchange():
    with Vendor(Response(RIGHT, headers={"Api-Version": "2024-06"})) as vendor:
        trials_of(target(vendor.url, 'documents = "results"'))
    told = CliRunner().invoke(app, ["explain", "latest", "fee"]).stdout
    assert "HTTP 200 in " in told and "API version 2024-06, 1 result" in told
    assert "Fees  https://shop.example/fees  2024-03-01" in told
    report = json.loads(CliRunner().invoke(app, ["report", "latest", "--format", "json"]).stdout)
    assert report["trials"][0]["endpoint"]["results"][0]["title"] == "Fees"


def test_several_targets_run_at_once_and_one_that_stops_spoils_no_other():
    both_asked = threading.Barrier(2)

    def reply(_):
        both_asked.wait(100)
        return RIGHT

    Path("agent.py").write_text("def own(question):\n    return 'It is $20.'\n")
    with Vendor(reply) as vendor, Vendor(reply, fails(401)) as other:
        configure(target(vendor.url, name="a") + target(other.url, name="b"))
        done = whichlayer("run", "a", "b", "agent.py:own", "--trials", "1")
        assert done.returncode == 0, done.stderr
        assert done.stdout.splitlines()[-1].endswith("whichlayer compare a-1 b-1 own-1")
        assert not both_asked.broken
        vendor.script[:] = [RIGHT]
        again = whichlayer("run", "a", "b", "--name", "n")
    assert again.returncode == 2 and "n-b: error: target 'b' refused access" in again.stderr
    assert "n-a" in again.stdout and "whichlayer compare" not in again.stdout


def test_each_target_is_gated_and_an_undecided_one_can_still_be_compared():
    with Vendor({"answer": "It is $20.", "results": [FEES]}) as vendor:
        search = target(vendor.url, 'documents = "results"', name="b")
        configure(target(vendor.url, name="a") + search)
        done = whichlayer("run", "a", "b", "--rule", "pass_rate >= 0.5")
    assert done.returncode == 2 and done.stdout.endswith("whichlayer compare a-1 b-1\n")
    assert "a-1 failed its gate; b-1 finished, and has no verdict" in done.stderr


def test_one_targets_missing_secret_is_refused_before_any_target_is_called():
    keyed = 'answer = "answer"\nheaders = { X-Key = "{{env.UNSET_KEY}}" }'
    with Vendor(RIGHT) as vendor:
        configure(target(vendor.url, name="a") + target(vendor.url, keyed, name="b"))
        refused = CliRunner().invoke(app, ["run", "a", "b"])
    assert "UNSET_KEY" in str(refused.exception) and not vendor.received


def test_no_target_can_become_anothers_baseline(monkeypatch):
    started = {}
    monkeypatch.setattr(several, "_in_parallel", lambda made: started.update(made) or {"a-1": 0})
    configure('[gate]\nbaseline = "latest"\n')
    before = evaluate(lambda question: "The fee is $15.", [CASE])
    for flag, gated in ("--gate", True), ("--baseline=latest", True), ("--trials=1", False):
        started.clear()
        CliRunner().invoke(app, ["run", "x.py:a", "x.py:b", flag], catch_exceptions=False)
        assert [f"--baseline={before.id}" in each for each in started.values()] == [gated] * 2
