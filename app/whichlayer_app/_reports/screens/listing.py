"""The list of runs."""

from collections.abc import Iterable

from whichlayer_app._reports.formats.terminal import Page, plain, table
from whichlayer_app._reports.wording.numbers import points
from whichlayer_app._reports.wording.run import rate_figure
from whichlayer_evaluators._runs import Run, verdict_of


def render_runs(runs: Iterable[Run]) -> Page:
    verdicts = [(run, verdict_of(run)) for run in runs]
    gated = ["Gate"] if any(verdict for _, verdict in verdicts) else []
    figures = ">Trials", ">Ungraded", ">Pass", ">Cost"
    made = table("Name", "Id", "Started", *figures, *gated, "Fix first")
    made.columns[1].no_wrap = made.columns[2].no_wrap = made.columns[-1].no_wrap = True
    for run, verdict in verdicts:
        summary = run.summary
        rate = summary.rates["pass_rate"]
        planned = "" if run.finished else f"/{run._details.planned_trials:,}"
        cause = str(summary.causes[0].cause) if summary.causes else ""
        if summary.fix_first_is_unsure:
            cause = f"{cause}?"
            made.caption = "? rests on few of the trials, as many are ungraded."
            made.caption_justify = "left"
        made.add_row(
            plain(run.name),
            plain(run.id, "dim"),
            f"{run.created_at.astimezone():%Y-%m-%d %H:%M}",
            f"{summary.trials:,}{planned}",
            f"{rate.ungraded:,}",
            rate_figure(rate),
            points(summary.outcome_cost.mean),
            *([verdict.state if verdict else ""] if gated else []),
            plain(cause) if run.finished else plain("(unfinished)", "yellow"),
        )
    return Page(made)
