"""Choosing a result's format, and writing it to a file."""

from collections.abc import Collection, Iterable
from pathlib import Path

_ENDINGS = {"": "text", "txt": "text", "log": "text", "xml": "junit"}


def format_of(given: str | None, output: Path | None, formats: Collection[str]) -> str:
    """The format that was asked for, or else that of the file's ending."""
    from whichlayer_evaluators import InputError

    if given is None:
        ending = output.suffix.lower().removeprefix(".") if output else ""
        given = _ENDINGS.get(ending, ending)
    if given not in formats:
        raise InputError(f"there is no report format '{given}'. Give --format {'|'.join(formats)}.")
    return given


def write_file(output: Path, pieces: Iterable[str]) -> None:
    from whichlayer_evaluators import InputError

    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(pieces)
    except OSError as error:
        raise InputError(
            f"cannot write {output}: {error.strerror}. Give another --output."
        ) from error
