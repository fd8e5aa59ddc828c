"""What the demo prints. Its figures, and the trials that it picks, come from the two runs."""

import inspect
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.table import Table

from whichlayer_app._demo import support
from whichlayer_app._reports import Page, command, percent, plain, render_explanation, table
from whichlayer_evaluators import Bucket, Layer, Status
from whichlayer_evaluators._runs import Run, Trial, reference_of
from whichlayer_evaluators._wording import counted


def render_demo(before: Run, after: Run, run_command: str) -> Page:
    passed_before = {trial.case for trial in before.trials() if trial.passed}
    broken = [t for t in after.trials() if t.passed is False and t.case in passed_before]
    lucky = [trial for trial in before.trials() if trial.bucket is Bucket.LUCKY]
    return Page(
        _heading("One agent, before and after a bad change"),
        plain(
            f"A payments support assistant was asked {counted(before.details.cases, 'question')},"
            " twice. The second time its rewrite dropped merchant ids from queries, a change meant"
            " to keep them out of the search logs."
        ),
        _side_by_side(before, after),
        plain(_blame(broken), "bold"),
        *_costliest("A case that the change broke", after, broken),
        *_costliest("A right answer, reached by luck", before, lucky),
        _heading("Try next"),
        _next_steps(before, after, run_command),
    )


def _heading(title: str) -> Rule:
    return Rule(plain(title, "bold"), align="left", characters="-", style="dim")


def _side_by_side(*runs: Run) -> Table:
    made = table("", *(f">{run.name}" for run in runs))
    rates = [run.summary.rates["pass_rate"] for run in runs]
    made.add_row("Passed", *(f"{r.passed}/{r.graded} ({percent(r.mean)})" for r in rates))
    if any(rate.ungraded for rate in rates):
        made.add_row("Ungraded", *(str(rate.ungraded) for rate in rates))
    recalls = [run.summary.checks["recall"] for run in runs]
    made.add_row("Found all the evidence", *(f"{c.passed}/{c.scored}" for c in recalls))
    blamed = [Counter({str(c.cause): c.trials for c in run.summary.causes}) for run in runs]
    for cause in (*Layer, "unknown"):
        counts = [each[cause] for each in blamed]
        if any(counts):
            style = "bold red" if counts[-1] > counts[0] else ""
            made.add_row(f"Blamed on {cause}", *map(str, counts), style=style)
    return made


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


def _costliest(title: str, run: Run, trials: Sequence[Trial]) -> Iterator[RenderableType]:
    if trials:
        trial = max(trials, key=lambda trial: trial.outcome_cost or 0)
        yield _heading(title)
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
