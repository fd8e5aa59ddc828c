"""The commands that make a run. One that makes none must not leave an older run to be gated."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

import typer
from typer.core import TyperCommand


class MakesARun(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [part for word in args for part in word.split("=", 1)]
        try:
            return super().parse_args(ctx, args)
        except typer.Exit:
            raise
        except Exception:
            from whichlayer_collector._store import StoreError

            # The fault in the command line is the one to report.
            with suppress(StoreError):
                _mark_start(dict(pairwise(words)).get("--name"))
            raise

    def invoke(self, ctx: Any) -> Any:
        if not (ctx.params["dry_run"] or ctx.params.get("resume")):
            _mark_start(ctx.params["name"])
        try:
            return super().invoke(ctx)
        except SystemExit as stop:
            from whichlayer_evaluators import InputError

            # Our own code ends a command with typer.Exit, so this came from the user's.
            message = f"sys.exit({stop.code!r}) was called before the command had finished."
            raise InputError(message) from stop


def _mark_start(name: str | None) -> None:
    from whichlayer_collector._store import Store

    with Store.open() as store:
        store.starts.mark(name)
