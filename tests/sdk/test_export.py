"""Delivery to the real collector."""

import socket
import subprocess
import sys
import textwrap

import pytest
from opentelemetry import trace as otel

import whichlayer as wl
from servers import collector
from traces import case, outcome
from whichlayer._export import batches, home
from whichlayer_collector._dialects import assemble
from whichlayer_collector._store import Store

TOKEN = "a-token-for-these-tests"


class Served:
    def __init__(self, url, database):
        self.url, self._database = url, database
        self._before = self.total()

    def total(self):
        with Store.open(self._database) as store:
            return store.counts()[0]

    def new(self):
        return self.total() - self._before

    def spans(self, trace_id):
        with Store.open(self._database) as store:
            return store.spans(trace_id)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collector")
    database = f"sqlite:///{folder}/spans.db"
    env = {"WHICHLAYER_DB": database, "WHICHLAYER_HOME": str(folder), "WHICHLAYER_TOKEN": TOKEN}
    with collector(env) as server:
        yield server.url, database


@pytest.fixture
def served(running, monkeypatch):
    monkeypatch.setenv("WHICHLAYER_TOKEN", TOKEN)
    return Served(*running)


def ask(question="What is the fee?"):
    @wl.agent
    def support(question):
        wl.retriever(source="fees")(lambda query: [{"id": "d1", "text": "The fee is 2%."}])(
            question
        )
        wl.usage(model="m", input_tokens=812, output_tokens=64, cost=0.5)
        ids.append(wl.trace_id())
        return "The fee is 2% [d1]."

    ids = []
    support(question)
    return ids[0]


def script(code):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("compression", ["none", "gzip", "deflate"])
def test_the_otel_variables_say_where_and_how(served, monkeypatch, tmp_path, compression):
    monkeypatch.setenv("WHICHLAYER_TOKEN", "overruled")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", served.url + "/")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"a=b, Authorization=Bearer%20{TOKEN}")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", compression)
    wl.init()
    trace_id = ask("Größe 東京")
    assert wl.flush()
    [trace] = assemble(served.spans(trace_id))
    assert (trace.question, trace.sources, trace.gap) == ("Größe 東京", {"fees"}, None)
    assert not list(tmp_path.iterdir())


def test_a_script_that_ends_right_after_one_call_is_stored(served, program):
    program(f"import whichlayer as wl; wl.init(endpoint={served.url!r}); wl.agent(str.upper)('q')")
    assert served.new() == 1


def test_a_burst_of_100_000_spans_is_stored_whole(served):
    wl.init(endpoint=served.url)
    step = wl.step(lambda: None)
    with wl.agent("burst"):
        for _ in range(99_999):
            step()
    assert wl.flush(120)
    assert served.new() == 100_000


def test_spans_beyond_the_queue_are_counted_and_never_scored_as_a_miss(served, monkeypatch, caplog):
    wl.init(endpoint=served.url)
    with wl.agent("support", question="q") as agent:
        with monkeypatch.context() as full:
            full.setattr(batches, "MAX_WAITING", 0)
            for _ in range(3):
                wl.retriever(lambda query: [{"id": "d1"}])("q")
        trace_id = agent.record(wl.trace_id())
    assert (wl.flush(), wl.flush(), served.new()) == (False, True, 1)
    assert "3 spans are lost" in caplog.text
    [trace] = assemble(served.spans(trace_id))
    assert outcome(trace, case(needs=["d1"])).checks["recall"].status == "error"


@pytest.mark.parametrize(
    "workers",
    [
        "ps = [fork.Process(target=agent, args='a') for _ in 'ab']\n"
        "[p.start() for p in ps], [p.join() for p in ps]",
        # Leaving the block kills the workers.
        "with fork.Pool(2) as pool: pool.map(agent, 'ab', 1)",
        "for _ in 'ab': os.waitpid(os.fork() or (agent('a'), os._exit(0)), 0)",
    ],
)
def test_a_parent_and_two_forked_workers_store_exactly_three_spans(served, workers):
    script(
        "import multiprocessing, os, whichlayer as wl\n"
        f"wl.init(endpoint={served.url!r})\n"
        "fork = multiprocessing.get_context('fork')\n"
        "@wl.agent\ndef agent(question): return question\n"
        f"agent('parent')\n{workers}\nassert wl.flush()"
    )
    assert served.new() == 3


def test_a_later_process_delivers_what_waited_for_a_stopped_collector():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start = f"import whichlayer as wl; wl.init(endpoint='http://127.0.0.1:{port}')"
    down = script(f"{start}; [wl.agent(str.upper)('q') for _ in range(5)]")
    [warning] = down.stderr.splitlines()
    assert "5 spans are waiting" in warning
    with collector(port=port):
        assert script(start).stderr == ""
    with Store.open() as store:
        assert store.counts() == (5, 5)
    assert not list(home().rglob("*.otlp"))


def test_a_wrong_token_loses_nothing(served, monkeypatch, caplog):
    monkeypatch.setenv("WHICHLAYER_TOKEN", "wrong")
    wl.init(endpoint=served.url)
    ask()
    assert (wl.flush(), served.new()) == (False, 0)
    assert "401 Unauthorized; check WHICHLAYER_TOKEN" in caplog.text
    monkeypatch.setenv("WHICHLAYER_TOKEN", TOKEN)
    script(f"import whichlayer as wl; wl.init(endpoint={served.url!r}); assert wl.flush()")
    assert served.new() == 3


LEAKY = """
    import json, whichlayer as wl
    from opentelemetry import trace
    if {joined}:
        from opentelemetry.sdk.trace import TracerProvider
        trace.set_tracer_provider(TracerProvider())
    wl.init(endpoint={url!r}, {option})
    secret = "pat@example.com"
    @wl.agent
    def agent(question):
        print(wl.trace_id())
        trace.get_current_span().set_attribute("note", secret)
        with trace.get_tracer("library").start_as_current_span("call") as span:
            span.set_attributes({{"input.value": secret, "list": [secret]}})
            span.set_attribute("escaped", json.dumps([secret]).replace("@", "\\\\u0040"))
            span.add_event(f"mailed {{secret}}", {{"to": secret}})
            raise ValueError(secret)
    try:
        agent(secret)
    except ValueError:
        pass
"""


@pytest.mark.parametrize(
    ("option", "joined"),
    [
        (r"redact=r'\w+@[\w.]+'", False),
        (r"redact=r'\w+@[\w.]+'", True),
        ("redact=lambda text: 1 / 0", False),
        ("capture_content=False", False),
        ("capture_content=False", True),
    ],
)
def test_an_address_reaches_the_store_by_no_road(served, program, option, joined):
    trace_id = program(LEAKY.format(url=served.url, option=option, joined=joined))
    spans = served.spans(trace_id)
    assert len(spans) == 2
    assert "example.com" not in repr(spans)


def test_the_marker_holds_no_part_of_the_secret(served):
    wl.init(endpoint=served.url, redact=r"token-\S+")
    with wl.step("check token-EXAMPLE-123"):
        trace_id = ask("Is token-EXAMPLE-123 valid?")
    assert wl.flush()
    assert "EXAMPLE" not in repr(served.spans(trace_id))
    assert assemble(served.spans(trace_id))[0].question == "Is [redacted] valid?"


def test_with_content_off_checks_that_need_text_give_an_error(served):
    wl.init(endpoint=served.url, capture_content=False)
    trace_id = ask("What is the fee for M-4821?")
    assert wl.flush()
    [trace] = assemble(served.spans(trace_id))
    labels = {"expected_answer": ["The fee is 2%."], "key_terms": ["M-4821"]}
    checks = outcome(trace, case("What is the fee for M-4821?", needs=["d1"], **labels)).checks
    for name in ("correctness", "faithfulness", "rewrite", "citations", "escalation"):
        assert (name, checks[name].status, checks[name].score) == (name, "error", None)
    assert checks["recall"].status == "pass"


def test_other_code_can_write_on_our_span_through_the_usual_api(served):
    wl.init(endpoint=served.url)
    with wl.agent("support"):
        span = otel.get_current_span()
        span.set_attribute("plans", ["a", "b"])
        span.update_name("renamed")
        span.record_exception(KeyError("k"))
        span.end()
        trace_id = wl.trace_id()
    assert wl.flush()
    [stored] = served.spans(trace_id)
    assert (stored.name, list(stored.attributes["plans"])) == ("renamed", ["a", "b"])
