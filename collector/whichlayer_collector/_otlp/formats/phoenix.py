"""Phoenix's spans: from its API and its command, or a dataframe of them saved as JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from whichlayer_collector._otlp.formats.flat import read_flat_span
from whichlayer_collector._span import Span

_KIND = "openinference.span.kind"
# Phoenix opens up every JSON text and list. These attributes were sent as one JSON text.
_WAS_JSON = re.compile(
    r"(metadata|.*\.document\.metadata|(?:in|out)put\.value|.*\.json_schema|tool\.parameters"
    r"|.*\.function\.arguments|llm\.invocation_parameters)(?:\.(.+))?"
)
# The lists that OpenInference spells out as `name.0.key`, by how their items' keys start.
_LISTED = ("message", "document", "tool", "embedding")


def read_phoenix(item: dict[str, Any]) -> list[Span] | None:
    if isinstance(item.get("context.span_id"), dict):
        # Unless told otherwise, pandas saves a dataframe column by column.
        rows = ({name: item[name].get(row) for name in item} for row in item["context.span_id"])
        return [span for row in rows for span in _spans(row)]
    return _spans(item) or None if "context.span_id" in item or "span_kind" in item else None


def _spans(row: dict[str, Any]) -> list[Span]:
    given = {**(row.get("attributes") or {}), **_columns(row, "attributes.")}
    attributes: dict[str, Any] = {}
    objects: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in _flattened("", given):
        if (found := _WAS_JSON.fullmatch(key)) and found[2]:
            objects[found[1]][found[2]] = value
        else:
            attributes[key] = value
    if row.get("span_kind") not in (None, "UNKNOWN"):
        attributes.setdefault(_KIND, row["span_kind"])
    context = row.get("context") or _columns(row, "context.")
    return read_flat_span({**row, "context": context, "attributes": attributes | objects}) or []


def _columns(row: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): row[key] for key in row if key.startswith(prefix)}


def _flattened(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and not _WAS_JSON.fullmatch(key):
        for name, part in value.items():
            yield from _flattened(f"{key}.{name}" if key else name, part)
    elif isinstance(value, list) and value and not _WAS_JSON.fullmatch(key) and _is_listed(value):
        for index, part in enumerate(value):
            yield from _flattened(f"{key}.{index}", part)
    elif value is not None and value == value:  # A dataframe's empty cell may be NaN.
        yield key, value


def _is_listed(items: list[Any]) -> bool:
    return all(
        isinstance(item, dict) and all(key.startswith(_LISTED) for key in item) for item in items
    )
