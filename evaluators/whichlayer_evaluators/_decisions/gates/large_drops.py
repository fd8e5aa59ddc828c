"""Drops that are too large to pass, in a run that is too small to show whether they are chance."""

from collections.abc import Sequence

from whichlayer_evaluators._model import exceeds

# Each row is a drop, and the number of trials that it must amount to. The pass rate's rows are the
# strictest that stop an unchanged agent at most 5% of the time: see benchmarks/gate.py. A run has
# many checks, each a further chance of a false alarm, so theirs ask for more.
_OF_THE_PASS_RATE = ((0.3, 3), (0.25, 4), (0.2, 5))
_OF_A_CHECK = ((0.5, 4), (0.3, 6), (0.2, 8))


def is_large(drop: float, trials: int, *, of_a_check: bool) -> bool:
    """`trials` is the number that the smaller of the two runs scored."""
    rows: Sequence[tuple[float, int]] = _OF_A_CHECK if of_a_check else _OF_THE_PASS_RATE
    return any(not exceeds(size, drop) and not exceeds(lost, drop * trials) for size, lost in rows)
