"""Which collected traces are the turns of one conversation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from whichlayer_collector import Trace
from whichlayer_evaluators._cases import question_key
from whichlayer_evaluators._evaluation.trace_matching.cases import Unmatched
from whichlayer_evaluators._model import Case, is_conversation

_RECENT = 12


class Place(NamedTuple):
    start_ns: int
    trace_id: str
    span_id: str


class Sighting(NamedTuple):
    """What is kept of a trace until it is known where it belongs."""

    place: Place
    session: str | None
    label: str | None
    """The case id on its spans, whether or not a case has it."""
    match: str | Unmatched
    """Its case, were it a conversation of its own."""
    question: str | None
    before: tuple[str, ...]
    """The keys of the last things that the user said in its history."""
    searching: str | None
    """The agent's name, if the trace shows a search or a tool call."""
    content_switch: str | None = None
    """What would have recorded its question, if it has none."""

    @classmethod
    def of(cls, trace: Trace, label: str | None, match: Case | Unmatched) -> "Sighting":
        session = trace.tags.get("session") or None
        recent = trace.history[-_RECENT:] if session else ()
        return cls(
            Place(trace.start_ns, trace.id, trace.span_id),
            session,
            label,
            match.id if isinstance(match, Case) else match,
            trace.question if session or isinstance(match, Unmatched) else None,
            tuple(question_key(turn.content) for turn in recent if turn.role == "user"),
            trace.name if trace.lookups else None,
            None if trace.question else trace._content_switch,
        )


@dataclass
class MatchedConversation:
    match: str | Unmatched
    turns: list[Sighting] = field(default_factory=list)
    label: str | None = None


def conversations(
    sightings: Iterable[Sighting], cases: Mapping[str, Case]
) -> Iterator[MatchedConversation]:
    sessions: defaultdict[str, list[Sighting]] = defaultdict(list)
    for each in sightings:
        if each.session is None or each.match in (Unmatched.EMPTY, Unmatched.FROM_A_RUN):
            yield MatchedConversation(each.match, [each])
        else:
            sessions[each.session].append(each)
    for turns in sessions.values():
        # Where clocks cannot tell two turns apart, the one with less history came first.
        turns.sort(key=lambda each: (each.place.start_ns, len(each.before), each.place))
        yield from _of_session(turns, cases)


def _of_session(
    turns: Sequence[Sighting], cases: Mapping[str, Case]
) -> Iterator[MatchedConversation]:
    """A session may hold several conversations, as when a script asks every case in one."""
    current = None
    for turn in turns:
        if current is None or not _goes_on(current, turn, cases):
            if current is not None:
                yield current
            current = MatchedConversation(turn.match)
        elif isinstance(current.match, Unmatched) and turn.label in cases and not current.label:
            current.match = turn.label or current.match
        current.turns.append(turn)
        current.label = current.label or turn.label
    if current is not None:
        yield current


def _goes_on(current: MatchedConversation, turn: Sighting, cases: Mapping[str, Case]) -> bool:
    case = None if isinstance(current.match, Unmatched) else cases[current.match]
    own = None if isinstance(turn.match, Unmatched) else cases[turn.match]
    if turn.label is not None and turn.label != current.label:
        is_another = current.label is not None or (case and turn.label in cases and own is not case)
        if is_another:
            return False
    asked = question_key(turn.question or "")
    first, last = (question_key(current.turns[at].question or "") for at in (0, -1))
    script = case.follow_ups[len(current.turns) - 1 :][:1] if case else ()
    if script and question_key(script[0].question) == asked:
        return True
    if own is not None and own is not case and own.history:
        return False
    if turn.before and turn.before != current.turns[0].before:
        # With its history, a turn shows what it follows. A script may keep one for all its cases.
        is_next_case = own is not None and own is not case and case and not is_conversation(case)
        return last in turn.before and not (is_next_case and case and case.expected_actions is None)
    # With none, it begins anew if it asks the opening question again, or that of another case.
    if asked == first or (len(current.turns) > 1 and current.turns[-1].before):
        return False
    return turn.label is not None or own is None
