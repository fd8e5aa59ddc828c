"""The reading of each span of a trace, with one reading for each call."""

from dataclasses import replace

from whichlayer_collector._dialects.assembly.inner_spans import (
    without_inner_models,
    without_inner_tools,
)
from whichlayer_collector._dialects.assembly.told_results import with_results_from_messages
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.assembly.twins import without_twins
from whichlayer_collector._dialects.libraries import read_span
from whichlayer_collector._dialects.reading import Reading
from whichlayer_collector._dialects.steps import (
    Hints,
    with_cost,
    with_ending,
    with_hints,
    with_own_result,
)


def readings_of(tree: Tree, hints: Hints, *, priced: bool) -> dict[str, Reading]:
    """By span id. A span that neither a dialect nor the hints know has none."""
    known = {span.span_id: reading for span in tree.spans if (reading := read_span(span))}
    known = with_results_from_messages(tree, known)
    for span in tree.spans:
        if reading := known.get(span.span_id):
            step = with_ending(with_own_result(reading.step), span)
            if step is not reading.step:
                known[span.span_id] = replace(reading, step=step)
    known = without_inner_tools(tree, without_inner_models(tree, known))
    readings = {}
    for span in tree.spans:
        if hinted := with_hints(span, known.get(span.span_id), hints):
            readings[span.span_id] = with_cost(span, hinted, hints) if priced else hinted
    return without_twins(tree, readings)
