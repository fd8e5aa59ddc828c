"""An export's rows as posts: a ticket, a forum post or a chat message each."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from itertools import product

from whichlayer_collector import Turn
from whichlayer_evaluators._cases import (
    NOTHING,
    Cell,
    Entry,
    column_for,
    export_columns,
    flag,
    history,
    identifier,
    plain_key,
    text,
)
from whichlayer_evaluators._cases.tables import Row, Table, is_blank
from whichlayer_evaluators._curation.sampling.markup import without_markup
from whichlayer_evaluators._model import InputError, listed

_OF_A_RUN = ("trial", "documents", "contexts", "retrieved_context_ids", "citations", "escalated")
_OF_A_MODEL = ("model", "userinput", "prompt", "input", "traceid", "actualoutput")
_STATUSES = ("done", "fixed", "resolved", "unresolved", "solved", "closed", "duplicate", "won't do")
_DAYS = (
    "%d %m %Y",
    "%m %d %Y",
    "%d %m %y",
    "%m %d %y",
    "%d %b %Y",
    "%b %d %Y",
    "%d %B %Y",
    "%B %d %Y",
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_YES_OR_NO = ("true", "false", "yes", "no")
_INNER_KEYS = ("text", "body", "content", "name", "username", "id")


@dataclass(frozen=True, slots=True, kw_only=True)
class Post:
    place: str
    id: str | None
    thread: str | None
    title: str
    body: str
    answer: str
    """The accepted answer, where it stands in the question's own row."""
    accepted: bool | None
    """None where the export marks no answer as accepted."""
    role: str
    author: str
    hidden: bool
    time: str
    history: tuple[Turn, ...]


def posts_of(table: Table, question: str | None, answer: str | None) -> list[Post]:
    """`question` and `answer` name columns, in place of the usual ones."""
    rows = [row for row in table.rows if not all(map(is_blank, row.cells.values()))]
    if not rows:
        raise InputError(f"{table.name}: there are no rows.")
    every = list(dict.fromkeys(str(header) for row in rows for header in row.cells))
    chosen = {}
    for column, name in ("body", question), ("accepted_answer", answer):
        if name is not None:
            chosen[column] = next((h for h in every if plain_key(h) == plain_key(name)), "")
            if not chosen[column]:
                raise InputError(
                    f"{table.name}: no column is named '{name}'. "
                    f"The columns are {listed(every, most=12)}."
                )

    @cache
    def columns(headers: tuple[str, ...]) -> dict[str, str]:
        found = export_columns(str(h) for h in headers if h not in chosen.values())
        # Beside a reference, or what a run records, an `answer` is the agent's own.
        of_a_run = (column_for(h) in _OF_A_RUN or plain_key(h) in _OF_A_MODEL for h in headers)
        if "reply" in found and not any(of_a_run):
            found.setdefault("accepted_answer", found["reply"])
        return found | {column: header for column, header in chosen.items() if header in headers}

    posts = [post for row in rows for post in _posts(table, row, columns)]
    if not any(post.title or post.body for post in posts):
        raise InputError(
            f"{table.name}: no column holds questions. The columns are "
            f"{listed(every, most=12)}. Name the one that does in --question."
        )
    return posts


def _posts(
    table: Table, row: Row, columns: Callable[[tuple[str, ...]], Mapping[str, str]]
) -> Iterator[Post]:
    """The row's own post, and those of a list of messages in it."""

    def entry_of(row: Row) -> Entry:
        return Entry(table, row, columns(tuple(row.cells)), None)

    entry = entry_of(row)
    post = _post(entry)
    inner = row.cells[entry.headers["messages"]] if "messages" in entry.headers else None
    if not isinstance(inner, list):
        yield post
        return
    post = replace(post, thread=post.thread or post.id or post.place)
    if post.body:
        yield post
    for number, item in enumerate(inner, 1):
        cells = item if isinstance(item, dict) else {"body": item}
        each = _post(entry_of(Row(f"{row.place}, message {number}", cells)))
        if number == 1 and not post.body:
            each = replace(each, title=post.title, answer=post.answer, time=each.time or post.time)
        yield replace(each, thread=post.thread, id=None)


def _post(entry: Entry) -> Post:
    def read(column: str) -> str:
        return entry.read(column, _words) or ""

    answer, accepted = read("accepted_answer"), entry.read("accepted", flag)
    if "accepted" in entry.headers:
        accepted = bool(accepted)
    # Discourse marks the accepted post under the name that others give to its text.
    if answer.casefold() in _YES_OR_NO and plain_key(entry.headers["accepted_answer"]) in (
        "acceptedanswer",
        "solution",
        "bestanswer",
    ):
        answer, accepted = "", entry.read("accepted_answer", flag)
    elif answer.casefold() in _STATUSES or accepted is False:
        answer = ""
    return Post(
        place=entry.row.place,
        id=entry.read("id", _name),
        thread=entry.read("thread", _name),
        title=read("title"),
        body=read("body"),
        answer=answer,
        accepted=accepted,
        role=read("role"),
        author=read("author"),
        hidden=entry.read("public", flag) is False or entry.read("private", flag) is True,
        time=read("time"),
        history=entry.read("history", history) or (),
    )


def _name(cell: Cell) -> str | None:
    name = identifier(cell.holding(_inner(cell.value)))
    return None if name.casefold() in NOTHING else name or None


def _words(cell: Cell) -> str:
    parts = cell.value if isinstance(cell.value, list) else [cell.value]
    written = "\n".join(text(cell.holding(_inner(part))) for part in parts)
    written = without_markup(written.replace("\r\n", "\n"))
    return "" if written.casefold() in NOTHING else written


def _inner(value: object) -> object:
    """APIs give an author or a part of a message as a record."""
    if not isinstance(value, dict):
        return "" if value is None else value
    return next((value[key] for key in _INNER_KEYS if not is_blank(value.get(key))), "")


def order_of(posts: Sequence[Post]) -> list[int] | None:
    """Their places by time. A date such as 01/02/2025 will do if each reading gives one order."""
    readings: list[Sequence[float | None]] = [[time_of(post) for post in posts]]
    if None in readings[0]:
        written = [" ".join(re.sub(r"[-/.,]", " ", post.time).split()) for post in posts]
        with suppress(ValueError):
            readings.append([float(post.time.replace(",", ".")) for post in posts])
        for day, clock in product(_DAYS, _CLOCKS):
            with suppress(ValueError):
                times = (datetime.strptime(each, f"{day} {clock}") for each in written)
                readings.append([time.replace(tzinfo=UTC).timestamp() for time in times])
    orders = {
        tuple(sorted(range(len(posts)), key=lambda place: times[place] or 0))
        for times in readings
        if None not in times
    }
    return list(orders.pop()) if len(orders) == 1 else None


def time_of(post: Post) -> int | None:
    """In nanoseconds. None unless it is beyond doubt: 01/02/2025 is not."""
    written = post.time.removesuffix(" UTC") + ("Z" if post.time.endswith(" UTC") else "")
    if re.fullmatch(r"\d{9,10}(?:\.\d+)?|\d{13}", written):
        return int(float(written) * (1e6 if len(written) == 13 and written.isdigit() else 1e9))
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", written))
        return int(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1e6) * 1000
    return None
