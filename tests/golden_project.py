"""A small project for the golden set's page, and a user's way through its form."""

import html
import re
import time
from pathlib import Path

AGENT = """
import os, subprocess, sys, time
from pathlib import Path
import whichlayer as wl

@wl.tool(read_only=False, stub="stubbed")
def refund():
    Path("refunded").touch()

@wl.agent
def echo(question, model="usual", top_k=0):
    print("chatter", sys.stdin.read())
    return f"{model!r} {top_k!r} {refund()} nice={os.nice(0)}"

@wl.agent
def slow(question):
    if question != "Question 0?":
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
        Path("pids.part").write_text(f"{os.getpid()} {helper.pid}")
        Path("pids.part").rename("pids")
        while not Path("go").exists():
            time.sleep(0.05)
    return "fine"

def dies(question):
    os._exit(7)
"""
SETTINGS = """
cases = "golden.csv"
concurrency = 1
[targets]
echo = "agent.py:echo"
slow = "agent.py:slow"
dies = "agent.py:dies"
lost = "agent.py:nowhere"
[adjustable]
model = ["small", "--allow-writes", "5"]
top_k = { min = 1, max = 20 }
"""


def write_project(cases=3, more=""):
    rows = (f"c{n},Question {n}?,fine,{'odd' if n % 2 else 'even'}\n" for n in range(cases))
    Path("golden.csv").write_text("id,question,must_include,scenario\n" + "".join(rows))
    Path("agent.py").write_text(AGENT)
    Path("whichlayer.toml").write_text(SETTINGS + more)


def words(reply):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def start(client, fields):
    fingerprint = re.search(r'name="fingerprint" value="(\w+)"', client.get("/golden").text)[1]
    form = {"fingerprint": fingerprint, "target": "echo"} | fields
    return client.post("/golden/runs", data=form, follow_redirects=True)


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def ended(client, reply):
    assert reply.status_code == 200, words(reply)
    until(lambda: "data-ended" in client.get(reply.url).text)
    return client.get(reply.url)
