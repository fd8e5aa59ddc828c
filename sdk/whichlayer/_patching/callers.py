"""Telling whether a framework made a call, where it leaves no mark in the context."""

import inspect


def is_called_by(modules: tuple[str, ...]) -> bool:
    """Whether a module whose name starts with one of these is on the stack."""
    frame = inspect.currentframe() if modules else None
    while frame is not None:
        if str(frame.f_globals.get("__name__")).startswith(modules):
            return True
        frame = frame.f_back
    return False
