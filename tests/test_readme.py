"""The README's walk-through, run as it is written."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path


def test_the_walk_through_blames_retrieval(repository):
    readme = (repository / "README.md").read_text()
    section = readme.split("## Your own agent")[1].split("\n## ")[0]
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL))
    Path("agent.py").write_text(blocks["python"])
    Path("golden.csv").write_text(blocks["csv"])
    run, explain, report = (
        subprocess.run(
            [sys.executable, "-m", "whichlayer_app", *shlex.split(line)[2:]],
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        for line in blocks["console"].splitlines()
    )
    assert re.search(r"Fix first +retrieval", run)
    assert "'shipping' never came back" in explain
    assert json.loads(report)["buckets"] == {"correct": 1, "escalated": 1, "missed": 1}


def test_every_page_of_the_docs_is_listed(repository):
    readme = (repository / "README.md").read_text()
    pages = {f"docs/{page.name}" for page in (repository / "docs").glob("*.md")}
    assert set(re.findall(r"\((docs/[\w-]+\.md)\)", readme)) == pages
