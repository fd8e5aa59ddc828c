"""A calibration, as text and as JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from rich.console import Group, RenderableType

from whichlayer_app._reports.formats.terminal import Page, command, plain, table
from whichlayer_evaluators._curation.calibration import (
    Calibration,
    CheckCalibration,
    Disagreement,
    Refit,
)
from whichlayer_evaluators._model import counted, listed, shortened
from whichlayer_evaluators._statistics import Agreement


def calibration_json(calibration: Calibration) -> str:
    report = {"format": 1, **asdict(calibration)}
    return json.dumps(report, ensure_ascii=False, indent=2, allow_nan=False) + "\n"


def render_calibration(calibration: Calibration, most: int | None) -> Page:
    """Lists up to `most` disagreements for each check."""
    title = f"Calibration of {calibration.name}" if calibration.name else "Agreement between people"
    return Page(
        plain(title, "bold"),
        _warnings(calibration.warnings),
        *(block for check in calibration.checks for block in _blocks(check, most)),
    )


def _warnings(warnings: Sequence[str]) -> Group | None:
    return Group(*(plain(f"warning: {each}", "yellow") for each in warnings)) if warnings else None


def _blocks(check: CheckCalibration, most: int | None) -> Iterator[RenderableType | None]:
    labelled = f"{counted(check.items, 'item')}, labelled by {listed(check.raters)}"
    yield plain(f"{check.check}: {labelled}", "bold")
    judged = [each for judge in check.judges for each in (judge.agreement, *judge.by_person)]
    if judged or check.people:
        yield _figures([*judged, *check.people])
    yield _warnings(check.warnings)
    for judge in check.judges:
        version = f" ({judge.prompt_version})" if judge.prompt_version else ""
        bias = (
            f"{judge.judge}{version} was kinder than people on {counted(judge.too_kind, 'item')}, "
            f"and harsher on {judge.too_harsh:,}."
        )
        yield Group(plain(bias), _confusion(judge.agreement, check.grades))
    yield from (_confusion(pair, check.grades) for pair in check.people)
    if check.refit:
        yield _refit(check.refit)
    if check.disagreements:
        yield plain(f"{counted(len(check.disagreements), 'disagreement')} to read", "bold")
        yield from map(_disagreement, check.disagreements[:most])
        if most and len(check.disagreements) > most:
            yield plain(f"And {len(check.disagreements) - most:,} more, which --all lists.")


def _figure(value: float | None, places: int = 4) -> str:
    return "n/a" if value is None else f"{value:z.{places}f}"


def _figures(agreements: Sequence[Agreement]) -> RenderableType:
    made = table("", ">items", ">same", ">kappa", ">95% interval", ">linear", ">quadratic", ">r")
    for each in agreements:
        interval = f"{_figure(each.kappa_low, 2)} to {_figure(each.kappa_high, 2)}"
        made.add_row(
            plain(f"{each.first} / {each.second}"),
            f"{each.items:,}",
            f"{each.observed:.0%}",
            _figure(each.kappa),
            "n/a" if each.kappa is None else interval,
            *map(_figure, (each.linear_kappa, each.quadratic_kappa, each.pearson_r)),
        )
    return made


def _confusion(found: Agreement, grades: Sequence[str]) -> RenderableType:
    made = table()
    made.add_column(plain(f"{found.first} (rows) / {found.second}"))
    for grade in grades:
        made.add_column(plain(grade), justify="right")
    for grade, counts in zip(grades, found.confusion, strict=True):
        made.add_row(plain(grade), *(f"{count:,}" for count in counts))
    return made


def _refit(found: Refit) -> RenderableType:
    change = (
        f"On held-out labels kappa goes from {found.current_kappa:.2f} to "
        f"{found.refitted_kappa:.2f}, wrong passes from {found.current_wrong_passes:,} to "
        f"{found.refitted_wrong_passes:,}, and "
        f"false alarms from {found.current_false_alarms:,} to {found.refitted_false_alarms:,}."
    )
    if found.weights is None:
        return plain(f"Refitting the verifier does not help, so keep it as it is. {change}")
    lines = "".join(f"\n  {name} = {weight:g}" for name, weight in found.weights.items())
    return Group(
        plain(
            f"Refitting the verifier helps. {change} Put this in whichlayer.toml, and delete any "
            "threshold under [verifier]. The weights suit answers like those that you labelled, so "
            "label a sample of all that your agent says:"
        ),
        command(f"  [verifier.weights]{lines}"),
    )


def _disagreement(found: Disagreement) -> RenderableType:
    def said(grades: Mapping[str, str]) -> Iterator[str]:
        for name, grade in grades.items():
            reason = found.reasons.get(name)
            yield f"  {name}: {grade}" + (f" ({shortened(reason, 240)})" if reason else "")

    where = f"case {shortened(found.case)}" + (f", trial {found.trial}" if found.trial else "")
    if found.document is not None:
        where += f", document {shortened(found.document)}"
    lines = [f"{where}: {shortened(found.question, 160)}" if found.question else where]
    if found.answer and found.document is None:
        lines.append(f"  answer: {shortened(found.answer, 240)}")
    return plain("\n".join([*lines, *said(found.people), *said(found.judges)]))
