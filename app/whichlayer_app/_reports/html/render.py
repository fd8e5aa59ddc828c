"""Templates, and what every page may use in them."""

from datetime import UTC, datetime
from typing import Any, Protocol
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from whichlayer_app._reports.html.labels import (
    actions_of,
    expectations,
    label_cells,
    spelled_arguments,
)
from whichlayer_app._reports.html.timeline import timeline_of
from whichlayer_app._reports.html.turns import shown_turns
from whichlayer_app._reports.number_formats import duration, money, percent, points, score, span
from whichlayer_app._reports.sentences import rate_figure, rate_interval
from whichlayer_evaluators._model import counted, shortened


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


templates = Environment(
    loader=PackageLoader("whichlayer_app._reports.html"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
for _filter in (
    counted,
    duration,
    moment,
    money,
    percent,
    points,
    rate_figure,
    rate_interval,
    score,
    thousands,
):
    templates.filters[_filter.__name__] = _filter
for _function in counted, percent, points, run_url, score, span, timeline_of, trace_url, trial_url:
    templates.globals[_function.__name__] = _function
for _wording in actions_of, expectations, label_cells, spelled_arguments:
    templates.globals[_wording.__name__] = _wording
templates.globals["shown_turns"] = shown_turns
templates.globals.update(url=url, shortened=shortened, section=None, logged_in=False)


def rendered(template: Template, /, **values: Any) -> str:
    # Half of a surrogate pair can come in JSON, and has no UTF-8.
    return template.render(values).encode(errors="replace").decode()
