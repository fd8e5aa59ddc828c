"""Reasons that a run's figures cannot be trusted, however good they look."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._model import (
    DECIDING,
    DECIDING_IF_FORBIDDEN,
    Status,
    counted,
    exceeds,
    listed,
    shortened,
)
from whichlayer_evaluators._runs import KeptCalibration, Run, calibrations_of
from whichlayer_evaluators._runs.scorecards import Scorecard, TrialScores
from whichlayer_evaluators._settings import GateSettings


def too_ungraded(trials: Sequence[TrialScores], most: float | None) -> str | None:
    """`most` is the share that may be ungraded. None allows any."""
    if isinstance(trials, Scorecard) and trials.graded.all():
        return None
    ungraded = sum(trial.passed is None for trial in trials)
    if most is None or not ungraded or not exceeds(ungraded / len(trials), most):
        return None
    return (
        f"{len(trials) - ungraded:,} of {len(trials):,} scored, and at most {most * 100:g}% may be"
        f" ungraded ({ungraded_example([t for t in trials if not t.graded])})"
    )


def ungraded_example(trials: Sequence[TrialScores]) -> str:
    """The trials are ungraded, or have a check that errored."""
    # The reason of a trial with a cause is about the cause, and not about its grade.
    shown = min(trials, key=lambda trial: (trial.graded, trial.cause is not None))
    why = f"{listed(shown.errored)} errored" if shown.graded and shown.errored else shown.reason
    return f"case {shortened(shown.case, 60)}: {shortened(why, 160).rstrip('.')}"


def too_many_errors(
    trials: Scorecard,
    checks: Collection[str],
    settings: GateSettings,
    *,
    excuse_ungraded: bool = False,
) -> str | None:
    """With `excuse_ungraded`, a trial that an error left ungraded is not counted."""
    results = (result for name in checks for result in trials.check(name).values)
    if not any(result and result.status is Status.ERROR for result in results):
        return None
    broken = [
        (trial, names)
        for trial in trials
        if (names := [n for n in checks if n in trial.checks and _errored(trial, n)])
        and not (excuse_ungraded and _ungraded_by_error(trial))
    ]
    allowed = settings.allowed_errors(len(trials))
    if len(broken) <= allowed:
        return None
    commonest = Counter(name for _, names in broken for name in names).most_common()
    first = next(trial for trial, names in broken if commonest[0][0] in names)
    return (
        f"{listed((name for name, _ in commonest), most=3)} errored in"
        f" {counted(len(broken), 'trial')}, first in case {shortened(first.case, 60)},"
        f" and --max-errors allows {allowed:,}"
    )


def _ungraded_by_error(trial: TrialScores) -> bool:
    deciding = trial.checks.keys() & {*DECIDING, *DECIDING_IF_FORBIDDEN}
    return trial.passed is None and any(_errored(trial, check) for check in deciding)


def _errored(trial: TrialScores, check: str) -> bool:
    return trial.checks[check].status is Status.ERROR


def calibration_findings(run: Run | None, least: float) -> Iterator[Finding]:
    """One for each judge of each check. With no judge, the verifier is held to it."""
    requirement = f"kappa >= {least:g}"
    if run is None:
        why = "calibrations are kept in the store, so gate the stored run and not its report"
        yield Finding(requirement, State.CANNOT_TELL, why)
        return
    totals = run.summary.checks
    judged = [name for name, total in totals.items() if total.prompt_versions and total.scored]
    findings = [
        _calibrated(f"{requirement} for {grader.name} on {check}", kept, least)
        for check in judged or ("correctness", "faithfulness")
        for grader, kept in calibrations_of(run, check).items()
        if not judged or grader.version in totals[check].prompt_versions
    ]
    yield from findings or [Finding(requirement, State.CANNOT_TELL, "no judge graded this run")]


def _calibrated(requirement: str, kept: KeptCalibration | None, least: float) -> Finding:
    if kept is None:
        why = "it has no calibration with this prompt. Run `whichlayer calibrate`"
        return Finding(requirement, State.CANNOT_TELL, why)
    agreement = kept.agreement
    labels = counted(agreement.items, "label")
    if agreement.kappa is None:
        return Finding(requirement, State.CANNOT_TELL, f"its {labels} leave kappa undefined")
    state = State.CANNOT_TELL if exceeds(least, agreement.kappa) else State.PASSED
    return Finding(requirement, state, f"kappa is {agreement.kappa:.3f} on {labels}")
