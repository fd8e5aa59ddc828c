"""The gate command, and the same gate at the end of run and score."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TextIO

import typer

from whichlayer_app._cli.exit_codes import COULD_NOT
from whichlayer_app._cli.files import format_of, no_stale_pass, write_file
from whichlayer_app._cli.streams import emit, show, tell
from whichlayer_app._report_formats import formats_for

if TYPE_CHECKING:
    from whichlayer_collector._store import Store
    from whichlayer_evaluators import Case, Run
    from whichlayer_evaluators._decisions import PlannedGate
    from whichlayer_evaluators._settings import Settings

Gated = Annotated[
    bool, typer.Option("--gate", help="Exit as `whichlayer gate` would on the new run.")
]
Rules = Annotated[
    list[str] | None,
    typer.Option(
        "--rule",
        metavar="RULE",
        help="Gate on this, besides the settings' rules: 'recall >= 0.8'. May be repeated.",
    ),
]
Baseline = Annotated[
    list[str] | None,
    typer.Option(
        "--baseline",
        metavar="RUN",
        help="Gate on regressions from this run or JSON report. By default, the settings' baseline,"
        " or else the run that is marked as the baseline.",
    ),
]


def gate(
    run: Annotated[
        str, typer.Argument(metavar="RUN", help="A run's name or id, latest, or a JSON report.")
    ] = "latest",
    rule: Rules = None,
    baseline: Baseline = None,
    margin: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Let a significant drop this small pass.")
    ] = None,
    max_drop: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Fail a larger drop, significant or not.")
    ] = None,
    max_errors: Annotated[
        str | None,
        typer.Option(metavar="N|SHARE", help="Trials in which a check may error. By default, 0."),
    ] = None,
    max_crashes: Annotated[
        str | None,
        typer.Option(metavar="N|SHARE", help="Trials that may crash. By default, 3%."),
    ] = None,
    max_strays: Annotated[
        str | None,
        typer.Option(metavar="N", help="Steps that may run outside every trial. By default, 0."),
    ] = None,
    max_unscored: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE", help="Labelled trials that a rule's check may skip. By default, 50%."
        ),
    ] = None,
    max_ungraded: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE",
            help="Trials that may be ungraded. By default, any for a rule and 5% for a baseline.",
        ),
    ] = None,
    max_missing: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE", help="Baseline cases that the run may lack. By default, 10%."
        ),
    ] = None,
    min_kappa: Annotated[
        str | None, typer.Option(metavar="K", help="The calibration that each judge must have.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(formats_for("gate")),
            help="By default, that of the output file, or text.",
        ),
    ] = None,
    output: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Also write the verdict to this file. May be repeated."),
    ] = None,
) -> None:
    """Decide whether a run may ship. Exits 0 if so, 1 if not, and 2 if it cannot tell."""
    from whichlayer_app._reports import GATE_FORMATS, render_gate
    from whichlayer_evaluators import gate as gate_run

    with no_stale_pass(output or (), format, run, "the gate is applied"), _telling_if_not_kept():
        files = {path: format_of(format, path, GATE_FORMATS) for path in output or ()}
        printed = "text" if files else format_of(format, None, GATE_FORMATS)
        verdict = gate_run(
            run,
            rule or (),
            _only(baseline),
            margin=margin,
            max_drop=max_drop,
            max_errors=max_errors,
            max_crashes=max_crashes,
            max_strays=max_strays,
            max_unscored=max_unscored,
            max_ungraded=max_ungraded,
            max_missing=max_missing,
            min_kappa=min_kappa,
        )
        for path, chosen in files.items():
            write_file(path, GATE_FORMATS[chosen](verdict))
    if printed == "text":
        show(render_gate(verdict))
    else:
        emit(GATE_FORMATS[printed](verdict))
        tell(verdict.why)
    raise typer.Exit(verdict.exit_code)


def _only(baselines: Sequence[str] | None) -> str | None:
    from whichlayer_evaluators import InputError

    if baselines and baselines[1:]:
        raise InputError("--baseline is given twice. Keep one.")
    return baselines[0] if baselines else None


@contextmanager
def _telling_if_not_kept() -> Iterator[None]:
    from whichlayer_evaluators._decisions import VerdictNotKept

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", VerdictNotKept)
        yield
    for warning in caught:
        tell(f"warning: {warning.message}")


@dataclass(frozen=True)
class Gating:
    """The gate at the end of a command that makes a run."""

    planned: "PlannedGate"

    @classmethod
    def prepare(
        cls,
        settings: "Settings",
        store: "Store",
        rules: Sequence[str] | None,
        baseline: Sequence[str] | None,
        cases: "Sequence[Case] | None" = None,
        trials: int | None = None,
        *,
        name: str | None,
    ) -> "Gating":
        from whichlayer_evaluators._decisions import PlannedGate

        base = _only(baseline)
        return cls(PlannedGate.prepare(settings, store, rules or (), base, cases, trials, name))

    @classmethod
    def kept_by(cls, run: "Run") -> "Gating | None":
        """That of the command which began a stopped run."""
        from whichlayer_evaluators import InputError
        from whichlayer_evaluators._decisions import PlannedGate
        from whichlayer_evaluators._runs import verdict_of

        planned, kept = PlannedGate.kept_by(run), verdict_of(run)
        if planned is None and kept is not None and kept.settings is not None:
            raise InputError(
                f"run '{run.name}' is to be gated against '{kept.baseline}', which is gone or has"
                " changed. Give --baseline again."
            )
        return None if planned is None else cls(planned)

    def dry_run(self) -> NoReturn:
        tell("Gate cannot tell: a dry run makes no run.")
        raise typer.Exit(COULD_NOT)

    def finish(self, run: "Run", results: TextIO) -> NoReturn:
        from whichlayer_app._reports import render_gate

        with _telling_if_not_kept():
            verdict = self.planned.decide(run)
        show("", results)
        show(render_gate(verdict), results)
        raise typer.Exit(verdict.exit_code)


def on_start(gating: Gating | None, then: "Callable[[Run], object]") -> "Callable[[Run], object]":
    """What to do as a run begins. One that is gated has not passed until its gate says so."""

    def start(run: "Run") -> None:
        if gating is not None:
            gating.planned.begin(run)
        then(run)

    return start
