"""Each case of a run as one test, for JUnit and pytest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from whichlayer_app._reports.formats.terminal import harmless
from whichlayer_app._reports.wording.commands import explain_command
from whichlayer_evaluators import Status
from whichlayer_evaluators._decisions.gates import Finding, State, case_state
from whichlayer_evaluators._model import Trial, counted, shortened
from whichlayer_evaluators._runs import Run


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


def case_results(run: Run, share: float = 1, *, clean: bool = False) -> Iterator[CaseResult]:
    """A case passes when this share of its trials do. With `clean`, a lucky trial does not."""
    for _, trials in groupby(run.trials(), lambda trial: trial.case):
        yield _result(run, list(trials), share, "clean_rate" if clean else "pass_rate")


def held_to(result: CaseResult, findings: Sequence[Finding]) -> CaseResult:
    """A case does not pass if it has a part in a failure, or if the whole run is in doubt."""
    own = [f for f in findings if f.state is State.CANNOT_TELL or result.id in f.failed]
    if result.state is not State.PASSED or not own:
        return result
    first = min(own, key=lambda finding: finding.state)
    headline = harmless(f"{first.requirement}: {first.detail}")
    diagnosis = f"{headline}\n{result.diagnosis}"
    return replace(result, state=first.state, flaky=False, headline=headline, diagnosis=diagnosis)


def _result(run: Run, trials: Sequence[Trial], share: float, rate: str) -> CaseResult:
    marks = [trial.rates()[rate] for trial in trials]
    # A check that errored might have failed, so such a trial is not known to be clean.
    if rate == "clean_rate":
        marks = [None if m and _has_error(t) else m for m, t in zip(marks, trials, strict=True)]
    state = case_state(marks, share)
    wanted = None if state is State.CANNOT_TELL else False
    shown = trials[marks.index(wanted)] if wanted in marks else trials[0]
    flaky = state is State.PASSED and False in marks
    reason = shown.why_ungraded or shown.reason
    headline = f"{shown.bucket}{f', caused by {shown.cause}' if shown.cause else ''}"
    headline += f": {shortened(reason, 500)}" if reason else ""
    if len(trials) > 1:
        passed = f"{marks.count(True)} of {counted(len(trials), 'trial')} passed"
        if ungraded := sum(trial.passed is None for trial in trials):
            passed += f", {ungraded:,} ungraded"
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
        seconds=sum(trial.seconds or 0 for trial in trials),
    )


def _has_error(trial: Trial) -> bool:
    return any(result.status is Status.ERROR for result in trial.checks.values())
