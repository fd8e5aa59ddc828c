"""Are the causes right for recorded searches of two hops?

The runs are played back in each way that a user might trace them. The conditions are decided by
plain string matching, which shares nothing with the product's rules.
"""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import whichlayer as wl
from whichlayer_evaluators import Layer, Status, evaluate
from whichlayer_evaluators._model import Trial

Row = Mapping[str, Any]
_SEED = 1
_TUNED_ON = 30


def _crash() -> str:
    raise RuntimeError("the agent ran out of steps")


def _hand_off() -> str:
    wl.escalate("out of steps")
    return "I could not find the answer."


@dataclass(frozen=True)
class Playback:
    name: str
    as_tool: bool
    lookups_apart: bool
    """A look for a word within the open page is a tool of its own, and no search."""
    without_answer: Callable[[], str]

    def trials(self, rows: Mapping[str, Row]) -> dict[str, Trial]:
        hits: Iterator[list[dict[str, str]]] = iter(())

        def search(query: str) -> list[dict[str, str]]:
            return next(hits)

        traced = wl.tool(read_only=True)(search) if self.as_tool else wl.retriever(search)

        @wl.tool(read_only=True)
        def lookup(word: str) -> list[dict[str, str]]:
            return next(hits)

        @wl.agent
        def agent(question: str, row_id: str) -> str:
            nonlocal hits
            row = rows[row_id]
            hits = (step["hits"] for step in row["steps"])
            for step in row["steps"]:
                is_lookup = self.lookups_apart and step["action"] == "lookup"
                (lookup if is_lookup else traced)(step["query"])
            return self.without_answer() if row["answer"] is None else str(row["answer"])

        cases = [
            {
                "id": row_id,
                "question": row["question"],
                "expected_answer": [row["expected_answer"]],
                "relevant_docs": row["relevant_docs"],
                "inputs": {"row_id": row_id},
            }
            for row_id, row in rows.items()
        ]
        return {t.case: t for t in evaluate(agent, cases, concurrency=1, judge=[]).trials()}


_PLAYBACKS = (
    Playback("a retriever and a lookup tool; no answer is a hand-off", False, True, _hand_off),
    Playback("one retriever; no answer is a crash", False, False, _crash),
    Playback("one search tool; no answer is an empty one", True, False, str),
)


def measure(data: Path, *, show: int = 0) -> list[bool]:
    """Print the causes, and `show` failures with their logs. Return whether each target is met."""
    with gzip.open(data / "agents" / "searches.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = {row["id"]: row for row in map(json.loads, lines)}
    played = [playback.trials(rows) for playback in _PLAYBACKS]
    met = []
    for playback, trials in zip(_PLAYBACKS, played, strict=True):
        print(f"\n{len(rows)} recorded searches, traced as {playback.name}")
        causes = Counter(str(trial.cause or "none") for trial in trials.values())
        print("  " + ", ".join(f"{cause} {count}" for cause, count in causes.most_common()))
        met += _conditions([(rows[row_id], trial) for row_id, trial in trials.items()])
    # The rules were tuned on each question's first run and on one draw, so those are left out.
    first = {row["group"]: row_id for row_id, row in reversed(rows.items())}
    later = rows.keys() - first.values()
    failures = sorted(row_id for row_id in later if played[0][row_id].passed is False)
    drawn = random.Random(_SEED).sample(failures, len(failures))
    for row_id in drawn[_TUNED_ON : _TUNED_ON + show]:
        _print_log(rows[row_id], played[0][row_id])
    return met


def _conditions(runs: Sequence[tuple[Row, Trial]]) -> list[bool]:
    return [
        _never(
            "retrieval blamed where a hit named every missing page and no query went after it",
            [trial.cause is Layer.RETRIEVAL for row, trial in runs if _left_leads(row)],
        ),
        _never(
            "retrieval or the rewrite blamed where the reference answer stood in a hit",
            [
                trial.cause in (Layer.RETRIEVAL, Layer.REWRITE)
                for row, trial in runs
                if _has(_read(row), row["expected_answer"])
            ],
        ),
        _never(
            "rewrite or no_early_stop failed on a right answer that a hit held, or with every page",
            [
                any(trial.checks[n].status is Status.FAIL for n in ("rewrite", "no_early_stop"))
                for row, trial in runs
                if row["exact_match"]
                and (not _missing(row) or _has(_read(row), row["expected_answer"]))
            ],
        ),
    ]


def _never(name: str, outcomes: Sequence[bool]) -> bool:
    print(f"  {name}: {sum(outcomes)} of {len(outcomes)}{'  MISSED' if any(outcomes) else ''}")
    return not any(outcomes)


def _missing(row: Row) -> list[str]:
    found = {hit["id"] for step in row["steps"] for hit in step["hits"]}
    return [page for page in row["relevant_docs"] if page not in found]


def _left_leads(row: Row) -> bool:
    names = [page.partition(" (")[0] for page in _missing(row)]
    asked = any(_has(step["query"], name) for step in row["steps"] for name in names)
    return bool(names) and not asked and all(_has(_read(row), name) for name in names)


def _read(row: Row) -> str:
    return " ".join(hit["text"] for step in row["steps"] for hit in step["hits"])


def _has(text: str, phrase: str) -> bool:
    whole, part = (" ".join(re.findall(r"\w+", words.lower())) for words in (text, phrase))
    return f" {part} " in f" {whole} "


def _print_log(row: Row, trial: Trial) -> None:
    print(f"\n{row['id']}: {row['question']}")
    print(f"  reference {row['expected_answer']!r}, from {row['relevant_docs']}")
    for step in row["steps"]:
        print(f"  {step['action']} {step['query']!r}{'' if step['hits'] else ': nothing'}")
        for hit in step["hits"]:
            print(f"      [{hit['id']}] {' '.join(hit['text'].split())}")
    print(f"  answer {row['answer']!r}\n  {trial.bucket}, {trial.cause}: {trial.reason}")
