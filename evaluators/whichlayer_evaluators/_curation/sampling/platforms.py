"""Exports of Slack, Discourse and Zendesk, as rows that say who wrote what."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from whichlayer_evaluators._cases.tables import Row, Table, Warnings, is_url, plain_text, read_table

_Cells = Mapping[str, Any]
# Slack's other subtypes are notices, such as that somebody joined.
_SLACK_SAID = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
_SLACK_LINK = re.compile(r"<([^<>|]++)(?:\|([^<>]*+))?>")
# Discourse's types 3 and 4 are notices, and whispers that only the staff sees.
_DISCOURSE_SAID = ("1", "2")
_DISCOURSE_QUOTE = re.compile(r"\[quote[=\]].*?(?:\[/quote\]|\Z)", re.DOTALL)


def read_posts(source: str) -> Table:
    """An export of any kind. Slack has a folder for each channel, with a file for each day."""
    is_folder = not is_url(source) and Path(source).expanduser().is_dir()
    if days := sorted(Path(source).expanduser().glob("*.json")) if is_folder else []:
        tables = {day.name: read_table(day, unpack=_records) for day in days}
        rows = [Row(f"{day}, {r.place}", r.cells) for day in tables for r in tables[day].rows]
        table = Table(source, Warnings(source), rows)
        for day, each in tables.items():
            for warning in each.warnings.all():
                table.warnings.add(warning.removeprefix(each.name).lstrip(":, "), day)
    else:
        table = read_table(source, unpack=_records)
    for keys, rows_of in _PLATFORMS:
        if any(row.cells.keys() >= keys for row in table.rows):
            table = replace(table, rows=list(rows_of(table)))
    return table


def _records(file: dict[str, object]) -> list[object] | None:
    """These files have other lists too, such as suggested topics or users."""
    if "post_stream" in file or {"comments", "subject"} <= file.keys():
        return [file]
    lists = (file.get(key) for key in ("latest_posts", "tickets"))
    return next((records for records in lists if isinstance(records, list)), None)


def _slack(table: Table) -> Iterator[Row]:
    names = {
        str(row.cells.get("user")): name
        for row in table.rows
        if (name := _object(row.cells.get("user_profile")).get("real_name"))
    }
    said = [row for row in table.rows if row.cells.get("subtype") in _SLACK_SAID]
    openers = {str(row.cells.get("ts")): row.cells.get("user") for row in said}
    for row in said:
        cells = row.cells
        thread = str(cells.get("thread_ts") or cells.get("ts"))
        if thread not in openers:
            _warn_of_a_reply_alone(table, row)
            continue
        role = "user" if cells.get("user") == openers[thread] else "staff"
        own = {
            "text": _slack_text(plain_text(cells.get("text") or ""), names),
            "role": "bot" if cells.get("bot_id") or cells.get("subtype") == "bot_message" else role,
            "thread_id": thread,
            "created_at": cells.get("ts"),
        }
        yield Row(row.place, _without(cells, "replies") | own)


def _slack_text(text: str, names: Mapping[str, object]) -> str:
    def shown(link: re.Match[str]) -> str:
        target, label = link.groups()
        if target[0] in "@#":
            return f"{target[0]}{label or names.get(target[1:], target[1:])}"
        if target[0] == "!":
            return label or f"@{target[1:]}"
        return f"{label} ({target})" if label and label not in target else label or target

    # Slack escapes these three alone, so "&copy=1" in a link is text.
    return re.sub("&(?:amp|lt|gt);", lambda e: html.unescape(e[0]), _SLACK_LINK.sub(shown, text))


def _discourse_topics(table: Table) -> Iterator[Row]:
    for row in table.rows:
        stream = _object(row.cells.get("post_stream"))
        posts = _objects(stream.get("posts"))
        if isinstance(ids := stream.get("stream"), list) and len(ids) > len(posts):
            doubt = (
                "the topic has more posts than the file. To get all, add ?print=true to its URL."
            )
            table.warnings.add(doubt, row.place)
        topic = {"topic_id": row.cells.get("id"), "topic_title": row.cells.get("title")}
        for number, post in enumerate(posts, 1):
            yield Row(f"{row.place}, post {number}", {**topic, **post})


def _discourse_posts(table: Table) -> Iterator[Row]:
    def author(cells: _Cells) -> object:
        return cells.get("username") or cells.get("user_id")

    said = [
        row
        for row in table.rows
        if plain_text(row.cells.get("post_type")) in _DISCOURSE_SAID
        and not any(_is_set(row.cells.get(key)) for key in ("hidden", "deleted_at", "user_deleted"))
    ]
    openers = {
        str(row.cells.get("topic_id")): author(row.cells)
        for row in said
        if plain_text(row.cells.get("post_number")) == "1"
    }
    for row in said:
        cells, topic = _without(row.cells, "post_type"), str(row.cells.get("topic_id"))
        if topic not in openers:
            _warn_of_a_reply_alone(table, row)
            continue
        # Discourse's own accounts, such as system and discobot, have ids below 0.
        if plain_text(cells.get("user_id")).startswith("-"):
            cells["role"] = "bot"
        elif author(cells) == openers[topic]:
            cells["role"] = "user"
        elif _is_set(cells.get("staff")):
            cells["role"] = "staff"
        if isinstance(raw := cells.get("raw"), str):
            cells["raw"] = _DISCOURSE_QUOTE.sub("", raw)
        yield Row(row.place, cells)


def _zendesk(table: Table) -> Iterator[Row]:
    """A comment has only its author's id. The ticket says whose that is."""
    for row in table.rows:
        ticket = row.cells
        comments = _objects(ticket.get("comments"))
        if not comments or not all("author_id" in comment for comment in comments):
            yield row
            continue
        copied = (ticket.get(key) for key in ("collaborator_ids", "email_cc_ids"))
        customers = {str(id) for ids in copied if isinstance(ids, list) for id in ids}
        others = [*_objects(ticket.get("collaborator")), _object(ticket.get("submitter"))]
        customers |= {str(user.get("id")) for user in others if user.get("role") == "end-user"}
        customers -= {_user_id(ticket, "assignee")}
        customers |= {_user_id(ticket, "requester")}
        # Author -1 is Zendesk itself.
        roles = dict.fromkeys(customers, "customer") | {"-1": "system"}
        said = [{**c, "role": roles.get(str(c.get("author_id")), "staff")} for c in comments]
        # The description repeats the first comment.
        yield Row(row.place, _without(ticket, "description") | {"comments": said})


def _user_id(ticket: _Cells, part: str) -> str:
    return str(ticket.get(f"{part}_id") or _object(ticket.get(part)).get("id"))


def _warn_of_a_reply_alone(table: Table, row: Row) -> None:
    table.warnings.add("this reply is left out, since its thread's start is missing.", row.place)


def _is_set(value: object) -> bool:
    return plain_text(value).lower() not in ("none", "null", "", "false", "f", "0")


def _object(value: object) -> _Cells:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[_Cells]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _without(cells: _Cells, *keys: str) -> dict[str, object]:
    return {key: value for key, value in cells.items() if key not in keys}


# The keys that mark a platform's rows, and what to make of them. Each that fits is applied.
_PLATFORMS: tuple[tuple[set[str], Callable[[Table], Iterator[Row]]], ...] = (
    ({"ts", "type", "text", "user"}, _slack),
    ({"post_stream"}, _discourse_topics),
    ({"topic_id", "post_number", "post_type"}, _discourse_posts),
    ({"comments", "subject", "requester"}, _zendesk),
    ({"comments", "subject", "requester_id"}, _zendesk),
)
