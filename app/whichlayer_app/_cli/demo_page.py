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
    labelled,
    plain,
    render_change,
    render_explanation,
    render_metrics,
)
from whichlayer_evaluators import Bucket, Layer, Status
from whichlayer_evaluators._decisions.comparison import Pair
from whichlayer_evaluators._decisions.gates import Gate
from whichlayer_evaluators._model import Trial, counted
from whichlayer_evaluators._runs import Run, reference_of, story_of

_MARGIN = 11


def render_demo(before: Run, after: Run, change: Pair, gate: Gate, run_command: str) -> Page:
    regressed = {case.case for case in change.regressed}
    broken = [trial for trial in after.trials() if trial.case in regressed]
    old, new = reference_of(before), reference_of(after)
    lucky = [trial for trial in before.trials() if trial.bucket is Bucket.LUCKY]
    misacted = [trial for trial in before.trials() if trial.checks["actions"].status is Status.FAIL]
    introduction = (
        f"A payments support assistant was run on {counted(before._details.cases, 'case')},"
        " twice. The second time its rewrite dropped merchant ids from queries, a change meant"
        " to keep them out of the search logs."
    )
    return Page(
        _headed("One agent, before and after a bad change", plain(introduction)),
        *_costliest(after, broken),
        *map(_luck, lucky[:1]),
        *(_wrong_action(before, trial) for trial in misacted[:1]),
        _headed("To try afterwards", _next_steps(before, after, misacted, run_command)),
        _headed("The comparison", command(f"  whichlayer compare {old} {new}")),
        render_change(change),
        render_metrics(change, 2),
        plain(_blame(broken)),
        _headed("The gate", command(f"  whichlayer gate {new} --baseline {old}")),
        plain(gate.why, "bold red" if gate.state else "bold green"),
    )


def _headed(title: str, content: RenderableType) -> Group:
    return Group(Rule(plain(title, "bold"), align="left", characters="-", style="dim"), content)


def _luck(trial: Trial) -> RenderableType:
    return plain(
        f"Right answers are checked too. Before the change, {trial.case} was right by luck"
        f" ({trial.cause}: {trial.reason})."
    )


def _wrong_action(run: Run, trial: Trial) -> Group:
    trace = story_of(run, trial.case, trial.trial).trace
    rows = []
    for number, turn in enumerate(trace.turns if trace else (), 1):
        rows.append((f"Turn {number}", plain(turn.question or "", "bold")))
        rows.append(("Reply", plain(turn.answer or "")))
    rows.append(("Cause", plain(f"{trial.cause}", "bold red") + plain(f": {trial.reason}")))
    title = f"A wrong action in a conversation, from before the change: {trial.case}"
    return _headed(title, labelled(rows, _MARGIN))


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
        story = render_explanation(run, trial.case, trial.trial)
        yield _headed("A case that the change broke", story)


def _next_steps(before: Run, after: Run, misacted: Sequence[Trial], run_command: str) -> Group:
    steps = {"The full report": f"whichlayer report {reference_of(after)}"}
    for trial in misacted[:1]:
        why = "Prove the wrong action's cause by replay. As in the runs, a stub stands in for it"
        steps[why] = f"whichlayer explain {reference_of(before)} {trial.case} --confirm"
    steps["Run it yourself, with any questions that you add to the file"] = (
        f"{run_command} --set scrub_ids=true"
    )
    steps["Start on your own agent"] = "whichlayer init"
    lines = [line for why, step in steps.items() for line in (plain(why), command(f"  {step}"))]
    source = inspect.getfile(inspect.unwrap(support))
    return Group(*lines, plain("The demo agent's code"), command(f"  {source}"))
