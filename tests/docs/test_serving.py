"""The guides to live traffic, the pages and the server."""

import json
import re
import shutil
from pathlib import Path

import httpx
import pytest
from sqlalchemy import make_url

from docs.pages import follows, missing_from
from docs.project import BUCKETS, EXPRESS, REFUND, ask_live, replace_in
from docs.terminal import until
from live_scores import webhook
from live_traffic import asked, send
from whichlayer_collector._store import Store

EVALS = "postgresql://whichlayer@db.example.com/evals"
EVERY_QUESTION = REFUND, EXPRESS, "What does fast delivery cost?", "Will it rain tomorrow?"
STOCK_EXPORTER = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
provider.get_tracer("shop").start_span("checkout").end()
"""


def get(url):
    return httpx.get(url, trust_env=False, timeout=120)


def stored(terminal):
    return json.loads(terminal.run("whichlayer traces --format json"))


@follows("production.md")
def test_live_traces_are_scored_alerted_on_and_sorted(page, terminal):
    Path("whichlayer.toml").write_text("[monitor]\nsettle = 0")
    ask_live(terminal, *["How do I refund a payment?", "When will my payout arrive?"] * 3)
    server, _ = page.serve("serve --monitor")
    with Store.open() as store:
        until(lambda: store.live.count() == 6, "six scores")
    server.interrupt()

    once = page.take("sh", "--once")
    terminal.python(page.take("python", "wl.feedback("))
    terminal.run(once)
    with Store.open() as store:
        (queued,) = store.queue.newest("thumbs_down", 5)
        assert store.feedback.of([queued.trace_id])[queued.trace_id].comment == "Mine took 9 days."
    replace_in("agent.py", "search(question)", "search('fee')")
    ask_live(terminal, *["What fee does M-4821 pay?"] * 24)
    with webhook() as slack, webhook() as other:
        terminal.env["ALERTS_WEBHOOK"] = slack.url
        page.settings("[[alerts]]", beside=f'[[webhooks]]\nurl = "{other.url}"')
        assert re.search(r"\b24 traces\b", terminal.run(once))
    (notice,), (message,) = other.taken, slack.taken
    assert "failed &lt;= 5%" in message["text"]
    assert (notice["status"], notice["layer"]) == ("firing", "rewrite")
    assert missing_from("json.md", [*notice, *notice["samples"][0]], under="Alert notices") == []

    page.settings("[topics]")
    table = page.run("--topics")
    assert re.search(r"Refunds +4 +13%", table) and re.search(r"Payouts +3 +10%", table)


@follows("pages.md")
def test_the_pages_show_the_demo_and_offer_what_the_settings_allow(page, demo):
    demo.copy_here()
    _, url = page.serve()
    assert "demo-after" in get(url).text
    for route in "/traces", "/review", "/monitor":
        assert get(url + page.quotes(route)).is_success
    page.settings("[adjustable]")
    shown = get(url + page.quotes("/golden")).text
    for offered in REFUND, "support", "large", 'name="set:top_k"':
        assert offered in shown


@pytest.fixture
def restored_url(postgres_url):
    """Of a database that does not exist yet."""
    import psycopg

    url = make_url(postgres_url)
    name = f"{url.database}_restored"
    yield url.set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@follows("server.md")
def test_traces_are_collected_scored_on_dask_backed_up_and_pruned(
    page, terminal, postgres_url, restored_url, needs
):
    needs("psql", "pg_dump", "pg_restore", "sqlite3")
    server, url = page.serve(more="--grpc-port 0")
    page.run("OTEL_EXPORTER_OTLP_ENDPOINT")
    page.run("OTEL_EXPORTER_OTLP_PROTOCOL")
    terminal.python(STOCK_EXPORTER)
    assert get(f"{url}/api/stats").json() == {"spans": 1, "traces": 1}

    over_http = terminal.env
    page.stand_ins["http://127.0.0.1:4317"] = server.says(r"gRPC is at (http://\S+)\n")[1]
    page.run("OTEL_EXPORTER_OTLP_ENDPOINT")
    page.run("OTEL_EXPORTER_OTLP_PROTOCOL=grpc")
    terminal.python(STOCK_EXPORTER.replace("proto.http", "proto.grpc"))
    assert get(f"{url}/api/stats").json() == {"spans": 2, "traces": 2}
    terminal.env = over_http
    server.interrupt()

    page.run("export WHICHLAYER_TOKEN")
    terminal.env["WHICHLAYER_DB"] = page.stand_ins[EVALS] = postgres_url
    _, url = page.serve("--host")
    assert [get(url + route).status_code for route in ("/healthz", "/api/stats")] == [200, 401]
    page.run("OTEL_EXPORTER_OTLP_HEADERS")
    # Without the token's own variable, only the header lets the agent in.
    del terminal.env["WHICHLAYER_TOKEN"], terminal.env["WHICHLAYER_DB"]
    terminal.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = url
    ask_live(terminal, *EVERY_QUESTION)
    page.run("export WHICHLAYER_DB")

    scheduler = page.start("dask scheduler", "--port 0")
    page.stand_ins["tcp://127.0.0.1:8786"] = scheduler.says(r"Scheduler at: +(tcp://\S+)\n")[1]
    page.start("dask worker", "--local-directory dask").says("Registered to")
    page.run("--cluster")
    scored = terminal.report()
    assert scored["buckets"] == BUCKETS

    page.run("pg_dump")
    terminal.run(f"psql {postgres_url} -c 'CREATE DATABASE {make_url(restored_url).database}'")
    restore = page.quotes("pg_restore --no-owner --dbname URL evals.dump")
    terminal.run(restore.replace("URL", restored_url))
    terminal.env["WHICHLAYER_DB"] = restored_url
    assert terminal.report() == scored

    del terminal.env["WHICHLAYER_DB"]
    page.run("sqlite3")
    shutil.rmtree(".whichlayer")
    Path(".whichlayer").mkdir()
    Path("store-copy.db").rename(".whichlayer/store.db")
    with Store.open() as store:
        send(store, asked(1))
    assert re.search(r"\b1 trace\b", page.run("prune"))
    assert [trace["name"] for trace in stored(terminal)] == ["checkout"] * 2
