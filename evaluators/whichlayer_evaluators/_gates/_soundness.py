"""Reasons that a run's figures cannot be trusted, however good they look."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from whichlayer_evaluators._gates._records import Finding, State
from whichlayer_evaluators._gates._rules import exceeds
from whichlayer_evaluators._result import Status
from whichlayer_evaluators._runs import Run, TrialScores
from whichlayer_evaluators._settings import GateSettings
from whichlayer_evaluators._wording import counted, listed, shortened

if TYPE_CHECKING:
    from whichlayer_evaluators._calibration import Kept


def too_ungraded(trials: Sequence[TrialScores], settings: GateSettings) -> str | None:
    ungraded = [trial for trial in trials if trial.passed is None]
    if not ungraded or not exceeds(len(ungraded) / len(trials), settings.max_ungraded):
        return None
    first = ungraded[0]
    return (
        f"{len(trials) - len(ungraded):,} of {len(trials):,} scored, and at most"
        f" {settings.max_ungraded * 100:g}% may be ungraded (case {shortened(first.case, 60)}:"
        f" {shortened(first.reason, 160).rstrip('.')})"
    )


def too_many_errors(
    trials: Sequence[TrialScores], checks: Collection[str], settings: GateSettings
) -> str | None:
    broken = [
        names
        for trial in trials
        if (names := [n for n in checks if n in trial.checks and _errored(trial, n)])
    ]
    allowed = settings.allowed_errors(len(trials))
    if len(broken) <= allowed:
        return None
    commonest = Counter(name for names in broken for name in names).most_common()
    first = next(t for t in trials if commonest[0][0] in t.checks and _errored(t, commonest[0][0]))
    return (
        f"{listed((name for name, _ in commonest), most=3)} errored in"
        f" {counted(len(broken), 'trial')}, first in case {shortened(first.case, 60)},"
        f" and --max-errors allows {allowed:,}"
    )


def _errored(trial: TrialScores, check: str) -> bool:
    return trial.checks[check].status is Status.ERROR


def calibration_findings(run: Run | None, least: float) -> Iterator[Finding]:
    """One for each judge of each check. With no judge, the verifier is held to it."""
    from whichlayer_evaluators._calibration import calibrations_of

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


def _calibrated(requirement: str, kept: "Kept | None", least: float) -> Finding:
    if kept is None:
        why = "it has no calibration with this prompt. Run `whichlayer calibrate`"
        return Finding(requirement, State.CANNOT_TELL, why)
    agreement = kept.found.agreement
    labels = counted(agreement.items, "label")
    if agreement.kappa is None:
        return Finding(requirement, State.CANNOT_TELL, f"its {labels} leave kappa undefined")
    state = State.CANNOT_TELL if exceeds(least, agreement.kappa) else State.PASSED
    return Finding(requirement, state, f"kappa is {agreement.kappa:.3f} on {labels}")
