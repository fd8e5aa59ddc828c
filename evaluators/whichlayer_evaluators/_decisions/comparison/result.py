"""A whole comparison, as Python users see it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from whichlayer_evaluators._decisions.comparison.records import Difference, Pair, RunGap, Standing
from whichlayer_evaluators._decisions.comparison.tables import data_frame, pair_html, ranking_html
from whichlayer_evaluators._model import html_block, html_text

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Comparison:
    """Runs side by side, as `compare` returns them. Its fields are those of the command's JSON.

    Attributes:
        differences: What, other than the agent, is not the same in all the runs. Each has a
            `topic` and a `detail`.
        pairs: Each later run against the first, with its `verdict` ("better", "worse", "noise"
            or "cannot tell"), `metrics`, `causes`, `scenarios`, and `regressed` and `improved`
            cases.
        ranked_by: The metric of the ranking.
        ranking: The runs, the best first, and of equals the lowest outcome cost.
        gaps: The lead of each run over each that ranks below it.

    Example:
        >>> (pair,) = compare("demo-before", "demo-after").pairs
        >>> pair.verdict, pair.causes[0].cause
        ('worse', <Layer.REWRITE: 'rewrite'>)
    """

    differences: tuple[Difference, ...]
    pairs: tuple[Pair, ...]
    ranked_by: str
    ranking: tuple[Standing, ...]
    gaps: tuple[RunGap, ...]

    def to_pandas(
        self, table: Literal["metrics", "causes", "cases", "scenarios", "ranking"] = "metrics"
    ) -> "pandas.DataFrame":
        """Give one part of the comparison as a data frame.

        Args:
            table: "metrics" has each metric's change, with its 95% interval, p-value and verdict.
                "causes" splits the change by cause. "cases" has those that regressed or improved,
                "scenarios" the pass rate of each, and "ranking" the runs in order.

        Returns:
            A row for each of those. The column `run` names the run that was compared with the base.

        Example:
            >>> compare(base, run).to_pandas().query("verdict == 'worse'")
        """
        return data_frame(table, self.pairs, self.ranking)

    def __repr__(self) -> str:
        return f"<Comparison: {'; '.join(map(_headline, self.pairs))}>"

    def _repr_html_(self) -> str:
        parts = [html_text(f"Not like for like: {each.detail}") for each in self.differences]
        if len(self.pairs) > 1:
            parts.append(ranking_html(self.ranked_by, self.ranking))
        for pair in self.pairs:
            parts += html_text(_headline(pair), bold=True), pair_html(pair)
        return html_block(*parts)


def _headline(pair: Pair) -> str:
    said = f"{pair.new!r} against {pair.base!r}: {pair.verdict}"
    rate = pair.metrics.get("pass_rate")
    if rate is None or rate.is_wide:
        return said
    return f"{said}, pass rate {100 * rate.change:+.1f} points"
