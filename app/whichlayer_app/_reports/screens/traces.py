"""Stored traces, as a list for people and as JSON for programs."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from rich.text import Text

from whichlayer import Document
from whichlayer_app._reports.formats.terminal import Page, harmless, plain, table
from whichlayer_collector._trace import Step, Trace

if TYPE_CHECKING:
    from whichlayer_collector._store import TraceSummary

_ID_DIGITS = 12


def render_traces(summaries: Sequence["TraceSummary"]) -> Page:
    made = table("Id", "Started", "Name", ">Spans", ">Seconds", "Ending", "Question")
    for column in made.columns:
        column.no_wrap = True
    digits = _ID_DIGITS
    # Some senders start every id with the time, or with zeros.
    if len({summary.trace_id[:digits] for summary in summaries}) < len(summaries):
        digits = 32
    for summary in summaries:
        made.add_row(
            plain(summary.trace_id[:digits], "dim"),
            f"{_started(summary).astimezone():%Y-%m-%d %H:%M}",
            _cut(summary.name, 14),
            f"{summary.span_count:,}",
            "" if summary.seconds is None else f"{summary.seconds:,.2f}",
            plain(summary.ending, "" if summary.ending == "ok" else "red"),
            _cut(summary.question or "", 28 + _ID_DIGITS - digits),
        )
    return Page(made)


def traces_json(found: Iterable[tuple["TraceSummary", Sequence[Trace]]]) -> Iterator[str]:
    """A list with one object a line, for each trace id and the agents that ran under it."""
    from whichlayer_collector._store import to_json

    before = "\n"
    yield "["
    for summary, agents in found:
        if agents:
            yield before + to_json(_trace(summary, agents))
            before = ",\n"
    yield "\n]\n"


def _trace(summary: "TraceSummary", agents: Sequence[Trace]) -> dict[str, Any]:
    first = agents[0]
    costs = [agent.cost for agent in agents]
    return {
        "trace_id": summary.trace_id,
        "name": first.name,
        "started_at": _started(summary).isoformat(),
        "seconds": first.seconds,
        "ending": first.ending.value,
        "error": first.error,
        "tags": dict(first.tags),
        "span_count": summary.span_count,
        "agents": len(agents),
        "gap": next((agent.gap for agent in agents if agent.gap), None),
        "question": first.question,
        "answer": first.answer,
        "input_tokens": _total(agent.input_tokens for agent in agents),
        "output_tokens": _total(agent.output_tokens for agent in agents),
        "cost": None if None in costs else _total(costs),
        "steps": [_step(step) for agent in agents for step in agent.steps],
    }


def _step(step: Step) -> dict[str, Any]:
    documents = step.documents
    return {
        "kind": step.kind.value,
        "name": step.name,
        "span_id": step.span_id,
        "parent_id": step.parent_id,
        "seconds": step.seconds,
        "ending": step.ending.value,
        "error": step.error,
        "source": step.source,
        "chosen": step.chosen,
        "rewrites": step.rewrites,
        "query": step.query,
        "arguments": step.arguments,
        "output": step.output,
        "documents": None if documents is None else [_document(each) for each in documents],
        "model": step.model,
        "input_tokens": step.input_tokens,
        "output_tokens": step.output_tokens,
        "cost": step.cost,
    }


def _document(document: Document) -> dict[str, Any]:
    names = "id", "text", "score", "source", "parent_id", "metadata"
    return {name: getattr(document, name) for name in names}


def _total(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


def _started(summary: "TraceSummary") -> datetime:
    return datetime.fromtimestamp(summary.start_ns / 1e9, UTC)


def _cut(text: str, width: int) -> Text:
    line = Text(harmless(" ".join(text[:1000].split())))
    line.truncate(width, overflow="ellipsis")
    return line
