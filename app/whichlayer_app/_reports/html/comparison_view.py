"""What the page of a comparison is given."""

from typing import Any

from whichlayer_app._reports.html.outline import HtmlRenderer
from whichlayer_app._reports.html.render import run_url, templates
from whichlayer_app._reports.outline.blocks import OneTrial, Trials
from whichlayer_app._reports.outline.comparison import (
    change_section,
    difference_blocks,
    figure_blocks,
)
from whichlayer_app._reports.outline.gate import verdict_blocks
from whichlayer_evaluators._decisions.comparison import Comparison
from whichlayer_evaluators._runs import Run


def comparison_values(comparison: Comparison, base: Run, new: Run) -> dict[str, Any]:
    (pair,) = comparison.pairs
    # Otherwise the comparison has the trials and grades that the runs themselves have.
    is_regraded = bool(comparison.differences)

    def address(link: Trials | OneTrial) -> str | None:
        if not isinstance(link, Trials):
            return None
        run, other = (base, new) if link.run == "base" else (new, base)
        compared = other.id if link.as_compared and is_regraded else None
        return f"{run_url(run, **link.filters, compared=compared)}#cases"

    render = HtmlRenderer(address, vars(templates.get_template("parts.html").module)).render
    return {
        "comparison": comparison,
        "verdict": render([*verdict_blocks(new, side="new")]),
        "differences": render([*difference_blocks(comparison)]),
        "change": render([change_section(pair), *figure_blocks(pair)]),
    }
