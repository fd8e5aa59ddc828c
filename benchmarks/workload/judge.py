"""A judge on loopback that agrees at once, in the form that Ragas or DeepEval asks for."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_CLAIMS = ["The first claim.", "The second claim.", "The third claim."]
_WHY = {"reason": "The passage says so."}
# By a name that the request's schema holds. The first that is found decides.
_REPLIES: dict[str, object] = {
    "NLIStatementOutput": {"statements": [{"statement": c, "verdict": 1} | _WHY for c in _CLAIMS]},
    "StatementGeneratorOutput": {"statements": _CLAIMS},
    "ContextRecallOutput": {
        "classifications": [{"statement": c, "attributed": 1} | _WHY for c in _CLAIMS[:2]]
    },
    "ContextPrecisionOutput": {"verdict": 1} | _WHY,
    "FaithfulnessVerdict": {"verdicts": [{"verdict": "yes"} | _WHY] * 3},
    "ContextualRecallVerdict": {"verdicts": [{"verdict": "yes"} | _WHY] * 2},
    "ContextualPrecisionVerdict": {"verdicts": [{"verdict": "yes"} | _WHY] * 5},
    '"Truths"': {"truths": _CLAIMS},
    '"Claims"': {"claims": _CLAIMS},
}


class Judge(ThreadingHTTPServer):
    calls = 0

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Judge

    def do_POST(self) -> None:
        asked = self.rfile.read(int(self.headers["Content-Length"])).decode()
        reply = next((reply for name, reply in _REPLIES.items() if name in asked), None)
        if reply is None:
            self.send_error(400, "this judge has no reply for that schema")
            return
        self.server.calls += 1
        message = {"role": "assistant", "content": json.dumps(reply)}
        completion = {
            "id": "instant",
            "object": "chat.completion",
            "created": 0,
            "model": "instant",
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }
        body = json.dumps(completion).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def instant_judge() -> Iterator[Judge]:
    with Judge(("127.0.0.1", 0), _Handler) as judge:
        threading.Thread(target=judge.serve_forever, daemon=True).start()
        try:
            yield judge
        finally:
            judge.shutdown()
