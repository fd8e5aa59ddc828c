"""A vendor on loopback, and a way to run it as a target in this process."""

import json
from contextlib import contextmanager
from pathlib import Path

from making import run_agent
from scripted_server import Response, ScriptedServer
from whichlayer_collector._store import Store
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._settings import load_settings

CASE = {"id": "fee", "question": "What is the fee?", "must_include": "$15"}
FEES = {
    "title": "Fees",
    "url": "https://shop.example/fees",
    "date": "2024-03-01",
    "snippet": "The fee is $15.",
}


class Vendor(ScriptedServer):
    """Plays its script, then repeats the last item: a Response, a body, or a function to either."""

    def __init__(self, *script):
        super().__init__(*script)
        self.received = []

    def respond(self, request):
        self.received.append(request)
        item = self.next_item()
        item = item(request) if callable(item) else item
        return item if isinstance(item, Response) else Response(item)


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
