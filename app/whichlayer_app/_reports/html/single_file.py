"""A run as one HTML file, which needs no server and loads nothing."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files

from markupsafe import Markup

from whichlayer_app._reports.html.paging import Paging
from whichlayer_app._reports.html.render import rendered, templates, url
from whichlayer_app._reports.html.run_view import run_values
from whichlayer_app._reports.html.trial_view import STORY_VALUES, TrialView, view_of
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import Run, find_trials, marks_of, story_of, text_of

MOST_STORIES = 200
_IN_ORDER_OF_INTEREST: tuple[dict[str, str], ...] = (
    {"outcome": "failed"},
    {"outcome": "ungraded"},
    {"bucket": "lucky"},
    {},
)


def report_file(run: Run) -> str:
    style = "".join(map(_static, ("style.css", "timeline.css", "conversation.css", "runs.css")))
    script = _static("report.js")
    anchors = _anchors(run)
    first_of_case = {case: anchor for (case, _), anchor in reversed(anchors.items())}
    marks: dict[str, int] = {}

    def story_url(case: str, trial: int | None) -> str | None:
        anchor = first_of_case.get(case) if trial is None else anchors.get((case, trial))
        return anchor and f"#{anchor}"

    def search_attributes(trial: Trial) -> dict[str, str]:
        numbers = (str(marks.setdefault(mark, len(marks))) for mark in marks_of(trial))
        return {"data-marks": " ".join(numbers), "data-text": text_of(trial)}

    return rendered(
        templates.get_template("run_file.html"),
        **STORY_VALUES | run_values(run, {}),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)};"
        " base-uri 'none'; form-action 'none'",
        style=Markup(style),
        script=Markup(script),
        trials=run.trials(),
        paging=Paging(run.summary.trials),
        stories={anchor: _trial_view(run, *which) for which, anchor in anchors.items()},
        marks=marks,
        search_attributes=search_attributes,
        overview_url="#cases",
        cases_url=lambda **filters: url("#cases", **filters),
        story_url=story_url,
    )


def _anchors(run: Run) -> dict[tuple[str, int], str]:
    """The trials whose story is shown. Anchors are numbered, since a case's id may be any text."""
    anchors: dict[tuple[str, int], str] = {}
    for which in _by_interest(run):
        anchors.setdefault(which, f"trial-{len(anchors) + 1}")
        if len(anchors) == MOST_STORIES:
            break
    return anchors


def _by_interest(run: Run) -> Iterator[tuple[str, int]]:
    for first in run.summary.causes[:1]:
        for example in first.example, *(pattern.example for pattern in first.patterns):
            yield example.case, example.trial
    for filters in _IN_ORDER_OF_INTEREST:
        _, trials = find_trials(run, filters, 0, MOST_STORIES)
        yield from ((trial.case, trial.trial) for trial in trials)


def _trial_view(run: Run, case: str, trial: int) -> TrialView:
    story = story_of(run, case, trial)
    # Given an id, a long timeline would link to a server's page.
    return view_of(replace(story, trace=story.trace and replace(story.trace, id="")))


def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
