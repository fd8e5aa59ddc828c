"""One line for an exception from the user's code."""

import traceback
from pathlib import Path

from whichlayer_evaluators._model import shortened

_OUR_FOLDER = Path(__file__).parents[1]


def error_line(error: BaseException) -> str:
    """Its type and message, and the last line of the user's own code that it came through."""
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        message = ""
    summary = f"{type(error).__name__}: {shortened(message, 300)}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        return f"{summary} ({error.filename}, line {error.lineno})"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if _is_the_users(frame.filename):
            return f"{summary} ({frame.filename}, line {frame.lineno})"
    return summary


def _is_the_users(filename: str) -> bool:
    file = Path(filename)
    return not (
        filename.startswith("<")
        or "site-packages" in file.parts
        or file.is_relative_to(_OUR_FOLDER)
        or file.is_relative_to(Path(traceback.__file__).parent)
    )
