import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from whichlayer_evaluators import evaluate
from whichlayer_evaluators._settings import load

CORPUS = [
    {"id": "tea", "text": "Green tea is brewed at 80 degrees for two minutes."},
    {"id": "bread", "text": "Rye bread is baked at 220 degrees for an hour."},
]


@pytest.fixture
def answer(repository, monkeypatch):
    # Each test starts with no declared search, so the example must be imported again.
    monkeypatch.delitem(sys.modules, "search_agent", raising=False)
    Path("corpus.jsonl").write_text("\n".join(map(json.dumps, CORPUS)))
    return load("examples/search_agent.py:answer", repository)


def diagnoses(agent, cases, **inputs):
    inputs["corpus"] = str(Path.cwd())
    run = evaluate(agent, [case | {"inputs": inputs} for case in cases])
    return [(trial.bucket, trial.cause) for trial in run.trials()]


def test_by_extraction_it_answers_hands_off_and_misses_a_synonym(answer):
    cases = [
        {"question": "How is green tea brewed?", "must_include": "80", "relevant_docs": "tea"},
        {"question": "Who invented the telephone?", "should_escalate": True},
        {"question": "How hot for a loaf?", "must_include": "220", "relevant_docs": "bread"},
    ]
    found = diagnoses(answer, cases)
    assert found == [("correct", None), ("escalated", None), ("missed", "retrieval")]


class ModelThatMisquotes(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", "content": "Green tea is brewed at 95 degrees [tea]."}
        if request["messages"][-1]["role"] == "user":
            call = {"name": "search", "arguments": '{"query": "green tea", "source": "corpus"}'}
            message |= {"tool_calls": [{"id": "1", "type": "function", "function": call}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())


def test_a_model_that_misquotes_its_hit_is_blamed(answer, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), ModelThatMisquotes) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        case = {"question": "How is tea brewed?", "must_include": "80", "relevant_docs": "tea"}
        found = diagnoses(answer, [case], model="any")
        server.shutdown()
    assert found == [("wrong", "generation")]
