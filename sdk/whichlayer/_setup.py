"""Turning recording on, and waiting for what was recorded."""

import atexit
import os
from functools import cache
from typing import TYPE_CHECKING

from whichlayer import _attributes as names
from whichlayer._content import Privacy, Redaction, redactor
from whichlayer._tracing import Setup, state

if TYPE_CHECKING:
    from whichlayer._export import Batches

EXIT_WAIT_SECONDS = 5.0

_queues: "dict[object, Batches]" = {}


def init(
    *,
    sample_rate: float | None = None,
    redact: Redaction | None = None,
    capture_content: bool = True,
    export: bool = True,
) -> None:
    """Start recording, to files under `.whichlayer/`. A later call replaces the settings.

    `sample_rate` is the share of traces to keep, each whole. `redact` is a function from text
    to text, a regular expression, or a list of those. `capture_content=False` records ids and
    timings but no text. `export=False` leaves delivery to the application's tracer provider.
    Trials of an evaluation are recorded in full whatever is set here.
    """
    if sample_rate is not None and not (
        isinstance(sample_rate, int | float) and 0 <= sample_rate <= 1
    ):
        raise ValueError(f"sample_rate= is a number from 0 to 1, not {sample_rate!r}")
    for option, value in (("capture_content", capture_content), ("export", export)):
        # "false" from an environment variable would else turn it on.
        if not isinstance(value, bool):
            raise TypeError(f"{option}= is True or False, not {value!r}")
    privacy = Privacy(capture_content, None if redact is None else redactor(redact))

    from whichlayer._providers import private_provider, watch_global_provider

    provider = private_provider(always_on=sample_rate is not None)
    state.setup = Setup(
        privacy=privacy,
        sample_rate=1.0 if sample_rate is None else sample_rate,
        batches=_batches() if export else None,
        provider=provider,
        tracer=provider.get_tracer(names.SCOPE),
    )
    watch_global_provider()


def flush(timeout: float = 30.0) -> bool:
    """Wait for the finished spans, and say whether all since the last flush were delivered."""
    delivered = [batches.flush(timeout) for batches in list(_queues.values())]
    if state.setup is not None and state.setup.batches is None:
        from opentelemetry.trace import get_tracer_provider

        if force_flush := getattr(get_tracer_provider(), "force_flush", None):
            delivered.append(force_flush(int(timeout * 1000)) is not False)
    return all(delivered)


def _batches() -> "Batches":
    from whichlayer._export import Batches, SpanFiles, home

    _handle_exit_and_fork()
    destination = SpanFiles(home())
    if destination not in _queues:
        _queues[destination] = Batches(destination)
    return _queues[destination]


@cache
def _handle_exit_and_fork() -> None:
    atexit.register(_flush_at_exit)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_restart_in_child)


def _flush_at_exit() -> None:
    for batches in list(_queues.values()):
        batches.flush(EXIT_WAIT_SECONDS)


def _restart_in_child() -> None:
    for batches in _queues.values():
        batches.restart()
