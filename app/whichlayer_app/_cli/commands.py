"""The commands, and how the process ends."""

import gc
import os
import sys
import threading
import traceback
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from whichlayer_app._cli.calibrate import calibrate
from whichlayer_app._cli.cases import cases_app
from whichlayer_app._cli.compare import compare
from whichlayer_app._cli.demo import demo
from whichlayer_app._cli.draft import draft
from whichlayer_app._cli.exit_codes import COULD_NOT
from whichlayer_app._cli.gate import gate
from whichlayer_app._cli.grade import grade
from whichlayer_app._cli.init import init
from whichlayer_app._cli.monitor import monitor
from whichlayer_app._cli.run_reports import explain, report, runs
from whichlayer_app._cli.running import run
from whichlayer_app._cli.sample import sample
from whichlayer_app._cli.score import score
from whichlayer_app._cli.serve import serve
from whichlayer_app._cli.starting import MakesARun
from whichlayer_app._cli.store import take_in_waiting_files
from whichlayer_app._cli.streams import prepare_streams, tell
from whichlayer_app._cli.traces import prune, traces
from whichlayer_app._cli.transfer import export, import_traces
from whichlayer_app._exits import ExitGuard

_SECONDS_FOR_THREADS = 2

app = typer.Typer(
    name="whichlayer",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    result_callback=lambda *_, **__: take_in_waiting_files(),
)
app.command()(demo)
app.command()(init)
app.command(cls=MakesARun)(run)
app.command(cls=MakesARun)(score)
app.command()(runs)
app.command()(report)
app.command()(explain)
app.command()(compare)
app.command()(gate)
app.command()(grade)
app.command()(calibrate)
app.command()(serve)
app.command()(monitor)
app.command("import")(import_traces)
app.command()(export)
app.command()(traces)
app.command()(prune)
cases_app.command()(sample)
cases_app.command()(draft)
app.add_typer(cases_app, name="cases")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"whichlayer {version('whichlayer')}")
        raise typer.Exit


@app.callback()
def _whichlayer(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Evaluate an AI agent layer by layer, and name the layer that failed.

    To see it work, try: whichlayer demo
    """


def main() -> None:
    # Loading libraries and reading text make many objects and little garbage.
    gc.set_threshold(20_000)
    prepare_streams()
    guard = ExitGuard()
    guard.code = _exit_code()
    _leave(guard.code)


def _exit_code() -> int:
    try:
        app(prog_name="whichlayer")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else COULD_NOT if stop.code else 0
    except Exception as error:
        from whichlayer_collector._store import StoreError
        from whichlayer_evaluators import InputError

        # Python would exit with 1, which means that a gate failed.
        foreseen = isinstance(error, InputError | StoreError)
        tell(f"error: {error}" if foreseen else traceback.format_exc().rstrip())
    return COULD_NOT


def _leave(code: int) -> NoReturn:
    """Exit in the ordinary way, unless threads that an agent left running prevent it."""

    def give_up() -> None:
        if any(thread.is_alive() and not thread.daemon for thread in others):
            for stream in sys.stdout, sys.stderr:
                with suppress(OSError, ValueError):
                    stream.flush()
            from whichlayer._guard import guard

            guard.remove_folder()
            os._exit(code)

    others = [thread for thread in threading.enumerate() if thread is not threading.main_thread()]
    timer = threading.Timer(_SECONDS_FOR_THREADS, give_up)
    timer.daemon = True
    timer.start()
    sys.exit(code)
