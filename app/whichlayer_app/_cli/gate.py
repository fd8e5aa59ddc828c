"""The gate command, and the same gate at the end of run and score."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TextIO

import typer

from whichlayer_app._cli.exit_codes import COULD_NOT
from whichlayer_app._cli.files import format_of, no_stale_pass, write_file
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import emit, show, tell

if TYPE_CHECKING:
    from whichlayer_collector._store import Store
    from whichlayer_evaluators import Case, Run
    from whichlayer_evaluators._decisions.gates import Gate
    from whichlayer_evaluators._runs.scores import Scores
    from whichlayer_evaluators._settings import GateSettings, Settings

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
        "--baseline", metavar="RUN", help="Gate on regressions from this run or JSON report."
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
        typer.Option(metavar="text|md|junit", help="By default, that of the output file, or text."),
    ] = None,
    output: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Also write the verdict to this file. May be repeated."),
    ] = None,
) -> None:
    """Decide whether a run may ship. Exits 0 if so, 1 if not, and 2 if it cannot tell."""
    from whichlayer_app._reports import GATE_FORMATS, render_gate
    from whichlayer_evaluators._runs.scores import is_report
    from whichlayer_evaluators._settings import load_settings

    with no_stale_pass(output or (), format, run, "the gate is applied"):
        files = {path: format_of(format, path, GATE_FORMATS) for path in output or ()}
        printed = "text" if files else format_of(format, None, GATE_FORMATS)
        settings = _settings(
            load_settings(),
            rule,
            baseline,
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
        with ExitStack() as stack:
            stored = not all(map(is_report, filter(None, (run, settings.baseline))))
            store = stack.enter_context(open_store()) if stored else None
            verdict = _decide(store, run, settings)
        for path, chosen in files.items():
            write_file(path, GATE_FORMATS[chosen](verdict))
    if printed == "text":
        show(render_gate(verdict))
    else:
        emit(GATE_FORMATS[printed](verdict))
        tell(verdict.why)
    raise typer.Exit(int(verdict.state))


def _decide(store: "Store | None", reference: str, settings: "GateSettings") -> "Gate":
    from whichlayer_collector._store import StoreError
    from whichlayer_evaluators import InputError, Run
    from whichlayer_evaluators._decisions import gates
    from whichlayer_evaluators._runs import find_run, verdict_of, why_outdated
    from whichlayer_evaluators._runs.scores import is_report, read_report

    found: Run | Scores
    if store is None or is_report(reference):
        found = read_report(reference, store)
        id = found.origin.id
        stored = find_run(store, id) if store is not None and found.origin.is_stored else None
    else:
        found = stored = find_run(store, reference)
        id = found.id
        if outdated := why_outdated(found, reference):
            raise InputError(outdated)
        if store.is_read_only and reference != id:
            raise InputError(
                "the store cannot be written, so it may lack a later run that failed to start."
                f" To gate '{found.name}' all the same, give its id, {id}."
            )
    base = None
    try:
        if settings.baseline:
            base = gates.read_baseline(store, settings.baseline, found.name, id)
        verdict = gates.gate(found, settings, base)
    except InputError:
        # It has not passed, so it must not be the next baseline.
        if stored is not None and verdict_of(stored) is None:
            with suppress(StoreError):
                gates.await_verdict(stored)
        raise
    # To hold a run to itself is a slip in the command, and says nothing against the run.
    is_slip = base is not None and base.origin.id == id and verdict.state != gates.State.FAILED
    if stored is not None and not is_slip:
        _keep(stored, verdict)
    return verdict


def _keep(run: "Run", verdict: "Gate") -> None:
    """The verdict holds even where the store can only be read."""
    from whichlayer_collector._store import StoreError
    from whichlayer_evaluators._decisions.gates import keep_verdict

    try:
        keep_verdict(run, verdict)
    except StoreError as error:
        tell(f"warning: the verdict is not kept: {error}")


@dataclass(frozen=True)
class Gating:
    """A gate that waits for a run that is yet to be made."""

    settings: "GateSettings"
    baseline: "Scores | None"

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
        """The baseline is read now, so `latest` is a run before this one."""
        from whichlayer_evaluators._decisions.gates import check_gate, read_baseline
        from whichlayer_evaluators._scoring import Scorer

        own = _settings(settings, rules, baseline)
        base = read_baseline(store, own.baseline, name) if own.baseline else None
        check_gate(own, base, Scorer(settings).layers, cases, trials)
        return cls(own, base)

    def dry_run(self) -> NoReturn:
        tell("Gate cannot tell: a dry run makes no run.")
        raise typer.Exit(COULD_NOT)

    def finish(self, run: "Run", results: TextIO) -> NoReturn:
        from whichlayer_app._reports import render_gate
        from whichlayer_evaluators._decisions import gates

        verdict = gates.gate(run, self.settings, self.baseline)
        _keep(run, verdict)
        show("", results)
        show(render_gate(verdict), results)
        raise typer.Exit(int(verdict.state))


def on_start(gating: Gating | None, then: "Callable[[Run], object]") -> "Callable[[Run], object]":
    """What to do as a run begins. One that is gated has not passed until its gate says so."""
    from whichlayer_evaluators._decisions.gates import await_verdict

    def start(run: "Run") -> None:
        if gating is not None:
            await_verdict(run)
        then(run)

    return start


def _settings(
    settings: "Settings",
    rules: Sequence[str] | None,
    baselines: Sequence[str] | None,
    **flags: str | None,
) -> "GateSettings":
    from pydantic import ValidationError

    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._runs.scores import is_report

    baseline = settings.gate.baseline
    if baselines and baselines[1:]:
        raise InputError("--baseline is given twice. Keep one.")
    if baselines:
        (baseline,) = baselines
    elif baseline and is_report(baseline):
        baseline = str(settings.root / baseline)
    given = {name: value for name, value in flags.items() if value is not None}
    merged = {"rules": (*settings.gate.rules, *(rules or ())), "baseline": baseline}
    try:
        return settings.gate.model_validate(dict(settings.gate) | given | merged)
    except ValidationError as error:
        fault = error.errors()[0]
        why = fault["msg"].removeprefix("Value error, ").replace("Input ", "it ")
        why = "it is empty" if fault["type"] == "string_too_short" else why
        raise InputError(f"--{str(fault['loc'][0]).replace('_', '-')}: {why}.") from None
