"""Each case of a run as a test that passes, fails or cannot tell, for JUnit and pytest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from whichlayer_evaluators._decisions.gates.applying import case_state
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._decisions.gates.standing import standing_findings
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import Run, TrialSet, verdict_of
from whichlayer_evaluators._runs.scores import Scores


@dataclass(frozen=True, slots=True)
class CaseVerdict:
    state: State
    trials: Sequence[Trial]
    passed: int
    ungraded: int
    flaky: bool
    """Whether it passes though some of its trials fail."""
    example: Trial
    """The trial that best shows why it has this state."""
    seconds: float
    behind: TrialSet | None
    """The trials that keep it from passing."""


def case_verdicts(run: Run, share: float = 1, *, clean: bool = False) -> Iterator[CaseVerdict]:
    """A case passes when this share of its trials do. With `clean`, a lucky trial does not."""
    for _, group in groupby(run.trials(), lambda trial: trial.case):
        trials = list(group)
        passes = [trial.rates()["clean_rate" if clean else "pass_rate"] for trial in trials]
        state = case_state(passes, share)
        wanted = None if state is State.CANNOT_TELL else False
        places = tuple(
            (t.case, t.trial) for t, p in zip(trials, passes, strict=True) if p is wanted
        )
        is_behind = places and state is not State.PASSED
        yield CaseVerdict(
            state=state,
            trials=trials,
            passed=passes.count(True),
            ungraded=sum(trial.passed is None for trial in trials),
            flaky=state is State.PASSED and False in passes,
            example=trials[passes.index(wanted) if wanted in passes else 0],
            seconds=sum(trial.seconds or 0 for trial in trials),
            behind=TrialSet(size=len(places), places=places) if is_behind else None,
        )


def finding_against(case: str, findings: Sequence[Finding]) -> Finding | None:
    """A failure that the case has a part in, or else a doubt about the whole run."""
    own = (each for each in findings if each.state is State.CANNOT_TELL or case in each.failed)
    return min(own, key=lambda finding: finding.state, default=None)


def findings_beyond_cases(run: Run, every_case_passed: bool) -> list[Finding]:
    """What stops a gate and shows in no case. A violation or a crash has failed its own."""
    verdict = verdict_of(run)
    if verdict is not None and verdict.state == "passed":
        return []
    findings = standing_findings(Scores.of(run), run._details.settings.gate)
    doubts = [finding for finding in findings if finding.state is State.CANNOT_TELL]
    if doubts or verdict is None or not every_case_passed:
        return doubts
    state = State.FAILED if verdict.state == "failed" else State.CANNOT_TELL
    return [Finding("the gate", state, verdict.why or "The gate was never applied.")]
