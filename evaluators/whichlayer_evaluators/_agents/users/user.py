"""What the user says in each turn of one trial, and when they stop."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from whichlayer_collector import Trace, Turn
from whichlayer_collector._dialects import MOST_TURNS, TOO_MANY_TURNS
from whichlayer_evaluators._agents.users.simulator import next_message, open_simulator
from whichlayer_evaluators._model import Case, InputError, JudgeUsage, counted
from whichlayer_evaluators._scoring.judges.client import JudgeClient, JudgeError, metered
from whichlayer_evaluators._scoring.verifier import awaits_an_answer
from whichlayer_evaluators._settings import Settings


class Said(NamedTuple):
    """One turn of a stored trial."""

    question: str
    reply: str | None


class Users:
    """Makes the user of each trial of a run."""

    def __init__(self, settings: Settings, judges: Sequence[JudgeClient] = ()) -> None:
        self._settings, self._judges = settings, judges
        self._simulator: JudgeClient | None = None

    def prepare(self, cases: Iterable[Case], *, recorded: bool = False) -> None:
        """Refuse simulated users with no model to play them, unless their turns are `recorded`."""
        if not (simulated := [case.id for case in cases if case.simulated_user]):
            return
        self._simulator = open_simulator(self._settings, self._judges)
        if self._simulator is None and not recorded:
            raise InputError(
                f"no model can play the simulated_user of {counted(len(simulated), 'case')}, such"
                f" as '{simulated[0]}'. Name one in whichlayer.toml, as model under [simulator]."
            )

    def of(
        self, case: Case, trial: int, recorded: Sequence[Said] = (), *, strict: bool = False
    ) -> "User":
        most = case.max_turns or self._settings.limits.max_turns
        simulator = None if strict else self._simulator
        return User(case, trial, min(most, MOST_TURNS), simulator, recorded)


class User:
    """Sends the case's follow-ups, and then what its simulated user says.

    For as long as the agent replies as it did in the `recorded` turns, those are served.
    """

    def __init__(
        self,
        case: Case,
        trial: int,
        max_turns: int,
        simulator: JudgeClient | None,
        recorded: Sequence[Said],
    ) -> None:
        self.conversation_id = secrets.token_hex(16)
        self.said = [case.question]
        self.history: list[dict[str, Any]] = [turn._message() for turn in case.history]
        """The messages before the last that was said."""
        self.cut_short: str | None = TOO_MANY_TURNS if len(case.follow_ups) >= MOST_TURNS else None
        """Why it could not go on, through no fault of the agent."""
        self.usage: list[JudgeUsage] = []
        self._case, self._trial, self._max_turns = case, trial, max_turns
        self._simulator, self._recorded = simulator, recorded
        self._spoken = list(case.history)
        self._is_as_recorded = bool(recorded)
        self._is_done = False

    def goes_on(self, turn: Trace) -> bool:
        """Hear the agent's turn. If there is more to say, it is then the last of `said`."""
        heard = Turn("user", self.said[-1]), Turn("assistant", turn.answer or "")
        self._spoken += heard
        self.history += (message._message() for message in heard)
        then = self._recorded[len(self.said) - 1 : len(self.said)]
        self._is_as_recorded &= list(then) == [Said(self.said[-1], turn.answer)]
        if turn.ending._is_failure or turn._refusal or (message := self._next(turn)) is None:
            return False
        self.said.append(message)
        return True

    def _next(self, turn: Trace) -> str | None:
        case, turns = self._case, len(self.said)
        if turns <= len(case.follow_ups):
            return case.follow_ups[turns - 1].question
        if not case.simulated_user or turn.escalated or self._is_done or turns >= self._max_turns:
            return None
        if self._is_as_recorded:
            return self._recorded[turns].question if turns < len(self._recorded) else None
        if self._simulator is None:
            why = f"by turn {turns} the agent had not replied as recorded"
            if not self._recorded:
                why = "the stored trial was cut short or is missing, so it has no turns to serve"
            self.cut_short = (
                f"{why}, and the simulated user cannot be asked afresh: it needs a model, and a"
                " replay without --strict"
            )
            return None
        with metered() as used:
            try:
                reply = next_message(
                    self._simulator, case.simulated_user, self._spoken, self._trial
                )
            except JudgeError as error:
                self.cut_short = f"the simulated user failed after turn {turns} ({error})"
                return None
            finally:
                self.usage += used
        self._is_done = reply.done
        # Models call themselves done in the very message that says "Yes, go ahead".
        is_needed = not reply.done or awaits_an_answer(turn.answer or "")
        return (reply.message.strip() or None) if is_needed else None
