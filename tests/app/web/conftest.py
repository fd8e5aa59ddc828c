"""Stores, servers and a browser for the tests of pages.

A test sees the demo's runs if it asks for `demo_home`, and an empty store otherwise.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import uvicorn
from fastapi.testclient import TestClient

from whichlayer_app._web.server import build_app, listen, url_of
from whichlayer_collector._receiver import Receiver
from whichlayer_collector._store import Store


def _lacking(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def _demo_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    env = {k: v for k, v in os.environ.items() if not k.startswith(("WHICHLAYER_", "OTEL_"))}
    command = [sys.executable, "-m", "whichlayer_app", "demo"]
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return folder / ".whichlayer"


@pytest.fixture
def demo_home(_demo_once, tmp_path):
    """This test's home folder, with the runs demo-before and demo-after, and demo.csv."""
    return shutil.copytree(_demo_once, tmp_path / ".whichlayer")


@pytest.fixture
def store(request):
    if "demo_home" in request.fixturenames:
        request.getfixturevalue("demo_home")
    with Store.open() as opened:
        yield opened


@pytest.fixture
def token():
    """Override it to test a server that needs a login."""
    return


@pytest.fixture
def app(store, token):
    with Receiver(store, 2**24) as receiver:
        yield build_app(store, receiver, token)


@pytest.fixture
def client(app):
    with TestClient(app, base_url="http://localhost:4318") as opened:
        yield opened


@pytest.fixture
def serving():
    """Serves an application from a thread until the test ends, and returns its URL."""
    with ExitStack() as stack:

        def serve(app):
            listener = stack.enter_context(listen("127.0.0.1", 0, guarded=False))
            config = uvicorn.Config(
                app, log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=5
            )
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            return url_of(listener)

        yield serve


@pytest.fixture
def site(app, serving):
    """The URL of the pages."""
    return serving(app)


@pytest.fixture
def browser():
    """Not shared between tests: Playwright keeps an event loop running in this thread."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        _lacking("install Chromium, as in `apt-get install chromium`")
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=program)
        yield opened
        opened.close()


@pytest.fixture
def console_errors():
    """What the page has complained of. A test that expects a complaint takes it out."""
    return []


@pytest.fixture
def page(site, browser, console_errors):
    """Takes paths, as in page.goto("/traces"). Any error in its console fails the test."""
    opened = browser.new_context(base_url=site).new_page()
    opened.on("console", lambda said: said.type == "error" and console_errors.append(said.text))
    opened.on("pageerror", lambda error: console_errors.append(str(error)))
    yield opened
    assert console_errors == []


@pytest.fixture
def assert_accessible():
    """Fails on what axe-core finds serious, in the light scheme or the dark."""
    if not (script := os.environ.get("WHICHLAYER_TEST_AXE")):
        _lacking("set WHICHLAYER_TEST_AXE to the path that `.ci/axe` prints")

    def check(page):
        page.evaluate(Path(script).read_text())
        for scheme in "dark", "light":
            page.emulate_media(color_scheme=scheme)
            # Preloading fetches stylesheets, which the content security policy may refuse.
            found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
            serious = [
                (scheme, fault["id"], [node["html"] for node in fault["nodes"][:3]])
                for fault in found["violations"]
                if fault["impact"] in ("serious", "critical")
            ]
            assert serious == []

    return check
