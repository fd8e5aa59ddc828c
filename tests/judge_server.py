"""A scripted Chat Completions server on loopback, for playing a judge's faults."""

import json
import threading

from scripted_server import Response, ScriptedServer


def says(content, *, finish="stop", refusal=None, tokens=(100, 20)):
    """A completion. Content that is not text is sent as JSON."""
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, "refusal": refusal}
    usage = tokens and {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return Response({"choices": [choice], "usage": usage})


def fails(status, message="It failed.", *, headers=None, **details):
    return Response({"error": {"message": message, **details}}, status, headers or {})


class JudgeServer(ScriptedServer):
    """Plays its script in order, and then repeats the last item. Use it as a context manager.

    An item is a Response, the content of a completion, or a function from the request's body to
    either. `requests` holds the bodies, and `headers` and `paths` the rest.
    """

    def __init__(self, *script):
        super().__init__(*script)
        self.url += "/v1"
        self.requests, self.headers, self.paths = [], [], []
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()

    def respond(self, request):
        with self._lock:
            self.requests.append(request.body)
            self.headers.append(request.headers)
            self.paths.append(request.path)
            item = self.next_item()
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            item = item(request.body) if callable(item) else item
            return item if isinstance(item, Response) else says(item)
        finally:
            with self._lock:
                self._at_once -= 1
