"""The list of runs."""

from collections.abc import Sequence

from whichlayer_app._reports.formats.terminal import Page, plain, table
from whichlayer_app._reports.wording.numbers import points
from whichlayer_app._reports.wording.run import rate_figure
from whichlayer_evaluators._runs import Run, is_marked, verdicts_of


def render_runs(runs: Sequence[Run]) -> Page:
    verdicts = verdicts_of(runs)
    gated = ["Gate"] if verdicts else []
    figures = ">Trials", ">Ungraded", ">Pass", ">Cost"
    made = table("Name", "Id", "Started", *figures, *gated, "Fix first")
    made.columns[1].no_wrap = made.columns[2].no_wrap = made.columns[-1].no_wrap = True
    for run in runs:
        summary, verdict = run.summary, verdicts.get(run.id)
        rate = summary.rates["pass_rate"]
        planned = "" if run.finished else f"/{run._details.planned_trials:,}"
        cause = str(summary.causes[0].cause) if summary.causes else ""
        if summary.fix_first_is_unsure:
            cause = f"{cause}?"
            made.caption = "? rests on few of the trials, as many are ungraded."
            made.caption_justify = "left"
        made.add_row(
            plain(run.name) + plain(" (baseline)" if is_marked(run) else "", "bold"),
            plain(run.id, "dim"),
            f"{run.created_at.astimezone():%Y-%m-%d %H:%M}",
            f"{summary.trials:,}{planned}",
            f"{rate.ungraded:,}",
            rate_figure(rate),
            points(summary.outcome_cost.mean),
            *([verdict.state if verdict else ""] if gated else []),
            plain(cause) if run.finished else plain(f"({run.state})", "yellow"),
        )
    return Page(made)
