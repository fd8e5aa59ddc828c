"""A vendor on loopback, and a way to run it as a target in this process."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from judge_server import Response
from whichlayer_collector._store import Store
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._runs import run_agent
from whichlayer_evaluators._settings import load_settings

CASE = {"id": "fee", "question": "What is the fee?", "must_include": "$15"}
FEES = {
    "title": "Fees",
    "url": "https://shop.example/fees",
    "date": "2024-03-01",
    "snippet": "The fee is $15.",
}


@dataclass
class Received:
    path: str
    headers: dict
    body: object


class Vendor:
    """Plays its script, then repeats the last item: a Response, a body, or a function to either."""

    def __init__(self, *script):
        self.script, self.received = list(script), []
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Received(self.path, headers, json.loads(sent) if sent else None)
                owner.received.append(request)
                item = owner.script.pop(0) if len(owner.script) > 1 else owner.script[0]
                item = item(request) if callable(item) else item
                reply = item if isinstance(item, Response) else Response(item)
                body = reply.body
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    for name, value in {"Content-Length": len(data), **reply.headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def target(url, lines='answer = "answer"', name="v"):
    body = "" if "body =" in lines else 'body = { q = "{{question}}" }\n'
    return f'[targets.{name}]\nurl = "{url}"\n{body}{lines}\n'


def configure(settings, cases=(CASE,)):
    Path("whichlayer.toml").write_text(f'cases = "cases.json"\nconcurrency = 1\n{settings}')
    Path("cases.json").write_text(json.dumps(list(cases)))


@contextmanager
def ran(settings, cases=(CASE,), **options):
    configure(settings, cases)
    with Store.open() as store:
        golden = read_cases("cases.json")
        yield run_agent(None, golden, load_settings(), store, name=None, target="v", **options)


def trials_of(settings, cases=(CASE,), **options):
    with ran(settings, cases, **options) as run:
        return list(run.trials())
