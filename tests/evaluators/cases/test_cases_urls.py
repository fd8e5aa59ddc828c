import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._cases.tables import source

SHEET = "id,question\n1,Größe 東京\n".encode()


@pytest.fixture
def serve(monkeypatch):
    """Starts a server with one reply. Returns its URL, and the Authorization headers it got."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(status=200, body=SHEET, headers=()):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append(self.headers["Authorization"])
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        return f"http://127.0.0.1:{server.server_port}/export", seen

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_redirect_is_followed_but_the_token_stays_with_the_first_server(serve, monkeypatch):
    monkeypatch.setenv("WHICHLAYER_CASES_TOKEN", "t0ken")
    target, at_target = serve()
    url, at_first = serve(307, b"", [("Location", target)])
    assert read_cases(url).cases[0].question == "Größe 東京"
    assert (at_first, at_target) == (["Bearer t0ken"], [None])


def test_a_refusal_says_how_to_sign_in_and_hides_the_urls_key(serve):
    url, _ = serve(401, b"")
    with pytest.raises(InputError, match=r"401\. Set WHICHLAYER_CASES_TOKEN") as refusal:
        read_cases(f"{url}?key=hidden")
    assert "hidden" not in str(refusal.value)


def test_a_download_that_was_cut_short_is_not_a_smaller_set(serve):
    url, _ = serve(headers=[("Content-Length", "999")])
    with pytest.raises(InputError, match="cannot be downloaded"):
        read_cases(url)


def test_a_download_stops_at_the_size_limit(serve, monkeypatch):
    monkeypatch.setattr(source, "MOST_BYTES", 10)
    with pytest.raises(InputError, match="larger than"):
        read_cases(serve()[0])
