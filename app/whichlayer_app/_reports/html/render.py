"""Templates, and what every page may use in them."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Protocol
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined, Template, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from whichlayer_app._reports.html.labels import (
    actions_of,
    expectations,
    label_cells,
    spelled_arguments,
)
from whichlayer_app._reports.html.outline import HtmlRenderer
from whichlayer_app._reports.html.timeline import timeline_of
from whichlayer_app._reports.html.turns import shown_turns
from whichlayer_app._reports.outline.blocks import (
    OneTrial,
    Outline,
    Trials,
    words_of,
)
from whichlayer_app._reports.outline.cells import bucket_tone
from whichlayer_app._reports.outline.comparison import (
    change_section,
    difference_blocks,
    figure_blocks,
)
from whichlayer_app._reports.outline.gate import ANSWERS
from whichlayer_app._reports.wording.numbers import duration, money, percent, points, score, span
from whichlayer_app._reports.wording.run import rate_figure, rate_interval
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs import verdict_of


class _HasId(Protocol):
    @property
    def id(self) -> int | str: ...


def url(path: str, /, **query: object) -> str:
    """Leaves out what is None or empty. A list repeats its name."""
    given = {name: value for name, value in query.items() if value is not None and value != ""}
    encoded = urlencode(given, doseq=True, errors="replace")
    return f"{path}?{encoded}" if encoded else path


def run_url(run: _HasId | int | str, /, **filters: object) -> str:
    """Takes a run, its record or its id."""
    return url(f"/runs/{quote(str(getattr(run, 'id', run)), safe='')}", **filters)


def trial_url(run: _HasId | int | str, case: str, trial: int | None = None) -> str:
    return url(f"{run_url(run)}/trial", case=case, trial=trial)


def trace_url(id: str) -> str:
    return f"/traces/{quote(id, safe='')}"


def moment(when: datetime | int) -> str:
    """A time, or nanoseconds since 1970, in the server's zone."""
    if isinstance(when, int):
        when = datetime.fromtimestamp(when / 1e9, UTC)
    return f"{when.astimezone():%Y-%m-%d %H:%M %Z}"


def thousands(number: float) -> str:
    return f"{number:,}"


@pass_context
def render(page: Context, outline: Outline, buttons: str = "") -> Markup:
    """Links come from the page's `cases_url` and `story_url`, or its runs `base` and `new`."""

    def address(link: Trials | OneTrial) -> str | None:
        if isinstance(link, Trials) and link.run:
            return f"{run_url(page[link.run], **link.filters)}#cases"
        found: str | None = (
            page["cases_url"](**link.filters)
            if isinstance(link, Trials)
            else page["story_url"](link.case, link.trial)
        )
        return found

    macros = vars(page.environment.get_template("parts.html").module)
    return HtmlRenderer(address, macros, buttons).render(outline)


templates = Environment(
    loader=PackageLoader("whichlayer_app._reports.html"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
_FILTERS: tuple[Callable[..., object], ...] = (
    *(counted, duration, moment, money, percent, points, score, thousands),
    *(rate_figure, rate_interval, words_of),
)
_FUNCTIONS: tuple[Callable[..., object], ...] = (
    *(counted, percent, points, score, shortened, span, url, run_url, trace_url, trial_url),
    *(actions_of, expectations, label_cells, spelled_arguments, shown_turns, timeline_of),
    *(bucket_tone, render, verdict_of),
    *(change_section, difference_blocks, figure_blocks),
)
templates.filters.update({each.__name__: each for each in _FILTERS})
templates.globals.update({each.__name__: each for each in _FUNCTIONS})
templates.globals.update(verdict_answers=ANSWERS, section=None, logged_in=False)


def rendered(template: Template, /, **values: Any) -> str:
    # Half of a surrogate pair can come in JSON, and has no UTF-8.
    return template.render(values).encode(errors="replace").decode()
