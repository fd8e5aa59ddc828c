"""Judges against people, and people against each other. Nothing is saved here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import median_low

from whichlayer_evaluators._curation.calibration.label_files import categories_in_files
from whichlayer_evaluators._curation.calibration.records import (
    Calibration,
    CheckCalibration,
    Disagreement,
    JudgeAgreement,
    Labels,
    PersonsLabel,
    Refit,
)
from whichlayer_evaluators._curation.calibration.refit import FEWEST_OF_EACH, RefitExample, refit
from whichlayer_evaluators._curation.calibration.warnings import warnings_for
from whichlayer_evaluators._model import InputError, Trial, counted
from whichlayer_evaluators._runs import Graded, Grader, Item, Run, graded
from whichlayer_evaluators._scoring.grades import scale_of
from whichlayer_evaluators._scoring.verifier import Labelled, OfflineVerifier, offline_verifier
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._statistics import Agreement, agreement

_Marks = Mapping[Item, Mapping[str, PersonsLabel]]
_Trials = Mapping[tuple[str, int], Trial]


def calibrate(run: Run, labels: Labels) -> Calibration:
    """With no labels, the result has no checks."""
    wanted = {mark.item[:2] for mark in labels.marks}
    trials = {(t.case, t.trial): t for t in run.trials() if (t.case, t.trial) in wanted}
    checks = (
        _of_check(check, _by_item(marks), trials, run._details.settings)
        for check, _ in run._details.layers
        if (marks := [mark for mark in labels.marks if mark.check == check])
    )
    return Calibration(run=run.id, name=run.name, checks=tuple(checks), warnings=labels.warnings)


def calibrate_check(
    check: str, marks: Iterable[PersonsLabel], trials: Iterable[Trial], settings: Settings
) -> CheckCalibration:
    """For trials that are at hand, and may be of no run."""
    return _of_check(check, _by_item(marks), {(t.case, t.trial): t for t in trials}, settings)


def compare_people(sources: Sequence[str | Path], only: str | None = None) -> Calibration:
    """People alone, on any categories and with no run."""
    labels, categories = categories_in_files(sources, only)
    checks = []
    for check, (grades, ordered) in categories.items():
        marks = _by_item(mark for mark in labels.marks if mark.check == check)
        people = tuple(_between_people(marks, len(grades), ordered=ordered))
        checks.append(
            CheckCalibration(
                check=check,
                grades=grades,
                items=len(marks),
                raters=_raters(marks),
                ungraded=len(marks),
                judges=(),
                people=people,
                disagreements=_disagreements(marks, (), {}, grades),
                refit=None,
                warnings=tuple(warnings_for((), people)),
            )
        )
    if not any(check.people for check in checks):
        raise InputError(
            "no item has labels from two people. To compare the labels with a run's verdicts, "
            "name the run, as in: whichlayer calibrate latest --labels FILE"
        )
    return Calibration(run=None, name=None, checks=tuple(checks), warnings=labels.warnings)


def _by_item(marks: Iterable[PersonsLabel]) -> _Marks:
    by_item: defaultdict[Item, dict[str, PersonsLabel]] = defaultdict(dict)
    for mark in marks:
        by_item[mark.item][mark.person] = mark
    return dict(by_item)


def _raters(marks: _Marks) -> tuple[str, ...]:
    return tuple(sorted({person for given in marks.values() for person in given}))


def _median(given: Mapping[str, PersonsLabel]) -> int:
    return median_low(mark.grade for mark in given.values())


def _of_check(check: str, marks: _Marks, trials: _Trials, settings: Settings) -> CheckCalibration:
    grades = scale_of(check, settings).grades
    verdicts = [v for t in trials.values() for v in graded(t, check, settings) if v.item in marks]
    by_grader: defaultdict[Grader, list[Graded]] = defaultdict(list)
    for verdict in verdicts:
        by_grader[verdict.grader].append(verdict)
    judges = tuple(_of_judge(own, marks, len(grades)) for own in by_grader.values())
    people = tuple(_between_people(marks, len(grades)))
    warnings = list(warnings_for(judges, people))
    if ungraded := len(marks.keys() - {verdict.item for verdict in verdicts}):
        warnings.append(
            f"no judge graded {ungraded:,} of the {counted(len(marks), 'labelled item')} (the check"
            " skipped, errored or did not run there), so no judge is measured on them."
        )
    by_verifier = [
        v for v in verdicts if check == "faithfulness" and v.grader.name == OfflineVerifier.name
    ]
    refitted = _refitted(by_verifier, marks, trials, settings) if by_verifier else None
    if isinstance(refitted, str):
        warnings.append(refitted)
    return CheckCalibration(
        check=check,
        grades=grades,
        items=len(marks),
        raters=_raters(marks),
        ungraded=ungraded,
        judges=judges,
        people=people,
        disagreements=_disagreements(marks, verdicts, trials, grades),
        refit=None if isinstance(refitted, str) else refitted,
        warnings=tuple(warnings),
    )


def _refitted(
    graded: Sequence[Graded], marks: _Marks, trials: _Trials, settings: Settings
) -> Refit | str:
    """The refit of the offline verifier, or why there is none."""
    if "faithfulness" in settings.thresholds:
        return "the verifier is not refitted, since [thresholds] decides faithfulness here."
    examples = []
    for each in graded:
        verdicts = trials[each.item[:2]].checks["faithfulness"].verdicts
        if any(verdict.novelty is not None and not verdict.features for verdict in verdicts):
            return "an older verifier graded this run. To refit, grade it again with score --run."
        answer = Labelled.of(verdicts, sound=bool(_median(marks[each.item])))
        examples.append(RefitExample(each.item.case, answer))
    return refit(examples, offline_verifier(settings)) or (
        f"to refit the verifier takes {FEWEST_OF_EACH} supported answers and "
        f"{FEWEST_OF_EACH} unsupported ones. Label more."
    )


def _of_judge(verdicts: Sequence[Graded], marks: _Marks, grades: int) -> JudgeAgreement:
    name, version = verdicts[0].grader
    pairs = [(verdict.grade, _median(marks[verdict.item])) for verdict in verdicts]
    by_person: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for verdict in verdicts:
        for person, mark in marks[verdict.item].items():
            by_person[person].append((verdict.grade, mark.grade))
    each = [agreement(name, person, by_person[person], grades) for person in sorted(by_person)]
    return JudgeAgreement(
        judge=name,
        prompt_version=version,
        decides=any(verdict.decides for verdict in verdicts),
        agreement=agreement(name, "people", pairs, grades)
        if each[1:]
        else replace(each[0], second="people"),
        by_person=tuple(each) if each[1:] else (),
        too_kind=sum(own > theirs for own, theirs in pairs),
        too_harsh=sum(own < theirs for own, theirs in pairs),
    )


def _between_people(marks: _Marks, grades: int, *, ordered: bool = True) -> Iterator[Agreement]:
    shared: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for given in marks.values():
        for first, second in combinations(sorted(given), 2):
            shared[first, second].append((given[first].grade, given[second].grade))
    for (first, second), pairs in sorted(shared.items()):
        yield agreement(first, second, pairs, grades, ordered=ordered)


def _disagreements(
    marks: _Marks, verdicts: Iterable[Graded], trials: _Trials, grades: Sequence[str]
) -> tuple[Disagreement, ...]:
    by_item: defaultdict[Item, list[Graded]] = defaultdict(list)
    for verdict in verdicts:
        by_item[verdict.item].append(verdict)
    found = []
    for item, given in marks.items():
        said = by_item[item]
        if len({mark.grade for mark in given.values()} | {each.grade for each in said}) == 1:
            continue
        gaps = [each.grade - _median(given) for each in said] or [0]
        trial = trials.get(item[:2])
        disagreement = Disagreement(
            case=item.case,
            trial=item.trial,
            document=item.document,
            question=trial.question if trial else "",
            answer=trial.answer if trial else None,
            people={person: grades[given[person].grade] for person in sorted(given)},
            judges={each.grader.name: grades[each.grade] for each in said},
            reasons={each.grader.name: each.reason for each in said if each.reason}
            | {person: mark.note for person, mark in given.items() if mark.note},
        )
        found.append(((-max(0, *gaps), min(gaps), item[:2], item.document or ""), disagreement))
    return tuple(each for _, each in sorted(found, key=lambda pair: pair[0]))
