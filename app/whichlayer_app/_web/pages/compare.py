"""Two runs, side by side."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from whichlayer_app._reports.html import page_of
from whichlayer_app._web.pages.request import store_of
from whichlayer_app._web.pages.responses import page
from whichlayer_evaluators import InputError
from whichlayer_evaluators._decisions import kept_comparison
from whichlayer_evaluators._decisions.comparison import (
    runs_to_compare,
    setup_differences,
    side_by_side,
)
from whichlayer_evaluators._runs import all_runs, find_run

router = APIRouter()

_CASES_A_PAGE = 20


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
    earlier, later = runs_to_compare(runs, *given)
    values: dict[str, object] = {"section": "Compare", "runs": runs}
    if earlier is None or later is None:
        return page(request, "compare.html", 200, **values, base=None)
    values |= {"base": earlier, "new": later}
    try:
        comparison = kept_comparison(earlier, later)
    except InputError as error:
        return page(request, "compare.html", 200, **values, refusal=str(error))
    (pair,) = comparison.pairs
    show = show or ("regressed" if pair.regressed else "improved")
    moved = pair.regressed if show == "regressed" else pair.improved
    paging, shown = page_of(moved, asked, _CASES_A_PAGE)
    return page(
        request,
        "compare.html",
        200,
        **values,
        refusal=None,
        comparison=comparison,
        setup=setup_differences(earlier, later),
        show=show,
        cases=[(case, *side_by_side(earlier, later, case)) for case in shown],
        paging=paging,
    )
