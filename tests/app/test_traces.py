import json
import shlex
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

import whichlayer as wl
from collector.otlp_requests import request, span, trace_id
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError, evaluate

DAY = 86400 * 10**9


@pytest.fixture
def store(store_url, monkeypatch):
    monkeypatch.setenv("WHICHLAYER_DB", store_url)
    with Store.open() as opened:
        yield opened


def command(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def listed(*filters):
    return json.loads(command("traces", "--format", "json", *filters).stdout)


def test_public_traces_import_and_read_right(store, public_data):
    files = sorted((public_data / "traces").glob("*.json*"))
    assert command("import", *files).exit_code == 0
    assert "stored 0 spans, 18 already there" in command("import", *files).stdout
    langchain, example = listed()
    assert (langchain["span_count"], langchain["input_tokens"]) == (18, 629)
    assert example["trace_id"] == "5b8efff798038103d269b633813fc60c"


def test_traces_are_listed_with_their_steps_and_filtered(store):
    @wl.retriever(source="policies")
    def search(query):
        return [{"id": "fees", "text": "2.9%"}]

    @wl.agent
    def support(question):
        wl.tag(user=question[:3])
        search("fees")
        wl.usage(model="mine", input_tokens=8, output_tokens=3)
        if "boom" in question:
            raise ValueError("no such merchant")
        return "It is 2.9%."

    Path("cases.csv").write_text("question\nDie GRÖSSE der Gebühr?\nboom \x1b[2J\n", "utf-8")
    evaluate(support, "cases.csv")
    (found,) = listed("--text", 'größe "der gebühr"', "--tag", "user=Die", "--since", "1h")
    assert (found["answer"], found["input_tokens"], found["output_tokens"]) == ("It is 2.9%.", 8, 3)
    step = found["steps"][0]
    assert (step["kind"], step["source"], step["query"]) == ("retrieval", "policies", "fees")
    assert [document["id"] for document in step["documents"]] == ["fees"]
    assert listed("--id", found["trace_id"][:12].upper()) == [found]
    assert len(listed("--name", "support")) == 2
    assert len(listed("--limit", 1)) == 1
    assert listed("--until", "2020-01-01") == listed("--tag", "user=Di") == []
    failed = command("traces", "--ending", "error", "--text", "merchant").stdout
    assert "boom \\x1b[2J" in failed
    assert "Gebühr" not in failed
    assert "Spared 2 that a run" in command("prune", "--keep", 0).stdout


@pytest.mark.parametrize("name", ["all.jsonl", "all.json", "all.pb", "all.jsonl.gz", "all.pb.gz"])
def test_an_export_imports_as_the_same_spans(store, name, monkeypatch):
    store.add_spans(request(span(1, 2, parent=1, text="東京\n"), span(2, 1), service="one"))
    store.add_spans(request(span(1, 1), service="two"))
    assert "Exported 2 traces" in command("export", "--output", name).stderr
    monkeypatch.setenv("WHICHLAYER_DB", "sqlite:///copy.db")
    assert command("import", name).stdout == f"{name}: stored 3 spans.\n"
    with Store.open() as copy:
        assert list(copy.export()) == list(store.export())


def test_an_export_can_be_filtered_and_piped(store, monkeypatch):
    store.add_spans(request(*(span(n, 1, start=n, name="ab"[n % 2]) for n in range(1, 6))))
    piped = command("export", "--name", "b", "--limit", 2).stdout_bytes
    monkeypatch.setenv("WHICHLAYER_DB", "sqlite:///copy.db")
    command("import", "-", input=piped)
    assert [trace["trace_id"] for trace in listed()] == [trace_id(5), trace_id(3)]


def test_an_export_that_fails_leaves_the_last_one(monkeypatch):
    def failing(*_):
        yield request(span(1, 1))
        raise OSError(28, "No space left on device")

    Path("out").mkdir()
    Path("out/all.jsonl").write_text("yesterday")
    monkeypatch.setattr(Store, "export", failing)
    with pytest.raises(InputError, match="No space left"):
        command("export", "--output", "out/all.jsonl")
    assert [file.read_text() for file in Path("out").iterdir()] == ["yesterday"]


def test_what_is_sound_is_imported_and_the_rest_is_an_error():
    Path("some.pb").write_bytes(request(span(1, 1), span(0, 1)))
    Path("cut.pb").write_bytes(request(span(2, 1)) + request(span(3, 1))[:-2])
    Path("metrics.json").write_text('{"resourceMetrics": []}')
    for name, reason in [
        ("some.pb", "left out 1 span"),
        ("cut.pb", "ends in the middle"),
        ("metrics.json", "holds no spans"),
    ]:
        result = command("import", name)
        assert result.exit_code == 2
        assert reason in result.stderr
    assert len(listed()) == 2


def test_prune_counts_on_a_dry_run_and_deletes_otherwise(store):
    now = time.time_ns()
    store.add_spans(request(*(span(age, 1, start=now - age * DAY) for age in (1, 20, 40, 50))))
    dry = command("prune", "--older-than", "30d", "--dry-run").stdout
    assert (dry, store.counts()) == ("Would delete 2 traces with 2 spans.\n", (4, 4))
    command("prune", "--older-than", "1 week", "--keep", 3)
    assert [trace["trace_id"] for trace in listed()] == [trace_id(1), trace_id(20), trace_id(40)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("prune", "say which traces"),
        ("prune --older-than 30", "not a time"),
        ("prune --older-than 6M", "not a time"),
        ("prune --older-than '6M ago'", "not a time"),
        ("traces --since 1d --until 7d", "--since 1d is not before --until 7d"),
        ("traces --since 1d --until 24H", "is not before"),
        ("export --since 2025-03-01 --until 2025-03-01", "is not before"),
        ("monitor --topics --since 1d --until 7d", "is not before"),
        ("traces --since 01/02/2025", "not a time"),
        ("traces --tag user", "KEY=VALUE"),
        ("traces --ending bad", "closed-early"),
        ("traces --id xyz", "hex digits"),
        ("export --format csv", "jsonl"),
        ("import absent.json", "no file absent.json"),
        ("import .", "is a folder"),
    ],
)
def test_bad_options_are_refused_before_the_store_is_touched(arguments, message):
    with pytest.raises(InputError, match=message):
        command(*shlex.split(arguments))
    assert not Path(".whichlayer").exists()


def test_an_export_over_a_private_file_is_private(store):
    store.add_spans(request(span(1, 1)))
    file = Path("out.jsonl")
    file.touch(mode=0o600)
    command("export", "--output", file)
    assert trace_id(1) in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
