"""The demo command."""

import shlex
import shutil
from pathlib import Path

from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import show

_TARGET = "whichlayer_app._demo:support"


def demo() -> None:
    """Run the example agent, before and after a bad change. Needs no key or server."""
    from whichlayer_app._cli.demo_page import render_demo
    from whichlayer_app._cli.progress import RunProgress
    from whichlayer_app._demo import CASES, support
    from whichlayer_evaluators._cases import read_cases
    from whichlayer_evaluators._decisions.comparison import compare
    from whichlayer_evaluators._decisions.gates import gate, keep_verdict
    from whichlayer_evaluators._evaluation import RunOptions, Target, make_run
    from whichlayer_evaluators._evaluation.sources import TargetSource
    from whichlayer_evaluators._runs import Run
    from whichlayer_evaluators._runs.scores import Scores
    from whichlayer_evaluators._settings import GateSettings, Settings

    golden = read_cases(CASES)
    with open_store() as store:

        def run(name: str, *, scrub_ids: bool) -> Run:
            target = Target(_TARGET, Path.cwd(), agent=support)
            with RunProgress() as progress:
                # The folder's own settings are for the user's agent, so they are not read.
                options = RunOptions(
                    settings=Settings(),
                    store=store,
                    name=name,
                    on_start=progress.start,
                    on_progress=progress.show,
                )
                source = TargetSource(target, golden, values={"scrub_ids": scrub_ids})
                return make_run(source, options)

        before, after = run("demo-before", scrub_ids=False), run("demo-after", scrub_ids=True)
        again = ["whichlayer", "run", _TARGET, "--cases", str(_copy_to_edit(CASES))]
        base, new = Scores.of(before), Scores.of(after)
        (change,) = compare(base, new).pairs
        verdict = gate(new, GateSettings(), base)
        keep_verdict(after, verdict)
        show(render_demo(before, after, change, verdict, shlex.join(again)))


def _copy_to_edit(cases: Path) -> Path:
    """A copy of the golden set near at hand. An earlier one stays, as it may have been edited."""
    from whichlayer._export import home

    copy = home() / "demo.csv"
    try:
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cases, copy)
    except OSError:
        return cases
    return copy.relative_to(Path.cwd()) if copy.is_relative_to(Path.cwd()) else copy
