"""One trial's story, laid out for its template."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from whichlayer import Document
from whichlayer_app._reports.html.turns import ShownTurn, shown_turns
from whichlayer_app._reports.outline.trial import exchange_facts, replay_facts
from whichlayer_app._reports.wording.meanings import BUCKET_MEANINGS, CAUSE_MEANINGS
from whichlayer_collector import Step, Trace
from whichlayer_evaluators import Result, Status
from whichlayer_evaluators._model import Support, Verdict
from whichlayer_evaluators._runs import Story
from whichlayer_evaluators._scoring.checks import search_queries
from whichlayer_evaluators._scoring.text import find

Pieces = list[tuple[str, bool]]
"""A text in order, each piece with whether it is marked."""

STORY_VALUES: dict[str, Any] = {
    "cause_meanings": CAUSE_MEANINGS,
    "bucket_meanings": BUCKET_MEANINGS,
    "exchange_facts": exchange_facts,
    "replay_facts": replay_facts,
}

_MOST_HITS = 10
_MOST_LISTS = 20
_MOST_TURNS = 60
_WORST_FIRST = (Status.FAIL, Status.ERROR, Status.PASS, Status.SKIP)


@dataclass(frozen=True, slots=True)
class Hit:
    rank: int
    document: Document
    needed: bool


@dataclass(frozen=True, slots=True)
class Ranking:
    """The first few documents of a step, and every needed one however far down."""

    step: Step
    hits: list[Hit]


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialView:
    story: Story
    dropped: tuple[str, ...]
    question: Pieces
    history: list[tuple[str, Pieces]]
    queries: list[str]
    rankings: list[Ranking]
    more_rankings: int
    sentences: list[tuple[Verdict, Pieces]]
    citations: list[tuple[Verdict, Pieces]]
    """Only where that check failed: otherwise they repeat the sentences."""
    checks: list[tuple[str, Result]]
    turns: list[ShownTurn]
    """Empty for a single question."""
    wrong_turn: Trace | None
    """With no id: turns may share a trace, and a link to it would open another turn."""
    unsupported: dict[int, list[tuple[Verdict, Pieces]]]
    miscited: dict[int, list[tuple[Verdict, Pieces]]]
    """In a conversation these two, by turn, take the place of `sentences` and `citations`."""


def view_of(story: Story) -> TrialView:
    trial, trace = story.trial, story.trace or Trace()
    rewrite, cited = trial.checks.get("rewrite"), trial.checks.get("citations")
    dropped = rewrite.evidence if rewrite and rewrite.status is Status.FAIL else ()
    listing = [step for step in trace.steps if step.documents is not None]
    turns = shown_turns(trace, _MOST_TURNS, trial.turn, trial.step)
    faithful = trial.checks.get("faithfulness")
    cited = cited if cited and cited.status is Status.FAIL else None
    return TrialView(
        story=story,
        dropped=dropped,
        question=marked(story.case.question, dropped),
        history=[(turn.role, marked(turn.content, dropped)) for turn in story.case.history],
        queries=search_queries(trace),
        rankings=[
            Ranking(step, list(_hits(step.documents or (), story)))
            for step in listing[:_MOST_LISTS]
        ],
        more_rankings=len(listing[_MOST_LISTS:]),
        sentences=[] if turns else _verdicts(faithful),
        citations=[] if turns else _verdicts(cited),
        turns=turns,
        wrong_turn=next((replace(t.trace, id="") for t in turns if t.number == trial.turn), None),
        unsupported=_unsupported(faithful, turns),
        miscited=_unsupported(cited, turns),
        checks=sorted(trial.checks.items(), key=lambda item: _WORST_FIRST.index(item[1].status)),
    )


def marked(text: str, terms: Iterable[str]) -> Pieces:
    """Terms are found as the checks find them, so "M-48" does not mark "M-4821"."""
    pieces, done = [], 0
    for start, end in sorted(place for term in terms for place in find(text, term)):
        if end > done:
            start = max(start, done)
            pieces += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [piece for piece in [*pieces, (text[done:], False)] if piece[0]]


def _verdicts(result: Result | None) -> list[tuple[Verdict, Pieces]]:
    verdicts = result.verdicts if result else ()
    return [(verdict, marked(verdict.claim, verdict.unsupported_words)) for verdict in verdicts]


def _unsupported(
    result: Result | None, turns: Sequence[ShownTurn]
) -> dict[int, list[tuple[Verdict, Pieces]]]:
    shown, found = {turn.number for turn in turns}, defaultdict(list)
    for verdict in result.verdicts if result else ():
        if verdict.turn in shown and verdict.support is Support.UNSUPPORTED:
            found[verdict.turn].append((verdict, marked(verdict.claim, verdict.unsupported_words)))
    return dict(found)


def _hits(documents: Sequence[Document], story: Story) -> Iterator[Hit]:
    for rank, document in enumerate(documents, 1):
        if (needed := story.is_needed(document)) or rank <= _MOST_HITS:
            yield Hit(rank, document, needed)
