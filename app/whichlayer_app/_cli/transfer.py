"""The commands that move traces between files and the store: import and export."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from whichlayer_app._cli import filters
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import emit, emit_bytes, tell

if TYPE_CHECKING:
    from whichlayer_collector._store import Imported

_FORMAT_OF = {".json": "json", **dict.fromkeys([".pb", ".binpb", ".protobuf", ".otlp"], "protobuf")}


def import_traces(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files of traces, or - for a pipe.")
    ],
) -> None:
    """Store traces from files: OTLP, or the exports of Jaeger, Langfuse and Phoenix.

    A file may be JSON, JSON Lines or protobuf, compressed or not. OTLP logs join their spans.
    """
    from whichlayer_evaluators import InputError

    for path in files:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the files in it, as in {path / '*.json'}.")
        if str(path) != "-" and not path.exists():
            raise InputError(f"there is no file {path}.")
    faulty = False
    with open_store() as store:
        for path in files:
            try:
                with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
                    imported = store.import_file(file)
            except OSError as error:
                errors = [f"cannot read it: {error.strerror}"]
            else:
                _say_what_was_stored(path, imported)
                errors = _errors(imported)
            for reason in errors:
                tell(f"error: {path}: {reason}.")
            faulty |= bool(errors)
    if faulty:
        raise typer.Exit(2)


def _say_what_was_stored(path: Path, imported: "Imported") -> None:
    from whichlayer_app._reports import harmless
    from whichlayer_evaluators._model import counted

    added = imported.added
    stored = [
        counted(new, what) + (f", {repeated:,} already there" if repeated else "")
        for new, repeated, what in [
            (added.stored, added.repeated, "span"),
            (added.logs_stored, added.logs_repeated, "log record"),
        ]
        if new or repeated
    ]
    if stored:
        emit([harmless(f"{path}: stored {', and '.join(stored)}.\n")])
    if added.logs_rejected:
        tell(f"{path}: left out {counted(added.logs_rejected, 'log record')} with no span id.")


def _errors(imported: "Imported") -> list[str]:
    from whichlayer_collector._otlp import READ_FORMS
    from whichlayer_collector._store import Added
    from whichlayer_evaluators._model import counted

    errors = list(imported.errors)
    if more := imported.error_count - len(errors):
        errors.append(f"{more:,} more such errors")
    if rejected := imported.added.rejected:
        errors.append(f"left out {counted(rejected, 'span')} with no valid trace id or span id")
    if not errors and imported.added == Added():
        errors.append(f"it holds no spans. We read {READ_FORMS}")
    return errors


def export(
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write to this file, gzipped if it ends in .gz."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="jsonl|json|protobuf", help="By default, that of the output file, or jsonl."
        ),
    ] = None,
    since: filters.Since = None,
    until: filters.Until = None,
    text: filters.Words = None,
    tag: filters.Tags = None,
    ending: filters.Ended = None,
    name: filters.Name = None,
    id: filters.Id = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**12, metavar="N", help="Only the newest N.")
    ] = None,
) -> None:
    """Write stored traces as OTLP, with their log records and every field that arrived."""
    from whichlayer_collector._otlp import WRITERS
    from whichlayer_collector._store import Search
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._model import counted

    if format is None:
        suffix = Path(output.name.lower().removesuffix(".gz")).suffix if output else ""
        format = _FORMAT_OF.get(suffix, "jsonl")
    if format not in WRITERS:
        raise InputError(f"there is no format '{format}'. Give --format {'|'.join(WRITERS)}.")
    if str(output) == "-":
        output = None
    if format == "protobuf" and output is None and sys.stdout.isatty():
        raise InputError("protobuf is not for a terminal. Give --output FILE.")
    search = filters.read_search(since, until, text, tag, ending, name, id)
    written = 0

    def counting(requests: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal written
        for request in requests:
            written += 1
            yield request

    with open_store() as store:
        ids = None
        if limit or search != Search():
            store.summaries.refresh()
            ids = (summary.trace_id for summary in islice(store.summaries.all(search), limit))
        pieces = WRITERS[format](counting(store.export(ids)))
        if output is None:
            emit_bytes(pieces)
        else:
            try:
                with _replacing(output) as file:
                    file.writelines(pieces)
                    if not written and output.is_file():
                        raise InputError(f"no trace matches, so {output} was left as it is.")
            except OSError as error:
                raise InputError(
                    f"cannot write {output}: {error.strerror}. Give another --output."
                ) from error
    tell(f"Exported {counted(written, 'trace')}.")


@contextmanager
def _replacing(path: Path) -> Iterator["BinaryIO | gzip.GzipFile"]:
    """An export that fails leaves the last one whole, and no part that could pass for all."""
    from whichlayer._export import owner_only

    special = path.exists() and not path.is_file()
    target = path if special else path.resolve()
    partial = target if special else target.with_name(f".{os.getpid()}.whichlayer-partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        if not special:
            cleanup.callback(partial.unlink, missing_ok=True)
        with open(partial, "wb", opener=owner_only) as file:
            if target.is_file():
                # A file that is replaced keeps the mode that its owner gave it.
                shutil.copymode(target, partial)
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile(path.name, "wb", 6, file) as packed:
                    yield packed
            else:
                yield file
            if not special:
                # A prune often follows, and this file is then the only copy.
                file.flush()
                os.fsync(file.fileno())
        if not special:
            partial.replace(target)
