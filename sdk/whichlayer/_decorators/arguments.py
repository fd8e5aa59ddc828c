"""Naming a call's arguments, with the signature read once rather than on every call."""

import sys
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from typing import Any

from whichlayer._content import is_secret
from whichlayer._tracing import DeclaredStep, Inputs

Subject = str | Callable[..., object] | None

_USUAL_NAMES = {
    "agent": ("question", "query", "message", "prompt", "messages"),
    "retrieval": ("query", "question", "q"),
}
_NEVER_THE_SUBJECT = ("source", "history")


def signature_of(function: Callable[..., Any]) -> Signature:
    """From Python 3.14 it evaluates annotations, whose types may be imported for checkers alone."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return signature(function, annotation_format=Format.FORWARDREF)
    return signature(function)


def inputs_reader(function: Callable[..., Any], step: DeclaredStep, subject: Subject) -> Inputs:
    """`subject` names the parameter with the question or query, or is a function giving it."""
    try:
        parameters = list(signature_of(function).parameters.values())
    except (TypeError, ValueError):
        parameters = [Parameter("args", Parameter.VAR_POSITIONAL)]
    positional = [p.name for p in parameters if p.kind <= Parameter.POSITIONAL_OR_KEYWORD]
    rest = next((p.name for p in parameters if p.kind is Parameter.VAR_POSITIONAL), None)
    defaults = {p.name: p.default for p in parameters if p.default is not Parameter.empty}
    receiver = positional[0] if positional and positional[0] in ("self", "cls") else None
    known = [p.name for p in parameters]
    open_ended = any(p.kind is Parameter.VAR_KEYWORD for p in parameters)
    if isinstance(subject, str) and subject not in known and not open_ended:
        option = "question" if step.kind == "agent" else "query"
        raise TypeError(
            f"{option}={subject!r} names no parameter of {step.name}, "
            f"which takes: {', '.join(known) or 'nothing'}"
        )
    usual = _USUAL_NAMES.get(step.kind, ())
    if subject is None:
        subject = next((name for name in usual if name in known), None)
    wants_receiver = callable(subject) and _takes_receiver(subject, len(positional))

    def inputs(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[object, dict[str, object]]:
        # Not with `strict=`, since any keyword makes `zip` twice as slow to start.
        arguments = dict(zip(positional, args))  # noqa: B905
        if rest is not None and len(args) > len(positional):
            arguments[rest] = args[len(positional) :]
        if kwargs:
            arguments.update(kwargs)
        for name in defaults:
            arguments.setdefault(name, defaults[name])
        if receiver is not None:
            arguments.pop(receiver, None)
        if isinstance(subject, str):
            return arguments.get(subject), arguments
        if subject is not None:
            return subject(
                *(args[1:] if receiver and not wants_receiver else args), **kwargs
            ), arguments
        return (_likely_subject(arguments, usual, rest, step) if usual else None), arguments

    return inputs


def _takes_receiver(subject: Callable[..., object], positional: int) -> bool:
    """Whether a method's `question=` or `query=` function has a place for `self`."""
    try:
        parameters = signature_of(subject).parameters.values()
    except (TypeError, ValueError):
        return False
    names = [p.name for p in parameters if p.kind <= Parameter.POSITIONAL_OR_KEYWORD]
    return bool(names) and (names[0] in ("self", "cls", "_") or len(names) == positional)


def _likely_subject(
    arguments: Mapping[str, Any], usual: tuple[str, ...], rest: str | None, step: DeclaredStep
) -> object:
    for name in usual:
        if name in arguments:
            return arguments[name]
    values = [
        value
        for name, given in arguments.items()
        if name not in _NEVER_THE_SUBJECT and not is_secret(name, given)
        for value in (given if name == rest else [given])
    ]
    text = next((value for value in values if isinstance(value, str)), None)
    # An agent may be asked with a request object, but a vector is no query.
    return values[0] if text is None and values and step.kind == "agent" else text
