"""Headers, the login, and requests from other origins and hosts."""

import subprocess
import sys
import time

import pytest
from starlette.responses import HTMLResponse

TOKEN = "a-long-secret"
BROWSER = {"Accept": "text/html"}
PROTOBUF = {"Content-Type": "application/x-protobuf"}
SPAN = {"traceId": "ab" * 16, "spanId": "cd" * 8, "name": "step"}
EXPORT = {"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]}
PATHS = ["/", "/traces", "/review", "/golden", "/compare", "/api/stats", "/metrics", "/nowhere"]
with_token = pytest.mark.parametrize("token", [TOKEN])


def log_in(client, **fields):
    return client.post("/login", data={"token": TOKEN, **fields}, follow_redirects=False)


def assert_protected(reply):
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert reply.headers["x-content-type-options"] == "nosniff"
    assert reply.headers["cross-origin-resource-policy"] == "same-origin"
    assert "access-control-allow-origin" not in reply.headers


def test_pages_errors_and_refusals_all_carry_the_headers(client):
    replies = [client.get(path) for path in ("/traces", "/static/style.css", "/api/stats", "/no")]
    replies += [client.get("/traces?ending=odd"), client.put("/traces")]
    replies.append(client.get("/", headers={"Host": "other.example"}))
    assert [reply.status_code for reply in replies] == [200, 200, 200, 404, 400, 405, 403]
    for reply in replies:
        assert_protected(reply)
    assert replies[0].headers["cache-control"] == "no-store"


def test_a_fault_of_ours_is_a_page_without_its_details(app, store, monkeypatch):
    from fastapi.testclient import TestClient

    monkeypatch.setattr(store, "spans", lambda id: {}["private detail"])
    client = TestClient(app, base_url="http://localhost", raise_server_exceptions=False)
    reply = client.get("/traces/abc")
    assert reply.status_code == 500
    assert "Something went wrong" in reply.text
    assert "private detail" not in reply.text
    assert_protected(reply)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "http://localhost:43180"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
        {"Host": "other.example:4318"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "other.example", "Sec-Fetch-Site": "same-origin"},
    ],
    ids=str,
)
@pytest.mark.parametrize("token", [None, TOKEN])
def test_another_origin_or_host_changes_and_reveals_nothing(client, store, headers, token):
    log_in(client)
    cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
    headers = {**headers, "Cookie": cookie}
    for path in PATHS:
        for method in "GET", "POST", "OPTIONS":
            assert client.request(method, path, headers=headers).status_code in (401, 403)
    assert client.post("/v1/traces", json=EXPORT, headers=headers).status_code in (401, 403)
    assert store.counts() == (0, 0)


def test_a_link_from_another_site_opens_a_page_and_nothing_else(client):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert client.get("/traces", headers=link).status_code == 200
    assert client.get("/api/stats", headers=link).status_code == 403
    assert client.post("/logout", headers=link).status_code == 403


@with_token
def test_with_a_token_nothing_but_the_login_is_open(client):
    for path in PATHS:
        assert client.get(path).status_code == 401
    assert client.get("/static/%2e%2e/templates/base.html").status_code == 404
    asked = client.get("/traces?text=a%26b", headers=BROWSER)
    assert asked.url.path == "/login"
    assert asked.url.params["next"] == "/traces?text=a%26b"
    wrong = log_in(client, token="guéss")
    assert wrong.status_code == 403
    assert "set-cookie" not in wrong.headers


@with_token
def test_the_cookie_is_not_the_token_and_opens_only_pages(client):
    cookie = log_in(client).headers["set-cookie"]
    assert TOKEN not in cookie
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert client.get("/traces").status_code == 200
    assert client.post("/v1/traces", headers=PROTOBUF).status_code == 401
    [secret] = client.cookies.values()
    assert client.get("/metrics", headers={"Authorization": f"Bearer {secret}"}).status_code == 401


@with_token
def test_the_cookie_is_secure_behind_tls(client):
    reply = client.post(
        "/login",
        data={"token": TOKEN},
        headers={"Origin": "https://localhost:4318"},
        follow_redirects=False,
    )
    assert "Secure" in reply.headers["set-cookie"]


@with_token
def test_a_copy_of_the_cookie_is_useless_after_logging_out(client):
    copy = {"Cookie": log_in(client).headers["set-cookie"].partition(";")[0]}
    assert client.get("/traces", headers=copy).status_code == 200
    client.post("/logout")
    assert client.get("/traces", headers=copy).status_code == 401


@with_token
def test_a_login_ends_after_a_week(client, monkeypatch):
    copy = {"Cookie": log_in(client).headers["set-cookie"].partition(";")[0]}
    later = time.time() + 8 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert client.get("/traces", headers=copy).status_code == 401


@with_token
def test_programs_still_give_the_bearer_token(client, store):
    bearer = {"Authorization": f"Bearer {TOKEN}", "Host": "collector.example"}
    assert client.post("/v1/traces", json=EXPORT, headers=bearer).status_code == 200
    assert client.get("/traces", headers=bearer).status_code == 200
    assert store.counts() == (1, 1)


@with_token
def test_the_login_leads_only_to_this_server(client):
    host = "other.example"
    for wanted in f"//{host}", f"/\\{host}", f"/\t/{host}", f"https://{host}", "", "/a\r\nB: c":
        assert log_in(client, next=wanted).headers["location"] == "/"
        again = client.get("/login", params={"next": wanted}, follow_redirects=False)
        assert again.headers["location"] == "/"
    assert log_in(client, next="/traces?text=a").headers["location"] == "/traces?text=a"


def test_a_form_has_a_limit_of_size(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    body = (b"a=" + b"x" * 2**19 + b"&" for _ in range(9))
    reply = client.post("/login", content=body, headers=form)
    assert reply.status_code == 413
    assert "larger than 4 MiB" in reply.text


def test_a_collector_loads_the_pages_only_when_one_is_asked_for():
    script = """
import sys
from fastapi.testclient import TestClient
from whichlayer_app._web.server import build_app
from whichlayer_collector._receiver import Receiver
from whichlayer_collector._store import Store
with Store.open() as store, Receiver(store, 2**20) as receiver:
    client = TestClient(build_app(store, receiver, None), base_url="http://localhost")
    for path in "/api/stats", "/traces":
        client.get(path)
        print("whichlayer_app._web.pages" in sys.modules, "whichlayer_evaluators" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout.split() == ["False", "False", "True", "True"], printed.stderr


@with_token
def test_a_person_logs_in_and_out_and_another_port_cannot_post_for_them(
    page, site, serving, console_errors, assert_accessible
):
    page.goto("/traces?text=fee")
    assert_accessible(page)
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("**/traces?text=fee")
    assert console_errors == []

    form = f'<link rel=icon href="data:,"><form method=post action="{site}/logout"><button>Go'
    other = page.context.new_page()
    other.goto(serving(HTMLResponse(form)))
    with other.expect_response(f"{site}/logout") as posted:
        other.get_by_role("button").click()
    assert posted.value.status == 403

    page.reload()
    page.get_by_role("button", name="Log out").click()
    page.wait_for_url("**/login")
    page.goto("/traces")
    assert page.get_by_role("heading").inner_text() == "Log in"
