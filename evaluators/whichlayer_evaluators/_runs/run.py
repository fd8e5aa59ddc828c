"""A stored run, and finding one."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from pydantic import TypeAdapter

from whichlayer._content import Masker
from whichlayer_evaluators._model import (
    Case,
    InputError,
    Trial,
    counted,
    html_block,
    html_text,
    listed,
    percentage,
)
from whichlayer_evaluators._runs.details import Details
from whichlayer_evaluators._runs.flat_rows import NUMBER_COLUMNS, columns, row, score_column
from whichlayer_evaluators._runs.notebook import summary_html
from whichlayer_evaluators._runs.process import RunProcess, live_process
from whichlayer_evaluators._runs.totals import Summary, summarize

if TYPE_CHECKING:
    import pandas

    from whichlayer_collector._store import RunRecord, Store

TRIAL = TypeAdapter(Trial)
SUMMARY = TypeAdapter(Summary)
MARKED = "baseline"
"""Stands for the run that is marked as the baseline, unless a run has that name."""


class Run:
    """The trials of one agent over one golden set. `evaluate`, `score` and `load_run` return one.

    Attributes:
        id: Its own, for good.
        name: What it was called. A later run may take the same name.
        created_at: When it began.

    Example:
        >>> run = evaluate(agent, "golden.csv")
        >>> run.summary.causes[0].cause
        <Layer.REWRITE: 'rewrite'>
        >>> [trial.case for trial in run.trials() if trial.passed is False]
        ['q16', 'q17']
    """

    _asked_as: str | None = None
    """The name, id or `latest` that a user found it by. A gate's rules depend on which."""
    _closer: object = None
    """Keeps its store open, where the store was opened for it."""
    _process: RunProcess | None = None
    """The one that was making it when it was read."""

    def __init__(self, store: "Store", record: "RunRecord") -> None:
        self._store = store
        self._record = record
        self._process = live_process(record)

    @property
    def id(self) -> str:
        return self._record.id

    @property
    def name(self) -> str:
        return self._record.name

    @property
    def created_at(self) -> datetime:
        return self._record.created_at

    @property
    def finished(self) -> bool:
        """Whether every planned trial was made. If not, the figures cover only those that were."""
        return self._record.finished_at is not None

    @property
    def state(self) -> Literal["running", "stopped", "finished"]:
        """As it was when the run was read. One whose process was killed is "stopped"."""
        if self.finished:
            return "finished"
        return "stopped" if self._process is None else "running"

    @cached_property
    def _details(self) -> Details:
        """The target, settings, commit and golden set that it was made with."""
        details = Details.model_validate(self._record.settings)
        # Release 0.1.0 stored them as they were given.
        return details.model_copy(update={"values": Masker().value(details.values)})

    @cached_property
    def summary(self) -> Summary:
        """The totals: rates, checks, buckets, causes, scenarios, time, tokens and cost."""
        if self.finished:
            return SUMMARY.validate_python(self._record.totals)
        return summarize(self.trials(), dict(self._details.layers), self._details.settings.costs)

    def trials(self, case: str | None = None) -> Iterator[Trial]:
        """Read the trials one at a time, so that a large run takes little memory.

        Args:
            case: A case's id, for its trials alone.

        Returns:
            The trials, in the golden set's order.

        Example:
            >>> next(run.trials("q16")).checks["recall"].score
            0.0
        """
        for record in self._store.runs.trials(self.id, case=case):
            yield TRIAL.validate_python(record.data)

    def to_pandas(self) -> "pandas.DataFrame":
        """Give the trials as a data frame.

        Returns:
            One row a trial. Each check has a column for its score, its status and its reason.
            A skipped or errored score is <NA>, and its status says which.

        Example:
            >>> run.to_pandas().groupby("scenario")["passed"].mean()
        """
        import pandas

        checks = list(self.summary.checks)
        rows = [row(trial, checks) for trial in self.trials()]
        numbers = dict.fromkeys([*NUMBER_COLUMNS, *map(score_column, checks)], "Float64")
        tokens = [name for name in NUMBER_COLUMNS if name.endswith("_tokens")]
        counts = dict.fromkeys(["trial", *tokens], "Int64")
        frame = pandas.DataFrame(rows, columns=columns(checks))
        return frame.astype(numbers | counts | {"passed": "boolean"})

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self._headline()}>"

    def __str__(self) -> str:
        summary = self.summary
        lines = [f"{self.name}: {self._headline()}"]
        if summary.buckets:
            buckets = (f"{total.trials} {bucket}" for bucket, total in summary.buckets.items())
            lines.append(f"buckets: {', '.join(buckets)}")
        if summary.graded_by_people:
            lines.append(f"graded by people: {counted(summary.graded_by_people, 'trial')}")
        for total in summary.causes:
            example = f"in case {total.example.case}, {total.example.reason}"
            lines.append(f"cause {total.cause}: {counted(total.trials, 'trial')}; {example}")
        lines.append(self._whereabouts())
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return html_block(
            html_text(f"{self.name}: {self._headline()}", bold=True),
            summary_html(self.summary),
            html_text(self._whereabouts()),
        )

    def _whereabouts(self) -> str:
        return f"in full: whichlayer report {self.id}"

    def _headline(self) -> str:
        rate = self.summary.rates["pass_rate"]
        counts = f"{rate.passed:,} of {counted(rate.graded, 'graded trial')} passed"
        if rate.is_wide and rate.at_least is not None and rate.at_most is not None:
            counts = (
                f"pass rate {percentage(rate.at_least)} to {percentage(rate.at_most)}; {counts}"
            )
        return f"{'' if self.finished else self.state + ', '}{counts}, {rate.ungraded:,} ungraded"


def all_runs(store: "Store") -> list[Run]:
    """The newest first."""
    return [Run(store, record) for record in store.runs.all()]


def find_run(store: "Store", reference: str) -> Run:
    """The run with this id, the newest with this name, or with `latest` the newest of all."""
    if (record := store.runs.find(reference)) is not None:
        return Run(store, record)
    if reference == MARKED:
        if (marked := marked_baseline(store)) is not None:
            return marked
        raise InputError(
            "no run is marked as the baseline. Mark one with `whichlayer runs --set-baseline RUN`."
        )
    if names := dict.fromkeys(record.name for record in store.runs.all()):
        raise InputError(f"there is no run '{reference}'. The newest are {listed(names)}.")
    raise InputError(
        "there are no runs here yet. Make one with `whichlayer run` or `whichlayer demo`,"
        " or set WHICHLAYER_DB to the store that holds yours."
    )


def marked_baseline(store: "Store") -> Run | None:
    return next((run for run in all_runs(store) if is_marked(run)), None)


def is_marked(run: Run) -> bool:
    return run._record.baseline is not None


def saved_trials(run: Run) -> int:
    return run._store.runs.count(run.id)


def ask_to_stop(run: Run) -> None:
    """Its process stops within seconds, on whichever machine. Does nothing if it has none."""

    def asking(now: "RunRecord") -> dict[str, object] | None:
        return {**now.process, "stopping": True} if now.process else None

    run._store.runs.change_process(run.id, asking)


def reference_of(run: Run) -> str:
    """What to type for this run: its name, unless a newer run has taken it."""
    found = run._store.runs.find(run.name)
    return run.name if found is not None and found.id == run.id else run.id


def cases_of(run: Run) -> Iterator[Case]:
    return map(Case.model_validate, run._store.runs.cases(run.id))


def cases_asked(run: Run) -> tuple[str, frozenset[str]]:
    """Its golden set and the scenarios that it was narrowed to: equal where runs asked the same."""
    # Not through `_details`, which is too slow to read for every run of a large store.
    stored = run._record.settings
    return stored["golden_set"], frozenset(stored.get("scenarios", ()))


def documents_of(run: Run) -> dict[str, str]:
    """The fingerprint of each document that the run saw."""
    return run._store.runs.documents(run.id)
