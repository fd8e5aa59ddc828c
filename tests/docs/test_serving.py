"""The pages on the server, live traffic and deployment."""

import csv
import json
import re
import shutil
from pathlib import Path

import httpx
import openpyxl
import pytest
from sqlalchemy import make_url

from docs.pages import follows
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


@follows("collector.md")
def test_a_stock_exporter_reaches_the_collector_with_and_without_a_token(page, terminal):
    server, url = page.serve()
    page.run("OTEL_EXPORTER_OTLP_ENDPOINT")
    page.run("OTEL_EXPORTER_OTLP_PROTOCOL")
    terminal.python(STOCK_EXPORTER)
    assert get(f"{url}/api/stats").json() == {"spans": 1, "traces": 1}
    server.interrupt()

    page.run("export WHICHLAYER_TOKEN")
    _, url = page.serve("--host")
    terminal.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = url
    page.run("OTEL_EXPORTER_OTLP_HEADERS")
    terminal.python(STOCK_EXPORTER)
    assert [get(url + route).status_code for route in ("/healthz", "/api/stats")] == [200, 401]
    assert len(stored(terminal)) == 2


@follows("web.md")
def test_the_pages_show_the_demo(page, demo):
    demo(page.take("sh"))
    _, url = page.serve()
    assert "demo-after" in get(url).text
    for route in "/traces", "/review", "/golden", "/monitor":
        assert get(url + route).is_success


@follows("golden-page.md")
def test_the_page_offers_the_cases_and_the_adjustable_arguments(page, terminal):
    page.settings("[adjustable]")
    url = terminal.start("whichlayer serve --port 0").says(r"(http://[\d.]+:\d+)\s")[1]
    shown = get(url + page.quotes("/golden")).text
    for offered in REFUND, "support", "large", 'name="set:top_k"', 'name="set:temperature"':
        assert offered in shown


def wait_for_scores(count, url=None):
    with Store.open(url) as store:
        until(lambda: store.live.count() == count, f"{count} scores")


@follows("monitor.md")
def test_each_way_to_run_the_monitor_scores_what_arrived(page, terminal):
    Path("whichlayer.toml").write_text("[monitor]\nsettle = 0")
    for count, cue in enumerate(("serve --monitor", "alone"), 1):
        ask_live(terminal, REFUND)
        running = page.serve(cue)[0] if "serve" in cue else page.start(cue)
        wait_for_scores(count)
        printed = running.interrupt()
    assert re.search(r"\b1 trace\b", printed)

    once = page.take("sh", "--once")
    page.settings("[monitor]")
    ask_live(terminal, REFUND, EXPRESS)
    assert re.search(r"(?s)\b2 traces\b.*faithfulness", terminal.run(once))


@follows("alerts.md")
def test_an_alert_reaches_a_webhook_with_the_keys_of_the_sample(page, terminal):
    replace_in("agent.py", "search(question)", "search('fee')")
    ask_live(terminal, *["What fee does M-4821 pay?"] * 30)
    with webhook() as slack, webhook() as other:
        terminal.env["ALERTS_WEBHOOK"] = slack.url
        page.settings("[[alerts]]", beside=f'[[webhooks]]\nurl = "{other.url}"')
        terminal.run("whichlayer monitor --once")
    sample, (notice,), (message,) = json.loads(page.take("json")), other.taken, slack.taken
    assert "failed &lt;= 5%" in message["text"]
    assert list(notice) == list(sample)
    for key in "status", "name", "rule", "topic", "window_seconds", "previous", "layer":
        assert notice[key] == sample[key]
    assert re.sub(r"\d+", "N", notice["summary"]) == re.sub(r"\d+", "N", sample["summary"])
    assert notice["samples"][0].keys() == sample["samples"][0].keys()
    assert notice["samples"][0]["reason"] == sample["samples"][0]["reason"]


@follows("topics.md")
def test_live_questions_are_sorted_and_sampled(page, terminal):
    page.settings("[topics]")
    questions = "How do I refund a payment?", "When will my payout arrive?"
    ask_live(terminal, *questions * 3)
    terminal.run("whichlayer monitor --once")
    table = page.run("--topics")
    assert re.search(r"Topic +Questions +Share +Failed +Escalated +Golden cases", table)
    assert re.search(r"Refunds +3 +50%", table) and re.search(r"Payouts +3 +50%", table)

    page.run("--output sample.csv")
    rows = csv.DictReader(Path("sample.csv").read_text("utf-8-sig").splitlines())
    assert {(r["question"], r["topic"], r["times_asked"], r["reviewed"]) for r in rows} == {
        (questions[0], "Refunds", "3", "no"),
        (questions[1], "Payouts", "3", "no"),
    }
    Path("tickets.csv").write_text(f"description,resolution\n{questions[1]},On Fridays.\n")
    page.run("tickets.csv")
    header, row = openpyxl.load_workbook("from-tickets.xlsx").active.values
    assert row[header.index("expected_answer")] == "On Fridays."


@follows("store.md")
def test_a_run_is_kept_in_postgresql(page, terminal, postgres_url):
    page.stand_ins[EVALS] = postgres_url
    page.run("export WHICHLAYER_DB")
    terminal.run("whichlayer run agent.py:support --cases golden.csv")
    assert terminal.report()["buckets"] == BUCKETS
    assert not Path(".whichlayer/store.db").exists()


@pytest.fixture
def restored_url(postgres_url):
    """Of a database that does not exist yet."""
    import psycopg

    url = make_url(postgres_url)
    name = f"{url.database}_restored"
    yield url.set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@follows("deployment.md")
def test_traces_are_collected_scored_on_dask_backed_up_and_pruned(
    page, terminal, postgres_url, restored_url, needs
):
    needs("psql", "pg_dump", "pg_restore", "sqlite3")
    terminal.run("whichlayer run agent.py:support --cases golden.csv --name local")
    page.stand_ins = {
        EVALS: postgres_url,
        EVALS.replace("evals", "restored"): restored_url,
        "DATABASE restored": f"DATABASE {make_url(restored_url).database}",
        "TOKEN=...": f"TOKEN={'0123456789abcdef' * 4}",
    }
    page.run("export WHICHLAYER_DB")
    page.run("export WHICHLAYER_TOKEN")
    _, terminal.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = page.serve()
    ask_live(terminal, *EVERY_QUESTION)

    scheduler = page.start("dask scheduler", "--port 0")
    page.stand_ins["tcp://127.0.0.1:8786"] = scheduler.says(r"Scheduler at: +(tcp://\S+)\n")[1]
    page.start("dask worker", "--local-directory dask").says("Registered to")
    page.run("score --traces store")
    assert terminal.report()["buckets"] == BUCKETS
    Path("whichlayer.toml").write_text("[monitor]\nsettle = 0")
    monitor = page.start("monitor --cluster")
    wait_for_scores(len(EVERY_QUESTION), postgres_url)
    assert re.search(r"\b4 traces\b", monitor.interrupt())

    before = terminal.report()
    for command in "pg_dump", "CREATE DATABASE", "pg_restore":
        page.run(command)
    terminal.env["WHICHLAYER_DB"] = restored_url
    assert terminal.report() == before

    del terminal.env["WHICHLAYER_DB"], terminal.env["OTEL_EXPORTER_OTLP_ENDPOINT"]
    page.run("sqlite3")
    shutil.rmtree(".whichlayer")
    Path(".whichlayer").mkdir()
    Path("store-copy.db").rename(".whichlayer/store.db")
    assert terminal.report("local")["buckets"] == BUCKETS

    with Store.open() as store:
        send(store, asked(1))
    assert re.search(r"\b1 trace\b", page.run("prune"))
    assert len(stored(terminal)) == len(EVERY_QUESTION)
