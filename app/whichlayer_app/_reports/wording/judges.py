"""Who decided a run's checks, and what judges cost or are expected to cost."""

from collections import defaultdict
from collections.abc import Iterator

from whichlayer_app._reports.wording.numbers import money
from whichlayer_evaluators._evaluation import ASSUMED_DOCUMENTS, ASSUMED_WORDS, Estimate
from whichlayer_evaluators._model import PEOPLE, JudgeUsage, counted, shortened
from whichlayer_evaluators._runs import Run, judge_warnings
from whichlayer_evaluators._scoring.judges.client import TYPICAL_REPLY_TOKENS


def judge_usage(usage: JudgeUsage) -> str:
    calls = counted(usage.calls, "call")
    parts = [f"{calls}, {usage.cached:,} from the cache" if usage.cached else calls]
    if usage.input_tokens is None or usage.output_tokens is None:
        parts.append("tokens not reported")
    elif usage.calls:
        parts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    parts.append("cost unknown" if usage.cost is None else money(usage.cost))
    if usage.adjustments:
        parts.append(f"sent with {', '.join(usage.adjustments)}")
    return f"{shortened(usage.judge, 80)}: {'; '.join(parts)}"


def estimate_lines(estimate: Estimate) -> Iterator[str]:
    yield f"Dry run: {counted(estimate.trials, 'trial')}. Nothing was called, and no run was made."
    if estimate.calls_agent:
        cost = estimate.agent_cost
        about = "cost unknown" if cost is None else f"about {money(cost)}"
        yield f"Agent: {counted(estimate.trials, 'call')}; {about}"
    if not estimate.judges:
        yield "No judge is set, so scoring costs nothing."
        return
    for usage in estimate.judges:
        yield f"Judge {judge_usage(usage)}"
    total, cap = estimate.judge_cost, estimate.max_cost
    if total is None:
        yield 'For a cost, give input and output under [prices."MODEL"] in the settings.'
    else:
        capped = (
            "" if cap is None else f", {'over' if total > cap else 'within'} the cap of ${cap:g}"
        )
        yield f"Judging would cost about {money(total)}{capped}."
    yield f"This assumes replies of {TYPICAL_REPLY_TOKENS} tokens, with no thinking or repairs."
    if estimate.like_run and estimate.assumed < estimate.trials:
        yield f"Answers and documents are taken to be like those of run '{estimate.like_run}'."
    if estimate.assumed:
        yield (
            f"With no earlier answer to go by, {counted(estimate.assumed, 'trial')} got a short one"
            f" and {ASSUMED_DOCUMENTS} documents of {ASSUMED_WORDS} words."
        )


def who_decided(run: Run) -> Iterator[tuple[str, str]]:
    checks = run.summary.checks
    deciders: defaultdict[str, list[str]] = defaultdict(list)
    for name, check in checks.items():
        for decider in check.decided_by:
            deciders[decider].append(name)
    deciders.pop(PEOPLE, None)
    if any(check.prompt_versions for check in checks.values()):
        for decider, names in sorted(deciders.items()):
            yield "Decided", f"{', '.join(names)}: {decider}"
    elif deciders:
        yield "Verifier", ", ".join(sorted(deciders))
    if by_people := run.summary.graded_by_people:
        of_all = f"{by_people:,} of {counted(run.summary.trials, 'trial')}"
        yield "People", f"graded the correctness of {of_all}"
    for name, check in checks.items():
        if first := check.first_disagreement:
            trials, case = counted(check.disagreements, "trial"), shortened(first.case, 60)
            yield "Split", f"{name}: the judges disagree on {trials}, first in case {case}"
    for warning in judge_warnings(run):
        yield "Warning", warning
