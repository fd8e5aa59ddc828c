"""Agreement between two raters, from their confusion table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy

_Array: TypeAlias = "numpy.ndarray[Any, Any]"
_DRAWS = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    """Two raters, over the items that both graded."""

    first: str
    second: str
    items: int
    observed: float
    """The share of items with the same grade."""
    kappa: float | None
    kappa_low: float | None
    kappa_high: float | None
    linear_kappa: float | None
    quadratic_kappa: float | None
    pearson_r: float | None
    confusion: tuple[tuple[int, ...], ...]
    """Rows are the first rater's grades and columns the second's, the worst first."""


def agreement(
    first: str, second: str, pairs: Iterable[tuple[int, int]], grades: int, *, ordered: bool = True
) -> Agreement:
    """Over one or more pairs of grades. Grades with no order have no weighted kappa and no r."""
    table = _confusion(pairs, grades)
    plain = _kappa(table, 0)
    low, high = (None, None) if plain is None else _interval(table, plain)
    return Agreement(
        first=first,
        second=second,
        items=int(table.sum()),
        observed=float(table.trace() / table.sum()),
        kappa=plain,
        kappa_low=low,
        kappa_high=high,
        linear_kappa=_kappa(table, 1) if ordered else None,
        quadratic_kappa=_kappa(table, 2) if ordered else None,
        pearson_r=_pearson(table) if ordered else None,
        confusion=tuple(map(tuple, table.tolist())),
    )


def kappa(pairs: Iterable[tuple[int, int]], grades: int) -> float | None:
    return _kappa(_confusion(pairs, grades), 0)


def _confusion(pairs: Iterable[tuple[int, int]], grades: int) -> _Array:
    import numpy

    table = numpy.zeros((grades, grades), dtype=numpy.int64)
    for pair in pairs:
        table[pair] += 1
    return table


def _disagreement(tables: _Array, power: int) -> tuple[_Array, _Array]:
    """The observed and the chance disagreement of each table, on one scale."""
    import numpy

    places = numpy.arange(tables.shape[-1])
    distance = abs(places[:, None] - places)
    weights = distance**power * (distance > 0)
    chance = tables.sum(-1)[..., :, None] * tables.sum(-2)[..., None, :]
    observed = (weights * tables).sum((-1, -2)) * tables.sum((-1, -2))
    return observed, (weights * chance).sum((-1, -2))


def _kappa(table: _Array, power: int) -> float | None:
    observed, chance = map(int, _disagreement(table, power))
    # One division of whole numbers, so that a kappa of exactly 0.7 is not under 0.7.
    return (chance - observed) / chance if chance else None


def _interval(table: _Array, plain: float) -> tuple[float, float]:
    """A 95% Bayesian bootstrap. Its prior of two items keeps a few agreements from proving much."""
    import numpy

    drawn = numpy.random.default_rng(0).dirichlet(table.ravel() + 2 / table.size, _DRAWS)
    observed, chance = _disagreement(drawn.reshape(-1, *table.shape), 0)
    low, high = numpy.quantile(1 - observed / chance, [0.025, 0.975])
    return min(float(low), plain), max(float(high), plain)


def _pearson(table: _Array) -> float | None:
    import numpy

    places, count = numpy.arange(len(table)), int(table.sum())
    rows, columns = table.sum(1), table.sum(0)
    x, y = int(rows @ places), int(columns @ places)
    spread = (count * int(rows @ places**2) - x * x) * (count * int(columns @ places**2) - y * y)
    if not spread:
        return None
    return max(-1.0, min(1.0, float((count * int(places @ table @ places) - x * y) / spread**0.5)))
