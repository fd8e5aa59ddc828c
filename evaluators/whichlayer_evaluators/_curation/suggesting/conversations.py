"""The live conversation that a trace is a turn of, and the case that would ask it again."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from whichlayer_collector import Trace
from whichlayer_collector._dialects import Hints, assemble, conversation_of
from whichlayer_evaluators._cases import question_key
from whichlayer_evaluators._model import Case, is_conversation

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_MOST_TURNS_EACH_WAY = 100
_RECENT_MESSAGES = 12
_LONGEST_PAUSE_NS = 3600 * 10**9
_DAY_NS = 24 * 3600 * 10**9


def agents_in(store: "Store", trace_id: str, hints: Hints) -> list[Trace]:
    """The agent calls of a stored trace, in the order that they started."""
    found = assemble(store.spans(trace_id), hints, priced=False)
    return sorted(found, key=lambda trace: trace.start_ns)


def whole_conversation(store: "Store", turn: Trace, hints: Hints) -> Trace:
    from whichlayer_collector._store import Search

    if not (session := turn.tags.get("session")):
        return turn
    tags, start, most = (("session", session),), turn.start_ns, _MOST_TURNS_EACH_WAY
    before = store.summaries.newest(most, Search(tags=tags, until_ns=start))
    after = store.summaries.newest(
        most + 1, Search(tags=tags, since_ns=start, until_ns=start + _DAY_NS)
    )
    # The newest come first, so a list that was cut lacks the very next turns.
    ids = {turn.id, *(each.trace_id for each in (*before, *(() if after[most:] else after)))}
    others = (
        trace
        for spans in store.spans_of(ids).values()
        for trace in assemble(spans, hints, priced=False)
        if trace.tags.get("session") == session
        and trace.question
        and (trace.id, trace.span_id) != (turn.id, turn.span_id)
    )
    found = split_session([turn, *others])
    return conversation_of(next(turns for turns in found if any(each is turn for each in turns)))


def split_session(turns: Iterable[Trace]) -> list[list[Trace]]:
    """A session may last for weeks, and hold many conversations."""
    found: list[list[Trace]] = []
    # Where clocks cannot tell two turns apart, the one with less history came first.
    for turn in sorted(turns, key=lambda turn: (turn.start_ns, len(turn.history))):
        if found and _goes_on(found[-1], turn):
            found[-1].append(turn)
        else:
            found.append([turn])
    return found


def _goes_on(turns: Sequence[Trace], turn: Trace) -> bool:
    first, last = turns[0], turns[-1]
    if (earlier := _users_words(turn)) and earlier != _users_words(first):
        return question_key(last.question or "") in earlier
    starts_anew = _users_words(last) != earlier or turn.start_ns - last.start_ns > _LONGEST_PAUSE_NS
    asked_again = question_key(turn.question or "") == question_key(first.question or "")
    return not (starts_anew or asked_again)


def _users_words(turn: Trace) -> list[str]:
    said = [message.content for message in turn.history if message.role == "user"]
    return [question_key(text) for text in said[-_RECENT_MESSAGES:]]


def case_of_conversation(trace: Trace) -> Case:
    """With no id and no label."""
    opening = Case(question=(trace.question or "").strip(), history=trace.history)
    return with_later_turns(opening, trace)


def with_later_turns(case: Case, trace: Trace) -> Case:
    """A log's labels are about all its turns, which a case of its first message would not run."""
    if is_conversation(case):
        return case
    asked = ((turn.question or "").strip() for turn in trace.turns[1:])
    return case.model_copy(update={"follow_ups": tuple(Case(question=q) for q in asked if q)})
