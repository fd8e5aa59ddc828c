"""What a monitor scored, by check and by layer."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from rich.console import RenderableType

from whichlayer_app._reports.formats.terminal import Page, plain, table
from whichlayer_evaluators import Layer, Status
from whichlayer_evaluators._model import counted, shortened

if TYPE_CHECKING:
    from whichlayer_evaluators._live.monitor import Tally

_PATTERNS_A_LAYER = 3


def render_tally(tally: "Tally", checks: Mapping[str, Layer], waiting: int) -> Page:
    parts: list[RenderableType] = [plain(_headline(tally), "bold")]
    if tally.scored:
        made = table("Check", "Layer", ">Passed", ">Failed", ">Skipped", ">Errors")
        for name, layer in checks.items():
            counts = (f"{tally.checks[name][status]:,}" for status in Status)
            made.add_row(plain(name), layer, *counts)
        parts.append(made)
    if tally.layers:
        made = table("Layer", ">Failed", "Trace", "For example")
        made.columns[0].no_wrap = made.columns[2].no_wrap = True
        for name, count in tally.layers.most_common():
            example = tally.examples[name]
            made.add_row(name, f"{count:,}", example.trace_id, plain(shortened(example.reason)))
        parts.append(made)
        made = table("Layer", ">Traces", "Pattern")
        for name, _ in tally.layers.most_common():
            for pattern, count in tally.patterns[name].most_common(_PATTERNS_A_LAYER):
                made.add_row(name, f"{count:,}", plain(pattern))
        parts += [made] if made.row_count else []
    if notes := "\n".join(_notes(tally, waiting)):
        parts.append(plain(notes))
    return Page(*parts)


def _headline(tally: "Tally") -> str:
    if not tally.scored:
        return "No new live trace to score."
    crashes = f" ({tally.crashed:,} crashed)" if tally.crashed else ""
    return (
        f"Scored {counted(tally.scored, 'trace')}: {tally.failed:,} failed{crashes}, "
        f"{tally.unmeasured:,} could not be measured, {tally.escalated:,} escalated."
    )


def _notes(tally: "Tally", waiting: int) -> Iterator[str]:
    if example := tally.last_unmeasured:
        yield f"Not measured, for example {example.trace_id}: {shortened(example.reason, 200)}"
    if tally.judged:
        yield f"The judges saw {counted(tally.judged, 'trace')}."
    if queued := tally.queued:
        yield f"For review: {queued['sampled']:,} sampled, {queued['flagged']:,} flagged."
    if tally.left_out:
        yield f"Left out: {', '.join(f'{n:,} {why}' for why, n in tally.left_out.most_common())}."
    if waiting:
        yield f"Not scored yet: {counted(waiting, 'trace')}. One that lacks spans waits for them."
