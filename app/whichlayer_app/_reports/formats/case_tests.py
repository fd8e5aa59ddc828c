"""Each case's verdict in words, for JUnit and pytest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from whichlayer_app._reports.formats.terminal import harmless
from whichlayer_app._reports.wording.commands import explain_command
from whichlayer_evaluators import Status
from whichlayer_evaluators._decisions.gates import (
    CaseVerdict,
    Finding,
    State,
    case_verdicts,
    finding_against,
)
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs import Run, TrialSet


@dataclass(frozen=True, slots=True)
class CaseResult:
    id: str
    scenario: str | None
    state: State
    flaky: bool
    cause: str | None
    headline: str
    diagnosis: str
    seconds: float
    behind: TrialSet | None
    """The trials that keep it from passing."""


def case_results(run: Run, share: float = 1, *, clean: bool = False) -> Iterator[CaseResult]:
    """A case passes when this share of its trials do. With `clean`, a lucky trial does not."""
    return (_result(run, verdict) for verdict in case_verdicts(run, share, clean=clean))


def with_findings(result: CaseResult, findings: Sequence[Finding]) -> CaseResult:
    """A case does not pass if it has a part in a failure, or if the whole run is in doubt."""
    if result.state is not State.PASSED or not (first := finding_against(result.id, findings)):
        return result
    headline = harmless(f"{first.requirement}: {first.detail}")
    diagnosis = f"{headline}\n{result.diagnosis}"
    return replace(result, state=first.state, flaky=False, headline=headline, diagnosis=diagnosis)


def _result(run: Run, verdict: CaseVerdict) -> CaseResult:
    state, shown, flaky = verdict.state, verdict.example, verdict.flaky
    reason = shown.why_ungraded or shown.reason
    headline = f"{shown.bucket}{f', caused by {shown.cause}' if shown.cause else ''}"
    headline += f": {shortened(reason, 500)}" if reason else ""
    if len(verdict.trials) > 1:
        passed = f"{verdict.passed} of {counted(len(verdict.trials), 'trial')} passed"
        if verdict.ungraded:
            passed += f", {verdict.ungraded:,} ungraded"
        headline = f"{'flaky, ' if flaky else ''}{passed}; {headline}"
    lines = [headline, f"question: {shortened(shown.question, 500)}"]
    if shown.answer is not None:
        lines.append(f"answer: {shortened(shown.answer, 1000)}")
    lines += (
        f"{name} {'failed' if result.status is Status.FAIL else 'errored'}:"
        f" {shortened(result.reason, 500)}"
        for name, result in shown.checks.items()
        if result.status in (Status.FAIL, Status.ERROR)
    )
    if state is not State.PASSED:
        lines.append(explain_command(run, shown.case, shown.trial))
    return CaseResult(
        id=shown.case,
        scenario=shown.scenario,
        state=state,
        flaky=flaky,
        cause=shown.cause,
        headline=harmless(headline),
        diagnosis=harmless("\n".join(lines)),
        seconds=verdict.seconds,
        behind=verdict.behind,
    )
