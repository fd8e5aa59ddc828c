"""An agent that ends with no answer has crashed, though nothing in it broke."""

import re

from whichlayer_collector import Trace

# The runner's own words for None, and those of agent loops for their limit: MaxTurnsExceeded,
# GraphRecursionError, UsageLimitExceeded, "Max iterations of 20 reached", "ran out of steps".
_NO_ANSWER = re.compile(
    r"returned None|\bno (final )?answer|GraphRecursion|UsageLimitExceeded"
    r"|(max(imum)?|out.?of|too.?many)[ _]?(number of )?(step|turn|iteration)"
    r"|(step|turn|iteration)s?[ _]?(limit|budget)",
    re.IGNORECASE,
)


def gave_up(trace: Trace) -> bool:
    return bool(_NO_ANSWER.search(trace.error or ""))
