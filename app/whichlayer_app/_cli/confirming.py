"""The --confirm option of run and explain."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from whichlayer_app._cli.streams import tell

if TYPE_CHECKING:
    from whichlayer_evaluators._evaluation import Agent
    from whichlayer_evaluators._model import Trial
    from whichlayer_evaluators._runs import Run

Confirm = Annotated[
    bool, typer.Option("--confirm", help="Prove causes, by replaying with one layer corrected.")
]
Corpus = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="The documents' text, for --confirm: a file or a folder."),
]

_SECONDS_BETWEEN_LINES = 10


def confirmed(run: "Run", agent: "Agent | None") -> "Run":
    from whichlayer._runtime import replay_until_exit
    from whichlayer_evaluators._evaluation.confirming import confirm_run

    replay_until_exit()
    done, last_line = 0, time.monotonic()

    def advance(_: "Trial") -> None:
        nonlocal done, last_line
        done += 1
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            tell(f"confirming '{run.name}': {done:,} of its failures done")

    try:
        return confirm_run(run, agent, on_trial=advance)
    except KeyboardInterrupt:
        tell(f"Stopped. '{run.name}' is saved whole, with {done:,} of its failures replayed.")
        raise
