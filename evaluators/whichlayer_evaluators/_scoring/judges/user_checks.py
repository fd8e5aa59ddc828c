"""Running a user's check, so that what it asks of a judge is part of the run."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import replace
from typing import TypeVar

from whichlayer_evaluators._model import InputError, Result
from whichlayer_evaluators._scoring.judges.client import (
    JudgeClient,
    JudgeError,
    JudgePool,
    JudgeStopped,
)
from whichlayer_evaluators._scoring.judges.panel import Panel, PanelError
from whichlayer_evaluators._settings import JudgeSettings

T = TypeVar("T")


class Questions:
    """What one call of a check has asked. Failures are kept here, since a check may catch them."""

    def __init__(self, pool: JudgePool) -> None:
        self._pool = pool
        self._answered_by: dict[JudgeClient, None] = {}
        self._unanswered: dict[Hashable, tuple[JudgeClient, JudgeError]] = {}
        self._stop: JudgeStopped | None = None

    def put(self, judge: JudgeSettings, question: Hashable, ask: Callable[[JudgeClient], T]) -> T:
        try:
            client = self._pool.client(judge)
            answer = ask(client)
        except InputError as error:
            self._stop = JudgeStopped(str(error))
            raise self._stop from None
        except JudgeError as error:
            self._unanswered[question] = client, error
            raise
        self._unanswered.pop(question, None)
        self._answered_by[client] = None
        return answer

    def applied_to(self, result: Result) -> Result:
        """An error if a question got no answer. Otherwise the result, with who decided it."""
        if self._stop is not None:
            raise self._stop
        if self._unanswered:
            return PanelError(list(dict(self._unanswered.values()).items())).result()
        if self._answered_by and result.score is not None and result.decided_by is None:
            # The version is no hash of the question, which may differ from trial to trial.
            judges = Panel(tuple(self._answered_by)).name
            return replace(result, decided_by=judges, prompt_version="custom")
        return result


_current: ContextVar[Questions | None] = ContextVar("judge_questions", default=None)


def current_questions() -> Questions | None:
    """None outside a user's check."""
    return _current.get()


def run_with_judges(pool: JudgePool, check: Callable[[], Result]) -> Result:
    """Any `Judge` that the check asks is opened in `pool`."""
    questions = Questions(pool)
    token = _current.set(questions)
    try:
        return questions.applied_to(check())
    finally:
        _current.reset(token)
