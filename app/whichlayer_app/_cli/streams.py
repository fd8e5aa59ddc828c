"""Standard output for results and standard error for the rest, whatever they are connected to."""

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import RenderableType

_ERRORS = "whichlayer-spelled-out"
_STAND_INS = {"…": "...", "±": "+/-", "’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-"}


def prepare_streams() -> None:
    """Have a character that the locale lacks spelled out, where it would stop the command."""
    codecs.register_error(_ERRORS, _spell_out)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERRORS)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(each) or ascii(each)[1:-1] for each in lacking), error.end


@contextmanager
def reserved_output() -> Iterator[TextIO]:
    """The real standard output. From now on, whatever else is printed goes to standard error.

    That covers child processes and C libraries. It is never undone, since an agent that ran out
    of time may still be printing.
    """
    sys.stdout.flush()
    with os.fdopen(
        os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors
    ) as results:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        yield results


def show(page: "RenderableType", stream: TextIO | None = None) -> None:
    """Print a result, in colour on a terminal."""
    from rich.console import Console

    from whichlayer_app._reports import WIDEST

    stream = stream or sys.stdout
    console = Console(file=stream, markup=False, emoji=False, highlight=False)
    if not stream.isatty():
        console.width = WIDEST
    elif stream is not sys.stdout:
        with suppress(OSError):
            console.width = os.get_terminal_size(stream.fileno()).columns or WIDEST
    with console.capture() as captured:
        console.print(page, crop=False)
    with _until_closed(stream):
        stream.write(captured.get())


def emit(pieces: Iterable[str]) -> None:
    """Print a file's contents, which are UTF-8 in any locale."""
    emit_bytes(piece.encode(errors="replace") for piece in pieces)


def emit_bytes(pieces: Iterable[bytes]) -> None:
    with _until_closed(sys.stdout):
        for piece in pieces:
            sys.stdout.buffer.write(piece)


def tell(message: str) -> None:
    """Print something that is not a result."""
    from whichlayer_app._reports import harmless

    with _until_closed(sys.stderr):
        print(harmless(message), file=sys.stderr)


@contextmanager
def _until_closed(stream: TextIO) -> Iterator[None]:
    """A reader such as `head` may leave once it has enough, and that is no failure."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, stream.fileno())
        os.close(nowhere)
