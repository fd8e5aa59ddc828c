"""The guide to running an evaluation."""

import json
import re
from pathlib import Path

from docs.pages import follows
from docs.project import BUCKETS, POLICIES, trials
from endpoint_server import Vendor
from scripted_server import Response

REFUNDING = """
import whichlayer as wl

@wl.tool
def lookup_order():
    return 7

@wl.tool
def issue_refund(order):
    return {"status": "paid"}

def ask(question):
    order = lookup_order()
    return f"Order {order} is {issue_refund(order)['status']}."
"""

STALLING = """
import os, sys, time
answer = support

def support(question):
    while "rain" in question and os.path.exists("stall"):
        print("stalled", file=sys.stderr, flush=True)
        time.sleep(0.1)
    return answer(question)
"""


@follows("running.md")
def test_functions_endpoints_and_logs_are_evaluated(page, terminal):
    assert "Fix first" in page.run("--trials 3")

    tools = page.take("toml", "[stubs]")
    Path("whichlayer.toml").write_text(tools)
    Path("refunds.py").write_text(REFUNDING)
    terminal.run("whichlayer run refunds.py:ask --cases golden.csv")
    assert answers(terminal) == {"Order 7 is queued."}

    served = page.take("python", "def resources")
    Path("served.py").write_text(served.replace(": ...", ": return type(client).__name__"))
    Path("whichlayer.toml").write_text(page.quotes('setup = "served.py:resources"'))
    terminal.run("whichlayer run served.py:answer --cases golden.csv")
    assert answers(terminal) == {"Client"}
    Path("whichlayer.toml").unlink()

    stop_and_resume(page, terminal)
    ask_vendors(page, terminal)
    ask_a_stream(page, terminal)

    Path("whichlayer.toml").write_text(tools)
    page.save("logs.jsonl", "jsonl")
    page.run("score --answers")
    (logged,) = terminal.report()["trials"]
    assert (logged["bucket"], logged["cause"], logged["step"]) == ("wrong", "routing", "c1")


def answers(terminal):
    return {trial["answer"] for trial in terminal.report()["trials"]}


def stop_and_resume(page, terminal):
    Path("slow.py").write_text(Path("agent.py").read_text() + STALLING)
    Path("stall").touch()
    stopped = terminal.start("whichlayer run slow.py:support --cases golden.csv --name slow")
    stopped.says("stalled")
    stopped.interrupt(code=130)
    Path("stall").unlink()
    page.run("--resume")
    assert terminal.report("slow")["buckets"] == BUCKETS


def ask_vendors(page, terminal):
    refunds = {"id": "refunds", "url": "https://shop.test/refunds", "text": POLICIES["refunds"]}
    answer = {"answer": refunds["text"], "sources": [refunds], "citations": [refunds]}
    results = [{"id": id, "extract": {"body": text}} for id, text in POLICIES.items()]
    with Vendor({"data": answer}) as acme, Vendor({"web": {"results": results}}) as finder:
        page.stand_ins |= {
            "https://api.acme.example": acme.url,
            "https://finder.example": finder.url,
        }
        terminal.env |= {"ACME_KEY": "acme-secret", "FINDER_KEY": "finder-secret"}
        page.settings("[targets.acme]")
        advice = page.run("run acme finder").splitlines()[-1]
    comparing = page.take("sh", "compare")
    assert advice.endswith(comparing)
    assert re.search(r"(?s)ndcg@10.*finder-1.*support-2.*acme-1", terminal.run(comparing))
    assert acme.received[0].headers["authorization"] == "Bearer acme-secret"
    assert "key=finder-secret" in finder.received[0].path
    assert trials(terminal.report("acme-1"))["refund"]["bucket"] == "correct"


def ask_a_stream(page, terminal):
    pieces = "A refund takes ", "5 business days."
    events = "".join(f"data: {json.dumps({'delta': piece})}\n\n" for piece in pieces)
    with Vendor(Response(events, headers={"Content-Type": "text/event-stream"})) as chat:
        page.stand_ins["http://127.0.0.1:8000"] = chat.url
        page.settings("[targets.chat]")
        terminal.run("whichlayer run chat --cases golden.csv")
    assert answers(terminal) == {POLICIES["refunds"]}
