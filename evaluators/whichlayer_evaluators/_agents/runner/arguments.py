"""Matching what a case, the command line and the setup supply to an agent's parameters."""

import copy
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from inspect import Parameter
from typing import Any

from pydantic import JsonValue

from whichlayer._decorators import signature_of
from whichlayer_evaluators._model import Case, InputError, is_conversation, listed

_OURS = ("history", "conversation_id")
_BY_NAME = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
_BY_POSITION = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
_VARIADIC = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD


class Arguments:
    """The question goes to the parameter named `question`, else to the first. The rest go by name.

    A case's inputs and the --set values both override the setup's, and may not clash themselves.
    """

    def __init__(self, agent: Callable[..., object], values: Mapping[str, JsonValue]) -> None:
        if not callable(agent):
            raise InputError(f"the agent is of type {type(agent).__name__}. Name a function.")
        if inspect.isclass(agent):
            raise InputError(
                f"the agent is the class {agent.__name__}. Make an instance of it, and name that "
                "or one of its methods."
            )
        parameters = _parameters(agent)
        question = _question_parameter(parameters)
        others = [p for p in parameters if p is not question and p.kind not in _VARIADIC]
        self._agent = agent
        self._values = values
        self._question = question.name
        self._question_is_first = question is parameters[0] and (
            question.kind in (*_BY_POSITION, Parameter.VAR_POSITIONAL)
        )
        self._named = [p.name for p in others if p.kind in _BY_NAME]
        self._required = [p.name for p in others if p.default is Parameter.empty]
        self._takes_any = any(p.kind is Parameter.VAR_KEYWORD for p in parameters)
        if unnamed := [name for name in self._required if name not in self._named]:
            raise InputError(
                f"the agent takes {listed(unnamed)} by position only, but all arguments after "
                "the question are given by name. Remove the / from its parameters."
            )
        if unknown := [name for name in values if not self._takes(name)]:
            takes = listed(self._named, most=20) if self._named else "nothing"
            raise InputError(
                f"--set gives {listed(unknown)}, which the agent does not take. "
                f"Besides the question it takes {takes}."
            )

    def check(self, case: Case, from_setup: Collection[str] | None) -> None:
        """`from_setup` is None while it is not known what the setup will supply."""
        if clash := [name for name in case.inputs if name in self._values]:
            raise InputError(
                f"both --set and the inputs of case '{case.id}' give {listed(clash)}. "
                "Remove one of them."
            )
        if from_setup is None:
            return
        supplied = {"history", "conversation_id", *case.inputs, *self._values, *from_setup}
        if missing := [name for name in self._required if name not in supplied]:
            raise InputError(
                f"the agent needs {listed(missing)}, which nothing supplies for case '{case.id}'. "
                f"Add it to the case's inputs, pass --set {missing[0]}=VALUE, yield it from the "
                "setup, or give the parameter a default."
            )

    def unused(self, case: Case) -> list[str]:
        """The names of what the case supplies and the agent does not take."""
        forgets = is_conversation(case) and not self._takes("conversation_id")
        names = [*case.inputs, "history"] if case.history or forgets else case.inputs
        return [name for name in names if not self._takes(name)]

    @property
    def takes_history(self) -> bool:
        return self._takes("history")

    def call(
        self,
        case: Case,
        from_setup: Mapping[str, object],
        question: str,
        history: Sequence[Mapping[str, Any]],
        conversation_id: str,
    ) -> Callable[[], object]:
        """The agent with its arguments, copied so that no trial sees what another changed."""
        given = {**from_setup, **copy.deepcopy({**self._values, **case.inputs})}
        if history and self.takes_history:
            given["history"] = [copy.deepcopy(m) if "tool_calls" in m else dict(m) for m in history]
        elif "history" in self._named:
            given.setdefault("history", [])
        if "conversation_id" in self._named or is_conversation(case):
            given.setdefault("conversation_id", conversation_id)
        keywords = {name: value for name, value in given.items() if self._takes(name)}
        if self._question_is_first:
            return partial(self._agent, question, **keywords)
        return partial(self._agent, **{self._question: question}, **keywords)

    def _takes(self, name: str) -> bool:
        return name in self._named or (self._takes_any and name != self._question)


def _parameters(agent: Callable[..., object]) -> list[Parameter]:
    try:
        return list(signature_of(agent).parameters.values())
    except ValueError:
        # Some functions written in C state no signature.
        return [Parameter("question", Parameter.POSITIONAL_ONLY)]


def _question_parameter(parameters: list[Parameter]) -> Parameter:
    if not parameters:
        raise InputError("the agent takes no arguments. Give it a parameter for the question.")
    candidates = [p for p in parameters if p.name == "question" and p.kind in _BY_NAME]
    candidates += [p for p in parameters if p.name not in _OURS and p.kind not in _VARIADIC][:1]
    if parameters[0].kind is Parameter.VAR_POSITIONAL and not any(
        p.name == "question" for p in candidates
    ):
        return parameters[0]
    if candidates:
        return candidates[0]
    if parameters[-1].kind is Parameter.VAR_KEYWORD:
        return Parameter("question", Parameter.KEYWORD_ONLY)
    raise InputError("the agent takes only `history`. Give it a parameter for the question.")
