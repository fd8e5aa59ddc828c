"""A scripted Chat Completions server on loopback, for playing a judge's faults."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def says(content, *, finish="stop", refusal=None, tokens=(100, 20)):
    """A completion. Content that is not text is sent as JSON."""
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, "refusal": refusal}
    usage = tokens and {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return Response({"choices": [choice], "usage": usage})


def fails(status, message="It failed.", *, headers=None, **details):
    return Response({"error": {"message": message, **details}}, status, headers or {})


class JudgeServer:
    """Plays its script in order, and then repeats the last item. Use it as a context manager.

    An item is a Response, the content of a completion, or a function from the request's body to
    either. `requests` holds the bodies, and `headers` their headers.
    """

    def __init__(self, *script):
        self.script = list(script)
        self.requests, self.headers = [], []
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                response = owner._respond(request, self.headers)
                body = response.body
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                headers = {"Content-Type": "application/json", "Content-Length": len(data)}
                with suppress(ConnectionError):
                    self.send_response(response.status)
                    for name, value in (headers | response.headers).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(64)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, request, headers):
        with self._lock:
            self.requests.append(request)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            item = self.script.pop(0) if len(self.script) > 1 else self.script[0]
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            item = item(request) if callable(item) else item
            return item if isinstance(item, Response) else says(item)
        finally:
            with self._lock:
                self._at_once -= 1
