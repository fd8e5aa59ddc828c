"""A tool's span that has no text, completed from the messages of the models beside it.

With content sent as logs, only a model's span has any.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import NOTHING, Call, Reading, joined_calls
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind


def with_results_from_messages(tree: Tree, readings: Mapping[str, Reading]) -> dict[str, Reading]:
    completed = dict(readings)
    if not any(reading.calls for reading in readings.values()):
        return completed
    for spans in _by_agent(tree, readings):
        own = {span.span_id: readings[span.span_id] for span in spans}
        tools = {id: reading for id, reading in own.items() if reading.step.kind is StepKind.TOOL}
        ours = {span.span_id for span in spans if names.KIND in span.attributes}
        if any(_lacks_text(tool) for id, tool in tools.items() if id not in ours):
            calls = joined_calls(reading.calls for reading in own.values())
            for id, call in _matched(tools, calls).items():
                if id not in ours:
                    completed[id] = _completed(tools[id], call)
    return completed


def _by_agent(tree: Tree, readings: Mapping[str, Reading]) -> list[list[Span]]:
    """The spans that were read, by the nearest agent at or above them, in the order of start."""
    agents: dict[str | None, str | None] = {}
    for span in tree.family(tree.roots):
        is_agent = readings.get(span.span_id, NOTHING).is_agent
        above = agents.get(tree.parents.get(span.span_id))
        agents[span.span_id] = span.span_id if is_agent else above
    groups: dict[str | None, list[Span]] = defaultdict(list)
    for span in tree.spans:
        if span.span_id in readings:
            groups[agents[span.span_id]].append(span)
    return list(groups.values())


def _lacks_text(tool: Reading) -> bool:
    return tool.step.arguments is None or tool.step.output is None


def _matched(tools: Mapping[str, Reading], calls: Sequence[Call]) -> dict[str, Call]:
    """By id or arguments. Else by order, if a tool has just as many spans as calls."""
    left: dict[str | None, list[Call]] = defaultdict(list)
    for call in calls:
        left[call.name].append(call)
    spans = Counter(tool.step.name for tool in tools.values())
    in_order = {name for name, times in spans.items() if len(left[name]) == times}
    matched = {}
    for id, tool in tools.items():
        step, named = tool.step, left[tool.step.name]
        same = [call for call in named if call.id and call.id == tool.call_id]
        if step.arguments is not None:
            same += (call for call in named if call.arguments == step.arguments)
        elif step.name in in_order:
            same += named
        if same:
            named.remove(same[0])
            matched[id] = same[0]
    return matched


def _completed(tool: Reading, call: Call) -> Reading:
    step = tool.step
    arguments = call.arguments if step.arguments is None else step.arguments
    output = call.result if step.output is None else step.output
    return replace(tool, step=replace(step, arguments=arguments, output=output))
