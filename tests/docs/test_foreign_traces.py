"""The guide to traces that other libraries made."""

import gzip
import json
import re
import shutil
import time
from pathlib import Path

from docs.pages import ROOT, follows
from docs.project import POLICIES, REFUND

DAY = 86_400


def openinference_trace(number, seconds_ago, *, error=False, **tags):
    """As OTLP JSON: an agent, whose search is a plain tool, with a database query."""
    start = time.time_ns() - seconds_ago * 10**9
    hits = json.dumps([{"doc_id": "refunds", "text": POLICIES["refunds"]}])
    kind = "openinference.span.kind"
    steps = {
        "support": {kind: "AGENT", "input.value": REFUND, "output.value": POLICIES["refunds"]},
        "search_docs": {
            kind: "TOOL",
            "tool.name": "search_docs",
            "input.value": json.dumps({"query": REFUND}),
            "output.value": hits,
        },
        "SELECT payouts": {"db.system": "postgresql"},
    }
    steps["support"] |= tags
    spans = [
        {
            "traceId": f"{number:032x}",
            "spanId": f"{place:016x}",
            "parentSpanId": "" if place == 1 else f"{1:016x}",
            "name": name,
            "startTimeUnixNano": start + place,
            "endTimeUnixNano": start + 100 - place,
            "status": {"code": 2 if error and place == 1 else 0},
            "attributes": [
                {"key": key, "value": {"stringValue": value}} for key, value in attributes.items()
            ],
        }
        for place, (name, attributes) in enumerate(steps.items(), 1)
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def write_lines(file, *requests):
    Path(file).write_bytes(gzip.compress("\n".join(map(json.dumps, requests)).encode()))


@follows("traces.md")
def test_traces_are_scored_named_imported_and_exported(page, terminal):
    def asked():
        return [trial for trial in terminal.report()["trials"] if trial["trace_id"]]

    write_lines(
        "traces.jsonl.gz",
        openinference_trace(1, 60, release="42"),
        openinference_trace(2, 60, release="41"),
        openinference_trace(3, DAY, release="42"),
    )
    page.run("--traces traces.jsonl.gz")
    assert [trial["case"] for trial in asked()] == ["refund"] * 3
    page.run("--traces store")
    assert [int(trial["trace_id"], 16) for trial in asked()] == [1]

    page.settings("[traces.sources]")
    trace, *_ = json.loads(terminal.run("whichlayer traces --format json"))
    search, query = trace["steps"]
    assert (search["kind"], search["source"]) == ("retrieval", "policies")
    assert [hit["id"] for hit in search["documents"]] == ["refunds"]
    assert (query["kind"], query["source"]) == ("tool", "transactions")

    write_lines("monday.jsonl.gz", openinference_trace(4, 40 * DAY))
    failed = openinference_trace(0xABC << 116, 60, error=True)
    Path("tempo.json").write_text(json.dumps({"batches": failed["resourceSpans"]}))
    page.run("import")
    listed = page.run("--ending error")
    assert "abc00000" in listed and listed.count("How long") == 1
    page.run("export")
    (old,) = gzip.decompress(Path("old.jsonl.gz").read_bytes()).splitlines()
    assert f"{4:032x}".encode() in old

    Path("whichlayer.toml").unlink()
    shutil.copytree(ROOT / "examples", "examples")
    terminal.env["LANGSMITH_TRACING"] = "false"
    planted = page.quotes(
        "whichlayer run examples/langgraph_agent.py:answer --cases examples/shop/cases.csv"
        " --set fault=rewrite"
    )
    assert re.search(r"Fix first +rewrite", terminal.run(planted))
