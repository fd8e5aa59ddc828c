"""The options that choose traces."""

import re
import time
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from whichlayer_collector._store import Search

Since = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Started at or after: an age such as 2h or 7d, or a date."),
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Started before this.")]
Words = Annotated[
    str | None,
    typer.Option(metavar="WORDS", help="All of these are in the name, question, answer or error."),
]
Tags = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="Has this tag. May be repeated.")
]
Ended = Annotated[
    str | None, typer.Option(metavar="ok|error|cancelled|closed-early", help="Ended this way.")
]
Name = Annotated[str | None, typer.Option("--name", metavar="NAME", help="The agent's name.")]
Id = Annotated[str | None, typer.Option("--id", metavar="ID", help="A trace id, or its start.")]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_AGE = re.compile(
    r"(\d{1,12}(?:\.\d+)?) *(s|m|h|d|w|(?:sec|second|min|minute|hour|day|week)s?)(?: ago)?",
    re.IGNORECASE | re.ASCII,
)


def read_search(
    since: str | None,
    until: str | None,
    text: str | None,
    tags: list[str] | None,
    ending: str | None,
    name: str | None,
    id: str | None,
) -> "Search":
    from whichlayer_collector import Ending
    from whichlayer_collector._store import Search, words_of
    from whichlayer_evaluators import InputError

    if ending is not None:
        ending = re.sub("[-_]", " ", ending.lower())
        if ending not in list(Ending):
            known = "|".join(each.replace(" ", "-") for each in Ending)
            raise InputError(f"there is no ending '{ending}'. Give --ending {known}.")
    if id is not None:
        id = id.strip().lower().removeprefix("0x").replace("-", "")
        if not re.fullmatch("[0-9a-f]{1,32}", id):
            raise InputError("--id takes a trace id of 32 hex digits, or the start of one.")
    pairs = [tag.partition("=") for tag in tags or ()]
    for key, equals, _ in pairs:
        if not (key and equals):
            raise InputError(f"--tag {key} is not KEY=VALUE. Write it as in --tag user=42.")
    since_ns, until_ns = read_window(since, until)
    return Search(
        since_ns=since_ns,
        until_ns=until_ns,
        words=words_of(text or ""),
        tags=tuple((key, value) for key, _, value in pairs),
        ending=ending,
        name=name,
        id=id,
    )


def read_window(since: str | None, until: str | None) -> tuple[int | None, int | None]:
    from whichlayer_evaluators import InputError

    # The end is read first, so that two equal ages leave no moment between them.
    until_ns = None if until is None else read_time("--until", until)
    since_ns = None if since is None else read_time("--since", since)
    if since_ns is not None and until_ns is not None and since_ns >= until_ns:
        raise InputError(
            f"--since {since} is not before --until {until}, so no trace can match. "
            "Give the earlier time first, as in --since 7d --until 1d."
        )
    return since_ns, until_ns


def read_time(option: str, text: str) -> int:
    """An age, or an ISO 8601 time, which is local unless it names its zone. In nanoseconds."""
    from whichlayer_evaluators import InputError

    # A capital M could mean months, and prune would then delete nearly everything.
    if (age := _AGE.fullmatch(text.strip())) and age[2] != "M":
        unit = _SECONDS[age[2][0].lower()]
        return time.time_ns() - int(float(age[1]) * unit * 1e9)
    try:
        return round(datetime.fromisoformat(text.strip()).timestamp() * 1e6) * 1000
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"{option} '{text}' is not a time. Give an age, such as 90m, 12h, 30d or 2w, "
            "or a date, such as 2025-03-01 or 2025-03-01T14:30Z."
        ) from None
