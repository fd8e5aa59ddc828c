"""The command `monitor`."""

import gc
import logging
import signal
import threading
from collections.abc import Callable
from typing import Annotated

import typer

from whichlayer_app._cli.cluster import Address, open_cluster
from whichlayer_app._cli.monitor_process import follow_server
from whichlayer_app._cli.run_options import Judges, MaxCost
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import reserved_output, show, tell
from whichlayer_app._cli.topics import show_topics


def monitor(
    once: Annotated[bool, typer.Option("--once", help="Score what has arrived, and exit.")] = False,
    by_topic: Annotated[
        bool, typer.Option("--topics", help="Show the topics of what has been scored, and exit.")
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="With --topics: an age or a date. Default: 7d."),
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="With --topics.")] = None,
    cluster: Address = None,
    judge: Judges = None,
    max_cost: MaxCost = None,
    inside_serve: Annotated[bool, typer.Option("--inside-serve", hidden=True)] = False,
) -> None:
    """Score live traces as they arrive, with every check that needs no labels.

    It carries on where it stopped, and several monitors on one store share the work.
    """
    from whichlayer_app._reports import render_tally
    from whichlayer_evaluators._evaluation import with_judges
    from whichlayer_evaluators._live.watching import monitor_with_alerts
    from whichlayer_evaluators._settings import golden_of, load_settings

    if by_topic or since or until:
        show_topics(by_topic, since, until, scoring=bool(once or cluster or judge or max_cost))
        return
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    settings = with_judges(load_settings(), judge or None, max_cost)
    golden = golden_of(settings)
    with (
        reserved_output() as output,
        open_store() as store,
        open_cluster(cluster, store, settings) as workers,
    ):
        loop, checks = monitor_with_alerts(store, settings, golden, workers)
        _stop_on_signals(loop.stop)
        # What is loaded by now lives for ever, and each full collection would walk all of it.
        gc.freeze()
        if inside_serve:
            follow_server(output, loop.stop)
            loop.run()
            return
        if once:
            loop.once()
        else:
            tell("Scoring live traces as they arrive. Ctrl-C stops it, and shows what it scored.")
            loop.run()
        show(render_tally(loop.tally, checks, store.backlog.size()), output)


def _stop_on_signals(stop: Callable[[], None]) -> None:
    """The first lets the batch in hand be saved. A second hands it back unscored."""

    def handle(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
        # The code that the signal interrupted may hold the lock that stopping needs.
        threading.Thread(target=stop).start()

    numbers = signal.SIGINT, signal.SIGTERM
    for number in numbers:
        signal.signal(number, handle)
