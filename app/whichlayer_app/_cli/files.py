"""Choosing a result's format, and writing it to a file."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ENDINGS = {"": "text", "txt": "text", "log": "text", "xml": "junit"}


def format_of(given: str | None, output: Path | None, formats: Collection[str]) -> str:
    """The format that was asked for, or else that of the file's ending."""
    from whichlayer_evaluators import InputError

    if given is None:
        given = _by_ending(output)
    if given not in formats:
        raise InputError(f"there is no report format '{given}'. Give --format {'|'.join(formats)}.")
    return given


def write_file(output: Path, pieces: Iterable[str]) -> None:
    from whichlayer._export import owner_only
    from whichlayer_evaluators import InputError

    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with open(
            output, "w", encoding="utf-8", errors="replace", newline="", opener=owner_only
        ) as file:
            file.writelines(pieces)
    except OSError as error:
        raise InputError(
            f"cannot write {output}: {error.strerror}. Give another --output."
        ) from error


@contextmanager
def no_stale_pass(
    outputs: Iterable[Path], format: str | None, run: str, requirement: str
) -> Iterator[None]:
    """If the command stops, its files say so. CI would show an earlier pass that was left there."""
    from whichlayer_app._reports import GATE_FORMATS
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._decisions.gates import Finding, Gate, State

    try:
        yield
    except BaseException as error:
        why = str(error).removesuffix(".") or type(error).__name__
        stopped = Gate(run, None, (Finding(requirement, State.CANNOT_TELL, why),))
        for output in outputs:
            own = format if format in GATE_FORMATS else _by_ending(output)
            if write := GATE_FORMATS.get(own):
                with suppress(InputError):
                    write_file(output, write(stopped))
        raise


def _by_ending(output: Path | None) -> str:
    ending = output.suffix.lower().removeprefix(".") if output else ""
    return _ENDINGS.get(ending, ending)
