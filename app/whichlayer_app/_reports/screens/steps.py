"""A trace's steps, as the lines of an explanation."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from whichlayer import Document
from whichlayer_app._reports.formats.terminal import plain
from whichlayer_collector import Ending, Step, StepKind, Trace
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs import Story

Row = tuple[str, RenderableType]

_MOST_HITS = 5
_MOST_STEPS = 40


def step_rows(story: Story, trace: Trace | None) -> Iterator[Row]:
    if trace is None:
        return
    if trace.gap:
        yield "Warning", plain(f"steps may be missing: {trace.gap}", "yellow")
    is_traced = trace.steps or trace.reported or trace._shows_calls
    if not (is_traced or story.trial.turns > 1 or story.ending):
        yield "Steps", plain("none recorded: @wl.retriever and @wl.tool record them", "dim")
    is_task = story.trial.turns > 1 or story.case.expected_actions is not None
    # Between the calls of a conversation, a line for each call of the model says nothing.
    steps = [s for s in trace.steps if not (is_task and s.kind is StepKind.MODEL and not s.error)]
    for step in steps[:_MOST_STEPS]:
        label, line = _step(step, trace, "reply" if story.trial.exchange else "answers file")
        yield label, line
        if step.documents and is_task and step.kind is StepKind.TOOL and not story.needs:
            line = plain(f"  {shortened(step.output or '', 200)}", "dim")
            line.no_wrap, line.overflow = True, "ellipsis"
            yield label, line
        elif step.documents:
            yield label, _hits(step.documents, story)
    if later := steps[_MOST_STEPS:]:
        yield "Steps", plain(f"and {counted(len(later), 'more step')}", "dim")


def _step(step: Step, trace: Trace, origin: str) -> tuple[str, Text]:
    found = "" if step.documents is None else counted(len(step.documents), "document")
    match step.kind:
        case StepKind.ROUTE if step.chosen is not None:
            label, text = "Route", f"chose {', '.join(step.chosen) or 'no source'}"
        case StepKind.REWRITE if step.rewrites is not None:
            queries = (f'"{shortened(query, 300)}"' for query in step.rewrites)
            label, text = "Rewrite", ", ".join(queries) or "no query"
        case StepKind.RETRIEVAL if trace.reported:
            label, text = "Documents", f"{found or 'none'} in the {origin}"
        case StepKind.RETRIEVAL:
            query = "" if step.query is None else f' for "{shortened(step.query, 300)}"'
            label, text = "Search", f"{step.source or step.name}{query}{found and ': ' + found}"
        case StepKind.TOOL:
            label = "Action" if step.read_only is False and not step._hands_off else "Tool"
            text = f"{step.name}({arguments_text(step.arguments or {})})"
            if not step.documents and step.output and not step.error:
                text += f" gave {shortened(step.output, 160)}"
        case StepKind.RERANK if found:
            label, text = "Rerank", f"kept {found}"
        case StepKind.MODEL:
            counts = (step.input_tokens, "tokens in"), (step.output_tokens, "tokens out")
            tokens = (f"{count:,} {unit}" for count, unit in counts if count is not None)
            label, text = "Model", ", ".join([step.model or step.name, *tokens])
        case _:
            label, text = step.kind.capitalize(), step.name
    line = plain(text)
    if step.ending is not Ending.OK:
        detail = f": {shortened(step.error.removeprefix('Error: '), 300)}" if step.error else ""
        line += plain(f" ({step.ending}{detail})", "red")
    return label, line


def arguments_text(arguments: Mapping[str, Any]) -> str:
    pairs = (
        f"{name}={shortened(json.dumps(value, ensure_ascii=False, default=str), 80)}"
        for name, value in arguments.items()
    )
    return shortened(", ".join(pairs), 400)


def _hits(documents: Sequence[Document], story: Story) -> RenderableType:
    """The first few, and every needed one however far down."""
    lines = []
    for rank, document in enumerate(documents, 1):
        needed = story.is_needed(document)
        if needed or rank <= _MOST_HITS:
            line = Text.assemble(
                f"{rank:>2}. ",
                ("needed " if needed else "", "bold green"),
                plain(f"{shortened(document.id, 50)}  " if document.id else ""),
                plain(shortened(document.text or "", 100), "dim"),
            )
            line.no_wrap, line.overflow = True, "ellipsis"
            lines.append(line)
    if hidden := len(documents) - len(lines):
        lines.append(plain(f"    and {hidden:,} more", "dim"))
    return Group(*lines)
