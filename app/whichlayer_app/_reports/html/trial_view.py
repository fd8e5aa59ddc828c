"""One trial's story, laid out for its template."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from whichlayer import Document
from whichlayer_app._reports.html.marking import Pieces, excerpt, marked
from whichlayer_app._reports.html.timeline import result_of
from whichlayer_app._reports.html.turns import ShownTurn, shown_turns
from whichlayer_app._reports.outline.trial import exchange_facts, replay_facts
from whichlayer_app._reports.wording.meanings import BUCKET_MEANINGS, CAUSE_MEANINGS
from whichlayer_collector import Step, Trace
from whichlayer_evaluators import Result, Status
from whichlayer_evaluators._model import Support, Verdict
from whichlayer_evaluators._runs import ComparedAction, Story, compared_actions
from whichlayer_evaluators._scoring.checks import ABSENT, search_queries
from whichlayer_evaluators._scoring.origins import ValueOrigin

STORY_VALUES: dict[str, Any] = {
    "cause_meanings": CAUSE_MEANINGS,
    "bucket_meanings": BUCKET_MEANINGS,
    "exchange_facts": exchange_facts,
    "replay_facts": replay_facts,
    "absent": ABSENT,
}

_MOST_HITS = 10
_MOST_LISTS = 20
_MOST_TURNS = 60
_LONGEST_MESSAGE = 4000
_LONGEST_INSTRUCTIONS = 10_000
_WORST_FIRST = (Status.FAIL, Status.ERROR, Status.PASS, Status.SKIP)


@dataclass(frozen=True, slots=True)
class Hit:
    rank: int
    document: Document
    needed: bool


@dataclass(frozen=True, slots=True)
class ShownHits:
    """The first few documents of a step, and every needed one however far down."""

    step: Step
    hits: list[Hit]

    @property
    def prose(self) -> str | None:
        """Its result, where that names no document."""
        is_named = any(hit.document.id or hit.needed for hit in self.hits)
        return None if is_named else result_of(self.step)


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialView:
    story: Story
    dropped: tuple[str, ...]
    question: Pieces
    history: list[tuple[str, Pieces]]
    queries: list[str]
    rankings: list[ShownHits]
    more_rankings: int
    sentences: list[tuple[Verdict, Pieces]]
    citations: list[tuple[Verdict, Pieces]]
    """Only where that check failed: otherwise they repeat the sentences."""
    checks: list[tuple[str, Result]]
    turns: list[ShownTurn]
    """Empty for a single question with no actions to compare."""
    wrong_turn: Trace | None
    """With no id: turns may share a trace, and a link to it would open another turn."""
    instructions: Pieces
    actions: list[ComparedAction]
    more_actions: int
    unsupported: dict[int, list[tuple[Verdict, Pieces]]]
    miscited: dict[int, list[tuple[Verdict, Pieces]]]
    """In a conversation these two, by turn, take the place of `sentences` and `citations`."""

    def anchor(self, turn: int, span_id: str | None) -> str:
        """The id of a step on the page. A span's own id may be any text."""
        steps = (step for each in self.turns if each.number == turn for step in each.steps)
        number = next((each.number for each in steps if each.step.span_id == span_id), None)
        return f"turn-{turn}" if number is None else f"turn-{turn}-step-{number}"


def view_of(story: Story) -> TrialView:
    trial, trace = story.trial, story.trace or Trace()
    rewrite, cited = trial.checks.get("rewrite"), trial.checks.get("citations")
    dropped = rewrite.evidence if rewrite and rewrite.status is Status.FAIL else ()
    listing = [step for step in trace.steps if step.documents is not None]
    actions, more_actions = compared_actions(trace, story.case, trial) if story.trace else ([], 0)
    origins = _origins(actions)
    steps = [(trial.turn or 1, trial.step)]
    steps += [(action.step.turn, action.step.span_id) for action in actions if action.step]
    is_chat = trace.turns or actions
    turns = shown_turns(trace, _MOST_TURNS, trial.turn, steps, origins) if is_chat else []
    from_history = [*dropped, *(origin.value for origin in origins if origin.turn == 0)]
    from_system = [origin.value for origin in origins if origin.source == "system prompt"]
    at_fault = (trial.turn or 1) if len(turns) == 1 else trial.turn
    faithful = trial.checks.get("faithfulness")
    cited = cited if cited and cited.status is Status.FAIL else None
    return TrialView(
        story=story,
        dropped=dropped,
        question=marked(story.case.question, dropped),
        history=[
            (turn.role, excerpt(turn.content, from_history, _LONGEST_MESSAGE))
            for turn in story.case.history or trace.history
        ],
        queries=search_queries(trace),
        rankings=[
            ShownHits(step, list(_hits(step.documents or (), story)))
            for step in listing[:_MOST_LISTS]
        ],
        more_rankings=len(listing[_MOST_LISTS:]),
        sentences=[] if turns else _verdicts(faithful),
        citations=[] if turns else _verdicts(cited),
        turns=turns,
        wrong_turn=next((replace(t.trace, id="") for t in turns if t.number == at_fault), None),
        instructions=excerpt("\n\n".join(trace.instructions), from_system, _LONGEST_INSTRUCTIONS),
        actions=actions,
        more_actions=more_actions,
        unsupported=_unsupported(faithful, turns),
        miscited=_unsupported(cited, turns),
        checks=sorted(trial.checks.items(), key=lambda item: _WORST_FIRST.index(item[1].status)),
    )


def _origins(actions: Sequence[ComparedAction]) -> list[ValueOrigin]:
    values = (value for action in actions for value in action.wrong_values)
    return [origin for each in values for origin in (each.came_from, each.right_one_in) if origin]


def _verdicts(result: Result | None) -> list[tuple[Verdict, Pieces]]:
    verdicts = result.verdicts if result else ()
    return [(verdict, marked(verdict.claim, verdict.unsupported_words)) for verdict in verdicts]


def _unsupported(
    result: Result | None, turns: Sequence[ShownTurn]
) -> dict[int, list[tuple[Verdict, Pieces]]]:
    shown, found = {turn.number for turn in turns}, defaultdict(list)
    for verdict in result.verdicts if result else ():
        if (turn := verdict.turn or 1) in shown and verdict.support is Support.UNSUPPORTED:
            found[turn].append((verdict, marked(verdict.claim, verdict.unsupported_words)))
    return dict(found)


def _hits(documents: Sequence[Document], story: Story) -> Iterator[Hit]:
    for rank, document in enumerate(documents, 1):
        if (needed := story.is_needed(document)) or rank <= _MOST_HITS:
            yield Hit(rank, document, needed)
