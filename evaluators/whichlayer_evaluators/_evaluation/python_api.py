"""`evaluate` and `score`: making a run from Python."""

import asyncio
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from pydantic import JsonValue, TypeAdapter, ValidationError

from whichlayer_evaluators._cases import AnswersFile, GoldenSet, read_answers, read_cases
from whichlayer_evaluators._evaluation.agent import Agent, Target
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.overrides import Judges, overridden, with_corpus, with_judges
from whichlayer_evaluators._evaluation.pipeline import make_run
from whichlayer_evaluators._evaluation.sources import (
    STORE,
    AnswersSource,
    Source,
    StoredRunSource,
    TargetSource,
    TracesSource,
)
from whichlayer_evaluators._model import Case, InputError
from whichlayer_evaluators._runs import Run, find_run
from whichlayer_evaluators._scoring.checks import Check
from whichlayer_evaluators._settings import Settings, golden_of, load_settings

if TYPE_CHECKING:
    import pandas

    from whichlayer_collector._store import Search, Store

Cases: TypeAlias = "str | PathLike[str] | Iterable[Case | Mapping[str, Any]] | pandas.DataFrame"
Answers: TypeAlias = "str | PathLike[str] | Iterable[Mapping[str, Any]] | pandas.DataFrame"
_Read = TypeVar("_Read", GoldenSet, AnswersFile)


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
    judge: Judges | None = None,
    confirm: bool = False,
    corpus: str | PathLike[str] | None = None,
) -> Run:
    """Ask an agent every case, score each trial, and keep the run in the store.

    This blocks, and works inside a running event loop such as a notebook's. An async agent runs on
    a loop of its own; to run it on yours, await `evaluate_async`. What is left as None comes from
    the settings file.

    Args:
        agent: A function, plain or async, that takes the question and returns or streams an answer.
        cases: The golden set: a file, a URL, a data frame, or `Case` objects or dicts.
        trials: How many times to ask each case.
        checks: Functions from `(trace, case)` to `Result`, which run beside the built-in checks.
        name: The run's name. By default, the agent's name and a number.
        values: Further arguments for the agent, by name. The run records them, so they are JSON.
        concurrency: How many trials run at once.
        timeout: The time limit of one turn, in seconds.
        allow_writes: Let every tool run, for a sandbox. By default only those that read do.
        judge: A model's name or a `Judge`, or a list of them for a panel. An empty list turns the
            settings' judges off.
        confirm: Prove each failure's cause, by replaying it with one layer corrected.
        corpus: A file or folder with the text of the documents that the cases need.

    Returns:
        The finished run.

    Raises:
        InputError: For bad input, before the agent is called.

    Example:
        >>> cases = [{"question": "What is the fee?", "must_include": "$15"}]
        >>> run = evaluate(lambda question: "The fee is $15.", cases, trials=2)
        >>> run.summary.rates["pass_rate"].mean
        1.0
    """
    settings = overridden(load_settings(), trials=trials, concurrency=concurrency, timeout=timeout)
    settings = with_corpus(with_judges(settings, judge), corpus, confirm)
    golden = _warned_of(read_cases(_as_path(cases)))
    return _evaluate(agent, golden, settings, checks, name, values, allow_writes, confirm)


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
    judge: Judges | None = None,
    confirm: bool = False,
    corpus: str | PathLike[str] | None = None,
) -> Run:
    """`evaluate`, without blocking the running loop. An async agent runs on that loop.

    Cancelling it starts no more trials, and leaves the run unfinished with those that ended.

    Args:
        agent: A function, plain or async. An async one may use objects of the running loop.
        cases: The golden set. It and the keywords are those of `evaluate`.

    Returns:
        The finished run.

    Example:
        >>> async def agent(question):
        ...     return "The fee is $15."
        >>> cases = [{"question": "What is the fee?", "must_include": "$15"}]
        >>> asyncio.run(evaluate_async(agent, cases)).summary.trials
        1
    """
    settings = overridden(load_settings(), trials=trials, concurrency=concurrency, timeout=timeout)
    settings = with_judges(settings, judge)
    loop = asyncio.get_running_loop()
    cancelled = threading.Event()

    def stop_if_cancelled(_: object) -> None:
        if cancelled.is_set():
            raise asyncio.CancelledError

    def work() -> Run:
        golden = _warned_of(read_cases(_as_path(cases)))
        given = with_corpus(settings, corpus, confirm), checks, name, values, allow_writes, confirm
        return _evaluate(agent, golden, *given, loop, stop_if_cancelled)

    try:
        return await asyncio.to_thread(work)
    finally:
        cancelled.set()


def score(
    *,
    answers: "Answers | None" = None,
    traces: str | PathLike[str] | None = None,
    run: Run | str | None = None,
    cases: "Cases | None" = None,
    since: datetime | None = None,
    until: datetime | None = None,
    tags: Mapping[str, str] | None = None,
    checks: Iterable[Check] = (),
    name: str | None = None,
    judge: Judges | None = None,
    max_cost: float | None = None,
    processes: int | None = None,
) -> Run:
    """Score recorded answers, traces or a stored run as a new run. No agent is called.

    Give one of `answers`, `traces` and `run`. Large work is spread over every core, also from a
    notebook or a script with no `__main__` guard. Each process has its own copy of the checks.

    Args:
        answers: A file, a URL, a data frame or dicts, with a row for each answer. A row has
            `answer` or a chat log in `messages`, and may have `documents` and `citations`.
        traces: An OTLP file, or "store" for the traces that the store has collected.
        run: A run to score again, or its name or id, or "latest".
        cases: The golden set: a file, a URL, a data frame, or `Case` objects or dicts. By default
            that of the settings, or else the questions and labels in the rows of `answers`. A `run`
            has its own.
        since: With `traces="store"`, only those that started at or after this time.
        until: Likewise, only those that started before this time.
        tags: Likewise, only those that have all these tags.
        checks: Functions from `(trace, case)` to `Result`, which run beside the built-in checks.
        name: The run's name. By default, that of the file and a number.
        judge: A model's name or a `Judge`, or a list of them for a panel. By default the settings'
            judges, which an empty list turns off.
        max_cost: The most to spend on judges, in dollars.
        processes: How many processes score. Give 1 for checks that keep state between trials.

    Returns:
        The finished run. A case with no answer or trace is one ungraded trial in it.

    Raises:
        InputError: For bad input, before there is a run.

    Example:
        >>> cases = [{"id": "fee", "question": "What is the fee?", "must_include": "$15"}]
        >>> run = score(answers=[{"id": "fee", "answer": "It is $15."}], cases=cases)
        >>> run.summary.rates["pass_rate"].mean
        1.0
    """
    if sum(given is not None for given in (answers, traces, run)) != 1:
        raise InputError("give either answers=, traces= or run=, to say what to score.")
    if (since or until or tags) and traces != STORE:
        raise InputError('since, until and tags pick stored traces. Give traces="store".')
    settings = with_judges(load_settings(), judge, max_cost)
    golden = None
    if cases is not None:
        golden = _warned_of(read_cases(_as_path(cases)))
    elif run is None and (golden := golden_of(settings)):
        _warned_of(golden)
    source: Source | None = None
    if answers is not None:
        rows = _as_path(answers)
        file = _warned_of(read_answers(rows, golden))
        source = AnswersSource(file, str(rows) if isinstance(rows, str | Path) else "answers")
    elif traces is not None:
        if not isinstance(traces, str | PathLike):
            raise InputError('traces is the path of an OTLP file, or "store".')
        if golden is None:
            raise InputError("no golden set to match the traces to. Give cases=.")
        source = TracesSource(os.fspath(traces), golden, _search(since, until, tags))

    def make(store: "Store") -> Run:
        store.take_in_files()
        reference = run.id if isinstance(run, Run) else str(run)
        options = RunOptions(
            settings=settings, store=store, name=name, checks=tuple(checks), processes=processes
        )
        return make_run(source or StoredRunSource(find_run(store, reference), golden), options)

    return _with_store(make)


def _evaluate(
    agent: Agent,
    golden: GoldenSet,
    settings: Settings,
    checks: Iterable[Check],
    name: str | None,
    values: Mapping[str, JsonValue] | None,
    allow_writes: bool,
    confirm: bool,
    loop: asyncio.AbstractEventLoop | None = None,
    on_step: Callable[[object], None] = lambda _: None,
) -> Run:
    target, checks = Target.of(agent), tuple(checks)
    _require_json(values or {})
    source = TargetSource(
        target, golden, kind="python", values=values, allow_writes=allow_writes, loop=loop
    )

    def make(store: "Store") -> Run:
        options = RunOptions(
            settings=settings, store=store, name=name, checks=checks, on_progress=on_step
        )
        run = make_run(source, options)
        if not confirm:
            return run
        from whichlayer_evaluators._evaluation.confirming import confirm_run

        # The stored settings lack the key of a judge that was made in code.
        run._details = run._details.model_copy(update={"settings": settings})
        return confirm_run(run, agent, checks=checks, loop=loop, on_trial=on_step)

    return _with_store(make)


def _with_store(make: Callable[["Store"], Run]) -> Run:
    from whichlayer_collector._store import Store

    store = Store.open()
    try:
        run = make(store)
    except BaseException:
        store.close()
        raise
    # The run reads its trials from the store for as long as it lives.
    weakref.finalize(run, store.close)
    return run


def _as_path(given: Any) -> Any:
    return Path(given) if isinstance(given, PathLike) else given


def _warned_of(read: _Read) -> _Read:
    for warning in read.warnings:
        warnings.warn(warning, stacklevel=3)
    return read


def _search(
    since: datetime | None, until: datetime | None, tags: Mapping[str, str] | None
) -> "Search | None":
    from whichlayer_collector._store import Search

    if not (since or until or tags):
        return None
    return Search(
        since_ns=_nanoseconds("since", since),
        until_ns=_nanoseconds("until", until),
        tags=tuple((key, str(value)) for key, value in (tags or {}).items()),
    )


def _nanoseconds(name: str, time: datetime | None) -> int | None:
    if time is None:
        return None
    if not isinstance(time, datetime):
        raise InputError(f"{name} is {time!r}. Give a datetime.")
    return round(time.timestamp() * 1e6) * 1000


def _require_json(values: Mapping[str, JsonValue]) -> None:
    try:
        TypeAdapter(dict[str, JsonValue]).validate_python(values)
    except ValidationError as error:
        raise InputError(
            f"values['{error.errors()[0]['loc'][0]}'] is not JSON, so the run cannot record it."
            " Bind it to the agent with functools.partial."
        ) from None
