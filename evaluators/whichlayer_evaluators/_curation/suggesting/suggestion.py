"""What the agent did in a conversation, as labels."""

from collections.abc import Sequence
from dataclasses import dataclass

from whichlayer._content import has_mark
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._cases.tables import json_value
from whichlayer_evaluators._curation.suggesting.documents import Evidence, supporting
from whichlayer_evaluators._curation.suggesting.key_facts import key_facts
from whichlayer_evaluators._model import Case, Support, ToolCall, Verdict, says_what_is_right
from whichlayer_evaluators._scoring.checks import Faithfulness, action_mismatches
from whichlayer_evaluators._scoring.conversations import as_graded, check_turns
from whichlayer_evaluators._scoring.text_limits import overlong_text
from whichlayer_evaluators._scoring.verifier import asks_to_clarify, handed_off, offline_verifier
from whichlayer_evaluators._settings import Settings

_MOST_WORDS_OF_AN_ARGUMENT = 6


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    facts: tuple[str, ...] = ()
    more_facts: tuple[str, ...] = ()
    """Less likely to be owed."""
    evidence: tuple[Evidence, ...] = ()
    actions: tuple[ToolCall, ...] | None = None
    """None where the trace does not show them, or the agent has no tools."""
    undeclared_tools: tuple[str, ...] = ()
    """Those that may or may not write, which is why the actions are unknown."""
    handed_off: bool = False
    asked_back: bool = False


def suggest(
    trace: Trace, case: Case, settings: Settings, verdicts: Sequence[Verdict] | None = None
) -> Suggestion:
    """`verdicts` are those on its claims, where it was scored. No judge is called."""
    trace = as_graded(trace, case)
    if verdicts is None:
        verdicts = _verdicts(trace, case, settings)
    supported = [verdict for verdict in verdicts if verdict.support is Support.SUPPORTED]
    undeclared = _undeclared_tools(trace, settings.hints)
    actions = None if undeclared else _actions(trace, settings.hints)
    is_task = bool(actions or (trace.turns and not trace.steps_of(StepKind.RETRIEVAL)))
    facts, gave_up = key_facts(trace, supported, is_task=is_task), handed_off(trace)
    chosen = () if gave_up else facts.chosen
    only_asks = not (trace.turns or verdicts or actions) and asks_to_clarify(trace.answer or "")
    return Suggestion(
        facts=chosen,
        more_facts=tuple(fact for fact in facts.offered if fact not in chosen),
        evidence=() if gave_up else supporting(trace, supported, settings.id_key, is_task=is_task),
        actions=actions,
        undeclared_tools=undeclared,
        handed_off=gave_up,
        asked_back=only_asks and not gave_up,
    )


def filled(case: Case, suggestion: Suggestion) -> Case:
    """A label that the case has stays as it is."""
    new: dict[str, object] = {}
    if case.expected_actions is None:
        new["expected_actions"] = suggestion.actions
    if case.should_escalate is None:
        new["should_escalate"] = suggestion.handed_off
    if not (case.should_escalate or says_what_is_right(case)):
        new |= {"must_include": suggestion.facts, "should_ask": suggestion.asked_back or None}
    if not (case.should_escalate or case.relevant_docs or case.relevant_passages):
        new["relevant_docs"] = tuple(e for e in suggestion.evidence if not isinstance(e, str))
        new["relevant_passages"] = tuple(e for e in suggestion.evidence if isinstance(e, str))
    return case.model_copy(update=new)


def _verdicts(trace: Trace, case: Case, settings: Settings) -> Sequence[Verdict]:
    if overlong_text(trace):
        return ()
    check = Faithfulness(offline_verifier(settings))
    results = check_turns(
        lambda _, turn, labels: check(turn, labels),
        [check.name],
        trace,
        case,
        only_whole=(),
        judged=False,
    )
    return results[check.name].verdicts


def _undeclared_tools(trace: Trace, hints: Hints) -> tuple[str, ...]:
    """Where the settings list the tools that read, the others write."""
    tools = () if hints.read_only else trace.steps_of(StepKind.TOOL)
    unknown = (step for step in tools if step.read_only is None and not step.ending._is_failure)
    return tuple(dict.fromkeys(step.name for step in unknown))


def _actions(trace: Trace, hints: Hints) -> tuple[ToolCall, ...] | None:
    has_tools = trace.steps_of(StepKind.TOOL) or (hints.writes and trace.has_lookups)
    if trace.gap or trace.reported or not has_tools:
        return None
    made = action_mismatches(trace, Case(question="", expected_actions=()))
    return tuple(_call_of(each.step) for each in made if each.step)


def _call_of(step: Step) -> ToolCall:
    """Without the arguments that no later run could match: masked values, and free text."""
    arguments = {
        name: json_value(value)
        for name, value in (step.arguments or {}).items()
        if not has_mark(value)
        and not (isinstance(value, str) and len(value.split()) > _MOST_WORDS_OF_AN_ARGUMENT)
    }
    return ToolCall(name=step.name, arguments=arguments)
