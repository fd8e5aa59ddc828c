"""What `run` and `score` do with a source of trials: make the run, print it and gate it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TextIO

from whichlayer_app._cli.gate import Gating, on_start
from whichlayer_app._cli.progress import RunProgress
from whichlayer_app._cli.streams import show
from whichlayer_app._reports import estimate_lines, render_text
from whichlayer_evaluators import Run
from whichlayer_evaluators._evaluation import RunOptions, make_run
from whichlayer_evaluators._evaluation.sources import Source


class GateFlags(NamedTuple):
    gate: bool
    rules: list[str] | None
    baseline: list[str] | None


def make_and_report(
    source: Source,
    options: RunOptions,
    flags: GateFlags,
    results: TextIO,
    *,
    trials: int | None = None,
    dry_run: bool = False,
    resumed: Run | None = None,
    then: Callable[[Run], Run] | None = None,
) -> None:
    """`trials` is how many each case will get, if that is known. `then` comes before the report."""
    gating = None
    if any(flags):
        given = flags.rules, flags.baseline, source.cases, trials
        gating = Gating.prepare(options.settings, options.store, *given, name=options.name)
    elif resumed is not None:
        gating = Gating.kept_by(resumed)
    if dry_run:
        print(*estimate_lines(source.estimate(options)), sep="\n", file=results)
        if gating:
            gating.dry_run()
        return
    with RunProgress() as progress:
        start = on_start(gating, progress.start)
        run = make_run(source, replace(options, on_start=start, on_progress=progress.show))
    if then is not None:
        run = then(run)
    show(render_text(run), results)
    if gating:
        gating.finish(run, results)
