"""What the demo prints. Its figures, and the trials that it picks, come from the two runs."""

import inspect
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.rule import Rule

from whichlayer_app._demo import support
from whichlayer_app._reports import (
    Page,
    command,
    plain,
    render_change,
    render_explanation,
    render_metrics,
)
from whichlayer_evaluators import Bucket, Layer, Status
from whichlayer_evaluators._comparison import Pair
from whichlayer_evaluators._gates import Gate
from whichlayer_evaluators._runs import Run, Trial, reference_of
from whichlayer_evaluators._wording import counted


def render_demo(before: Run, after: Run, change: Pair, gate: Gate, run_command: str) -> Page:
    regressed = {case.case for case in change.regressed}
    broken = [trial for trial in after.trials() if trial.case in regressed]
    old, new = reference_of(before), reference_of(after)
    lucky = [trial for trial in before.trials() if trial.bucket is Bucket.LUCKY]
    return Page(
        _heading("One agent, before and after a bad change"),
        plain(
            f"A payments support assistant was asked {counted(before._details.cases, 'question')},"
            " twice. The second time its rewrite dropped merchant ids from queries, a change meant"
            " to keep them out of the search logs."
        ),
        *_costliest(after, broken),
        *map(_luck, lucky[:1]),
        _heading("To try afterwards"),
        _next_steps(before, after, run_command),
        _heading("The comparison"),
        command(f"  whichlayer compare {old} {new}"),
        render_change(change),
        render_metrics(change, 2),
        plain(_blame(broken)),
        _heading("The gate"),
        command(f"  whichlayer gate {new} --baseline {old}"),
        plain(gate.why, "bold red" if gate.state else "bold green"),
    )


def _heading(title: str) -> Rule:
    return Rule(plain(title, "bold"), align="left", characters="-", style="dim")


def _luck(trial: Trial) -> RenderableType:
    return plain(
        f"Right answers are checked too. Before the change, {trial.case} was right by luck"
        f" ({trial.cause}: {trial.reason})."
    )


def _blame(broken: Sequence[Trial]) -> str:
    unfound = sum(trial.checks["recall"].status is Status.FAIL for trial in broken)
    causes = Counter(trial.cause for trial in broken)
    causes.setdefault(Layer.RETRIEVAL, 0)
    blamed = ", ".join(f"{count} on {cause}" for cause, count in causes.most_common())
    return (
        f"The change broke {counted(len(broken), 'case')}. In {unfound} the evidence never came"
        " back, which a recall score alone would lay on the retriever."
        f" Following each trace, whichlayer blames {blamed}."
    )


def _costliest(run: Run, trials: Sequence[Trial]) -> Iterator[RenderableType]:
    if trials:
        trial = max(trials, key=lambda trial: trial.outcome_cost or 0)
        yield _heading("A case that the change broke")
        yield render_explanation(run, trial.case, trial.trial)


def _next_steps(before: Run, after: Run, run_command: str) -> Group:
    steps = {"The full report": f"whichlayer report {reference_of(after)}"}
    for cause in before.summary.causes[:1]:
        why = f"A fault in {cause.cause}, from before the change"
        steps[why] = f"whichlayer explain {reference_of(before)} {cause.example.case}"
    steps["Run it yourself, with any questions that you add to the file"] = (
        f"{run_command} --set scrub_ids=true"
    )
    steps["Start on your own agent"] = "whichlayer init"
    lines = [line for why, step in steps.items() for line in (plain(why), command(f"  {step}"))]
    source = inspect.getfile(inspect.unwrap(support))
    return Group(*lines, plain("The demo agent's code"), command(f"  {source}"))
