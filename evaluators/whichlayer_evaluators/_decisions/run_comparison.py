"""`compare`, for Python, the command and the page."""

from whichlayer_evaluators._decisions import comparison
from whichlayer_evaluators._decisions.comparison import Comparison, SwitchCosts
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._runs import (
    Remembered,
    Run,
    RunOrName,
    resolve_run,
    scores_of_run,
    store_for,
)

_comparisons = Remembered[Comparison](most=16)


def compare(
    base: RunOrName,
    run: RunOrName,
    *more: RunOrName,
    rank_by: str | None = None,
    point_worth: float | None = None,
    switch_cost: float | None = None,
) -> Comparison:
    """Compare runs case by case, and split the change by cause, as `whichlayer compare` does.

    Only the cases and checks that all the runs share are compared.

    Args:
        base: The run to compare with: a `Run`, or anything that `load_run` takes.
        run: The new run, given in the same way.
        *more: Further runs. Each is compared with `base`, and all are ranked.
        rank_by: The metric to rank by, in place of the pass rate.
        point_worth: What a point of pass rate is worth in a period, such as a month.
        switch_cost: What leaving `base` costs, once. With `point_worth`, it gives the break-even.

    Returns:
        The comparison. Every change in it is the new run's figure less the base's.

    Raises:
        InputError: A run cannot be found, or the runs have no case in common.

    Example:
        >>> change = compare("nightly", run)
        >>> change.pairs[0].verdict
        'worse'
        >>> change.to_pandas("causes")
    """
    stakes = None
    if point_worth is not None and switch_cost is not None:
        stakes = SwitchCosts(point_worth, switch_cost)
    elif point_worth is not None or switch_cost is not None:
        raise InputError("the break-even needs both --point-worth and --switch-cost.")
    given = base, run, *more
    with store_for(given) as store:
        scores = [scores_of_run(resolve_run(each, store), store) for each in given]
    return comparison.compare(*scores, stakes=stakes, rank_by=rank_by)


def kept_comparison(base: Run, new: Run) -> Comparison:
    """For a page, which is visited again and again: two finished runs are compared once."""
    return _comparisons.get([base, new], lambda: compare(base, new))
