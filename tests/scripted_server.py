"""An HTTP server on loopback that plays a script."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: object
    """Text, JSON, or an iterator of bytes that are sent as they come."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    headers: dict
    body: object


class ScriptedServer:
    """A context manager. A subclass has `respond`, from what was Received to a Response."""

    def __init__(self, *script):
        self.script = list(script)
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Received(self.path, headers, json.loads(sent) if sent else None)
                response = owner.respond(request)
                body, usual = response.body, {"Content-Type": "application/json"}
                if not isinstance(body, Iterator):
                    data = (body if isinstance(body, str) else json.dumps(body)).encode()
                    body, usual["Content-Length"] = [data], len(data)
                with suppress(ConnectionError):
                    self.send_response(response.status)
                    for name, value in (usual | response.headers).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    for chunk in body:
                        self.wfile.write(chunk)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(64)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def next_item(self):
        """The script's items in order, and then the last one again."""
        return self.script.pop(0) if len(self.script) > 1 else self.script[0]
