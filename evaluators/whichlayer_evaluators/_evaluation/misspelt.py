"""Names in constraints and labels that forbid nothing, because of a slip in their spelling."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._runs import Details
from whichlayer_evaluators._scoring.checks import tool_key

_LONG_NAME = 10
"""From this many letters, a slip may be of two."""
_LONGEST_COMPARED = 200


def consulted_names(trace: Trace) -> tuple[str, ...]:
    names = {*(step.name for step in trace.lookups), *trace.sources}
    return tuple(sorted(names | {hit.source for hit in trace.documents if hit.source}))


def misspelt_names(
    details: Details, cases: Iterable[Case], consulted: Iterable[str]
) -> dict[str, str]:
    """Each name that nothing has, with the known one that it all but spells.

    A name that is like no other may be that of a tool which the agent rightly never called.
    """
    traces = details.settings.traces
    declared = (*traces.retrievers, *traces.read_only, *traces.writes, *traces.hand_offs)
    names = {*consulted, *details.declared_tools, *declared, *traces.sources.values()}
    known = {tool_key(name): name for name in sorted(names) if "*" not in name}
    # Names that differ at the start, as get_limit and set_limit do, are seldom slips.
    by_initial = defaultdict(list)
    for key in known:
        by_initial[key[:1]].append(key)
    found = {}
    for name in dict.fromkeys(_limited(details, cases)):
        if "*" not in name and (key := tool_key(name)) not in known:
            slips = (known[other] for other in by_initial[key[:1]] if _is_slip(key, other))
            if near := next(slips, None):
                found[name] = near
    return found


def _limited(details: Details, cases: Iterable[Case]) -> Iterator[str]:
    """The names that fail nothing if they are wrong. One that is required fails every trial."""
    for rule in details.settings.constraints:
        yield from (*rule.never_call, *rule.at_most, *rule.order, *rule.not_alone)
    for case in cases:
        yield from (*(call.name for call in case.forbidden_tools), *case.forbidden_sources)


def _is_slip(one: str, other: str) -> bool:
    """A letter or two apart. Numbers tell names apart on purpose, as in search_v1 and search_v2."""
    longer = max(len(one), len(other))
    most = 2 if longer >= _LONG_NAME else 1
    if abs(len(one) - len(other)) > most or longer > _LONGEST_COMPARED:
        return False
    if [*filter(str.isdigit, one)] != [*filter(str.isdigit, other)]:
        return False
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    return longer - sum(block.size for block in blocks) <= most
