"""Wrong tokens are held back and logged, and the right one is not."""

import asyncio
from types import SimpleNamespace

import httpx
import pytest

from whichlayer_app._web.server import wrong_tokens

TOKEN = "a-long-enough-secret"


@pytest.fixture
def token():
    return TOKEN


@pytest.fixture
def waits(monkeypatch):
    """The waits that were begun. None ends until `over` is set."""
    found = SimpleNamespace(seconds=[], over=asyncio.Event())

    async def sleep(seconds):
        found.seconds.append(seconds)
        await found.over.wait()

    monkeypatch.setattr(wrong_tokens, "asyncio", SimpleNamespace(sleep=sleep))
    return found


def test_the_right_token_is_answered_while_many_wrong_ones_wait(app, waits, caplog):
    async def send():
        transport = httpx.ASGITransport(app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:

            def ask(token):
                return client.get("/api/stats", headers={"Authorization": f"Bearer {token}"})

            wrong = [asyncio.create_task(ask(f"guess-{n}")) for n in range(200)]
            right = await ask(TOKEN)
            login = await client.post("/login", data={"token": TOKEN})
            assert (right.status_code, login.status_code) == (200, 303)
            assert not any(each.done() for each in wrong)
            waits.over.set()
            assert {reply.status_code for reply in await asyncio.gather(*wrong)} == {401}

    asyncio.run(send())
    assert waits.seconds == sorted(waits.seconds)
    assert (len(waits.seconds), waits.seconds[0], waits.seconds[-1]) == (200, 0.05, 2)
    assert "refused a wrong token from 127.0.0.1" in caplog.text
    assert "guess" not in caplog.text


def test_the_login_and_the_pages_hold_back_a_wrong_token_but_not_a_missing_one(client, waits):
    waits.over.set()
    assert client.get("/api/stats").status_code == 401
    assert waits.seconds == []
    assert client.post("/login", data={"token": "guess"}).status_code == 403
    headers = {"Authorization": "Bearer guess", "Accept": "text/html"}
    assert client.get("/", headers=headers, follow_redirects=False).status_code == 303
    assert waits.seconds == [0.05, 0.1]
