"""Commands for a user to type, which grade a run again."""

import shlex
from collections.abc import Iterable


def score_again_command(run: str, judges: Iterable[str], name: str | None = None) -> str:
    """The judges are named, since they may have come from the command line and not the settings."""
    named = ["--name", name] if name else []
    return shlex.join(["whichlayer", "score", "--run", run, *judge_options(judges), *named])


def judge_options(judges: Iterable[str]) -> list[str]:
    return [word for judge in judges for word in ("--judge", judge)]
