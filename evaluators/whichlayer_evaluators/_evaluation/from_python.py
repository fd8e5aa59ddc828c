"""Evaluating an agent from Python."""

import asyncio
import threading
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import JsonValue, TypeAdapter, ValidationError

from whichlayer_evaluators._cases import GoldenSet, read_cases
from whichlayer_evaluators._evaluation.agent import Agent, run_agent
from whichlayer_evaluators._evaluation.overrides import overridden, with_corpus, with_judges
from whichlayer_evaluators._evaluation.writer import OnTrial
from whichlayer_evaluators._model import Case, InputError, Trial
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._scoring.checks import Check
from whichlayer_evaluators._settings import Settings, load_settings

if TYPE_CHECKING:
    import pandas

Cases: TypeAlias = "str | PathLike[str] | Iterable[Case | Mapping[str, Any]] | pandas.DataFrame"


def evaluate(
    agent: Agent,
    cases: Cases,
    *,
    trials: int | None = None,
    checks: Iterable[Check] = (),
    name: str | None = None,
    values: Mapping[str, JsonValue] | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    allow_writes: bool = False,
    judge: str | Sequence[str] | None = None,
    confirm: bool = False,
    corpus: str | PathLike[str] | None = None,
) -> Run:
    """Ask `agent` every case, score each trial, and keep the run in the store.

    `cases` is a golden set: a file, a URL, a data frame, or Case objects or dicts. `checks` are
    added to the built-in ones. `values` go to the agent by name, and the run records them. `judge`
    is a model's name, or a list of them; an empty list turns the settings' judges off. What is
    left as None comes from the settings file. Bad input raises InputError before any call.

    With `confirm`, each failure is replayed with one layer corrected, to prove its cause. `corpus`
    is a file or folder that holds the text of the documents that the cases need.

    This blocks, and works inside a running event loop. An async agent runs on a loop of its own;
    to run it on yours, await `evaluate_async`.
    """
    settings = overridden(load_settings(), trials=trials, concurrency=concurrency, timeout=timeout)
    settings = with_judges(settings, judge)
    golden = _read(cases)
    return _evaluate(agent, golden, settings, checks, name, values, allow_writes, confirm, corpus)


async def evaluate_async(
    agent: Agent,
    cases: Cases,
    *,
    trials: int | None = None,
    checks: Iterable[Check] = (),
    name: str | None = None,
    values: Mapping[str, JsonValue] | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    allow_writes: bool = False,
    judge: str | Sequence[str] | None = None,
    confirm: bool = False,
    corpus: str | PathLike[str] | None = None,
) -> Run:
    """`evaluate`, without blocking the running loop. An async agent runs on that loop.

    Cancelling it starts no more trials, and leaves the run unfinished with those that ended.
    """
    settings = overridden(load_settings(), trials=trials, concurrency=concurrency, timeout=timeout)
    settings = with_judges(settings, judge)
    loop = asyncio.get_running_loop()
    cancelled = threading.Event()

    def stop_if_cancelled(_: Trial) -> None:
        if cancelled.is_set():
            raise asyncio.CancelledError

    def work() -> Run:
        golden = _read(cases)
        return _evaluate(
            agent,
            golden,
            settings,
            checks,
            name,
            values,
            allow_writes,
            confirm,
            corpus,
            loop,
            stop_if_cancelled,
        )

    try:
        return await asyncio.to_thread(work)
    finally:
        cancelled.set()


def _read(cases: Cases) -> GoldenSet:
    golden = read_cases(Path(cases) if isinstance(cases, PathLike) else cases)
    for warning in golden.warnings:
        warnings.warn(warning, stacklevel=3)
    return golden


def _evaluate(
    agent: Agent,
    golden: GoldenSet,
    settings: Settings,
    checks: Iterable[Check],
    name: str | None,
    values: Mapping[str, JsonValue] | None,
    allow_writes: bool,
    confirm: bool,
    corpus: str | PathLike[str] | None,
    loop: asyncio.AbstractEventLoop | None = None,
    on_trial: OnTrial | None = None,
) -> Run:
    from whichlayer_collector._store import Store

    if not callable(agent):
        raise InputError(f"the agent is a {type(agent).__name__}. Pass the function itself.")
    _require_json(values or {})
    settings, checks = with_corpus(settings, corpus, confirm), tuple(checks)
    named = agent if hasattr(agent, "__qualname__") else type(agent)
    store = Store.open()
    try:
        run = run_agent(
            agent,
            golden,
            settings,
            store,
            name=name,
            target=f"{named.__module__}:{named.__qualname__}",
            kind="python",
            values=values,
            allow_writes=allow_writes,
            checks=checks,
            loop=loop,
            on_trial=on_trial,
        )
        if confirm:
            from whichlayer_evaluators._evaluation.confirming import confirm_run

            run = confirm_run(run, agent, checks=checks, loop=loop, on_trial=on_trial)
    except BaseException:
        store.close()
        raise
    # The run reads its trials from the store for as long as it lives.
    weakref.finalize(run, store.close)
    return run


def _require_json(values: Mapping[str, JsonValue]) -> None:
    try:
        TypeAdapter(dict[str, JsonValue]).validate_python(values)
    except ValidationError as error:
        raise InputError(
            f"values['{error.errors()[0]['loc'][0]}'] is not JSON, so the run cannot record it."
            " Bind it to the agent with functools.partial."
        ) from None
