"""The report for a pull request or a wiki."""

import re
from collections.abc import Iterable, Iterator, Sequence

from whichlayer_app._reports import _sentences as say
from whichlayer_app._reports._figures import percent, points, score
from whichlayer_app._reports._page import harmless
from whichlayer_evaluators._runs import Run, Summary
from whichlayer_evaluators._wording import shortened

# Hosts turn these into links, mentions and emoji even when they are escaped.
_LIVE = r"(?:\w+://|www\.|[\w.+-]*@\w|#\d|:\w+:)[^\s`|\\]*(?<![.,;)'\"])"
_MARKUP = r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])"
_SPECIAL = re.compile(f"(?P<live>{_LIVE})|{_MARKUP}")


def markdown_report(run: Run) -> Iterator[str]:
    yield "\n\n".join(_blocks(run)) + "\n"


def _blocks(run: Run) -> Iterator[str]:
    summary = run.summary
    rate = summary.rates["pass_rate"]
    yield f"# Run {_text(run.name)}"
    if warning := say.unfinished(run):
        yield f"> **{warning}**"
    yield f"**Target:** {_text(say.origin(run))}"
    yield f"**Pass rate {percent(rate.mean)}** ({say.pass_counts(rate)})"
    if others := say.other_rates(summary):
        yield f"{_text(others.capitalize())}."
    yield "## Fix first"
    yield from _fix_first(run)
    if not summary.trials:
        return
    yield "## Buckets"
    yield _table(
        ["Bucket", ">Trials", ">Share"],
        (
            [name, summary.buckets[name].trials, percent(summary.buckets[name].share)]
            for name in say.best_first(summary)
        ),
    )
    yield from _layers(summary)
    yield from _scenarios(summary)
    yield "## Notes"
    yield "\n".join(f"- **{label}:** {_text(note)}" for label, note in say.notes(run))


def _fix_first(run: Run) -> Iterator[str]:
    causes = run.summary.causes
    if not causes:
        yield say.no_cause(run.summary)
        return
    yield _table(
        ["Cause", ">Trials", ">Share of cost", "Example", "Why"],
        (
            [
                total.cause,
                total.trials,
                percent(total.share_of_cost),
                f"{total.example.case}: {shortened(total.example.question, 160)}",
                shortened(total.example.reason, 300),
            ]
            for total in causes
        ),
    )
    lines = harmless(say.explain_command(run, causes[0].example)).splitlines()
    yield "\n".join(f"    {line}" for line in lines)


def _layers(summary: Summary) -> Iterator[str]:
    rows = [
        [
            check.layer,
            name,
            score(check.mean),
            check.passed,
            check.failed,
            check.skipped,
            check.errors,
        ]
        for name, check in summary.checks.items()
        if say.was_measured(check, summary)
    ]
    if rows:
        yield "## Layers"
        yield _table(["Layer", "Check", ">Mean", ">Passed", ">Failed", ">Skipped", ">Errors"], rows)


def _scenarios(summary: Summary) -> Iterator[str]:
    rows = [
        [
            scenario.name or "(none)",
            percent(scenario.pass_rate.mean),
            scenario.pass_rate.graded,
            scenario.pass_rate.ungraded,
            points(scenario.outcome_cost),
            scenario.cause or "",
        ]
        for scenario in summary.scenarios
    ]
    if rows:
        yield "## Scenarios"
        headers = ["Scenario", ">Pass rate", ">Graded", ">Ungraded", ">Outcome cost", "Cause"]
        yield _table(headers, rows)


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A header that starts with > heads a column of figures."""
    lines = [
        [header.removeprefix(">") for header in headers],
        ["--:" if header.startswith(">") else "---" for header in headers],
        *([_text(str(cell)) for cell in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _text(text: str) -> str:
    """The text on one line, with nothing left in it that Markdown or HTML would act on."""
    line = harmless(" ".join(text.split()))
    return _SPECIAL.sub(lambda found: f"`{found[0]}`" if found["live"] else f"\\{found[0]}", line)
