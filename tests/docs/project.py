"""What a reader has after the README, and the files that later pages take for granted."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from docs.pages import examples_of

POLICIES = {
    "refunds": "A refund takes 5 business days.",
    "shipping": "Express shipping costs $12.50.",
}
REFUND = "How long does a refund take?"
EXPRESS = "What does express shipping cost?"
BUCKETS = {"correct": 2, "escalated": 1, "missed": 1}


@dataclass(frozen=True)
class Demo:
    printed: str
    home: Path

    def copy_here(self):
        shutil.copytree(self.home, ".whichlayer")


def write_project():
    first = {example.language: example.text for example in reversed([*examples_of("README.md")])}
    Path("agent.py").write_text(first["python"], "utf-8")
    Path("golden.csv").write_text(first["csv"], "utf-8")


def write_rows(file, *rows):
    Path(file).write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def write_corpus(documents=POLICIES):
    write_rows("corpus.jsonl", *({"id": id, "text": text} for id, text in documents.items()))


def add_column(name, value):
    header, *rows = Path("golden.csv").read_text().splitlines()
    Path("golden.csv").write_text("\n".join([f"{header},{name}", *(f"{r},{value}" for r in rows)]))


def replace_in(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def ask_live(terminal, *questions):
    """Users ask the README's agent, which records as it would in production."""
    terminal.python(
        "import whichlayer as wl\nfrom agent import support\nwl.init()\n"
        f"for question in {questions}: support(question)\nassert wl.flush()"
    )


def trials(report):
    return {trial["case"]: trial for trial in report["trials"]}
