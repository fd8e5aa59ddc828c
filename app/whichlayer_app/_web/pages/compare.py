"""Two runs, side by side."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from whichlayer_app._reports.html import moment, page_of
from whichlayer_app._reports.html.comparison_view import comparison_values
from whichlayer_app._web.pages.request import store_of
from whichlayer_app._web.pages.responses import page
from whichlayer_evaluators import InputError
from whichlayer_evaluators._decisions import kept_comparison
from whichlayer_evaluators._decisions.comparison import (
    ComparedRun,
    runs_to_compare,
    setup_differences,
    side_by_side,
)
from whichlayer_evaluators._runs import KeptVerdict, Run, all_runs, find_run, is_marked, verdicts_of

router = APIRouter()

_CASES_A_PAGE = 20
_NAME_START, _NAME_END = 12, 24


@router.get("/compare")
def compare(
    request: Request,
    base: str = "",
    new: str = "",
    show: Literal["regressed", "improved"] | None = None,
    asked: Annotated[str, Query(alias="page")] = "",
) -> Response:
    store = store_of(request)
    runs = all_runs(store)
    given = [find_run(store, name) if name else None for name in (base, new)]
    verdicts = verdicts_of(runs)
    earlier, later = runs_to_compare(runs, verdicts, *given)
    labels = {run.id: _label(run, verdicts.get(run.id)) for run in runs}
    values: dict[str, object] = {"section": "Compare", "labels": labels}
    values |= {"base": earlier, "new": later}
    if earlier is None or later is None:
        return page(request, "compare.html", 200, **values)
    try:
        comparison = kept_comparison(earlier, later)
    except InputError as error:
        return page(request, "compare.html", 200, **values, refusal=str(error))
    (pair,) = comparison.pairs
    show = show or ("regressed" if pair.regressed else "improved")
    moved = pair.regressed if show == "regressed" else pair.improved
    paging, shown = page_of(moved, asked, _CASES_A_PAGE)
    sides: tuple[Run | ComparedRun, Run | ComparedRun] = earlier, later
    if shown and comparison.differences:
        sides = ComparedRun(earlier, later), ComparedRun(later, earlier)
    return page(
        request,
        "compare.html",
        200,
        **values,
        refusal=None,
        **comparison_values(comparison, earlier, later),
        setup=setup_differences(earlier, later),
        show=show,
        cases=[(case, *side_by_side(*sides, case)) for case in shown],
        paging=paging,
    )


def _label(run: Run, verdict: KeptVerdict | None) -> str:
    """Long names mostly differ at their end. The id tells apart any that still look alike."""
    name = run.name
    if len(name) > _NAME_START + _NAME_END + 1:
        name = f"{name[:_NAME_START]}…{name[-_NAME_END:]}"
    marks = {
        "baseline": is_marked(run),
        "failed its gate": verdict is not None and verdict.state == "failed",
        run.state: not run.finished,
    }
    said = (mark for mark, applies in marks.items() if applies)
    return " · ".join([name, run.id[:6], *said, moment(run.created_at)])
