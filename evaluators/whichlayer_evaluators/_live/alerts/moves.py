"""Whether the fault behind a firing alert has moved to another layer. Pure, like the decision."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from whichlayer_evaluators._live.alerts.decision import measure

NO_LAYER = ""
"""Where no check failed, as in many a trace with a thumb down."""

# "Now" is the newest quarter of a window's traces, or as many more as hold this many that did harm.
_RECENT_SHARE = 0.25
_RECENT_CONVERSATIONS = 12
# Two layers that fail about as often must not take turns.
_STANDARD_ERRORS = 3
_TIMES_AS_BAD = 1.5
_TAIL = 0.005


class Harm(NamedTuple):
    place: int
    """Among the window's measured traces."""
    conversation: Hashable
    layer: str
    size: float
    """How far the trace is from the metric's best value."""


def moved_to(
    blamed: str,
    conversations: Sequence[Hashable],
    harms: Sequence[Harm],
    usual: Mapping[str, float],
    allowed: float,
) -> str | None:
    """The layer that is now clearly worse than the blamed one, if the rule is broken without that.

    `conversations` has that of each measured trace, oldest first. `usual` is each layer's harm for
    a trace before the alert, and `allowed` is the most in all that the rule takes.
    """
    first = _start_of_now(len(conversations), harms)
    recent, traces = [each for each in harms if each.place >= first], len(conversations) - first
    excess = {each.layer: -traces * usual.get(each.layer, 0) for each in recent}
    for each in recent:
        excess[each.layer] += each.size
    own = max(excess.pop(blamed, 0), 0)
    if not excess or excess[worst := max(excess, key=excess.__getitem__)] <= _TIMES_AS_BAD * own:
        return None
    # While an alert dies down, everyday failures are the newest ones, and are no new fault.
    others = {each.place: each.size for each in recent if each.layer != blamed}
    rest = measure((conversations[at], others.get(at, 0)) for at in range(first, first + traces))
    if rest is None or rest.interval(_TAIL).low <= allowed:
        return None
    lead: defaultdict[Hashable, float] = defaultdict(float)
    for each in recent:
        lead[each.conversation] += each.size * ((each.layer == worst) - (each.layer == blamed))
    is_clear = excess[worst] - own > _STANDARD_ERRORS * math.hypot(*lead.values())
    return worst if is_clear or all(each.layer != blamed for each in harms) else None


def _start_of_now(traces: int, harms: Sequence[Harm]) -> int:
    seen = set()
    for each in reversed(harms):
        seen.add(each.conversation)
        if len(seen) == _RECENT_CONVERSATIONS:
            return min(each.place, int(traces * (1 - _RECENT_SHARE)))
    return 0
