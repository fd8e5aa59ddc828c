"""Why a conversation with a simulated user ended, where that was not the agent's doing."""

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, counted
from whichlayer_evaluators._scoring.verifier import awaits_an_answer


def reached_max_turns(trace: Trace, case: Case, default: int) -> str | None:
    """`default` is the settings' `max_turns`."""
    most = case.max_turns or default
    if not _was_the_simulators_turn(trace, case) or len(trace.turns or (trace,)) < most:
        return None
    return f"the simulated user was stopped by max_turns, after {counted(most, 'turn')}"


def left_a_question(trace: Trace, case: Case, default: int) -> str | None:
    """The simulated user called itself done while the agent waited for its answer."""
    turns = trace.turns or (trace,)
    if not _was_the_simulators_turn(trace, case) or reached_max_turns(trace, case, default):
        return None
    if not awaits_an_answer(turns[-1].answer or ""):
        return None
    return f"the simulated user left after turn {len(turns)}, and did not answer the agent"


def _was_the_simulators_turn(trace: Trace, case: Case) -> bool:
    turns = trace.turns or (trace,)
    ended = trace._refusal or trace._unanswered or trace.ending._is_failure or turns[-1].escalated
    return bool(case.simulated_user) and len(turns) > len(case.follow_ups) and not ended
