"""What calibration takes and gives. A figure that is undefined is None."""

from collections.abc import Mapping
from dataclasses import dataclass

from whichlayer_evaluators._runs import Item
from whichlayer_evaluators._statistics import Agreement


@dataclass(frozen=True, slots=True)
class PersonsLabel:
    """One person's grade of one item, as a place on the check's scale."""

    check: str
    item: Item
    person: str
    grade: int
    note: str = ""


@dataclass(frozen=True, slots=True)
class Labels:
    marks: tuple[PersonsLabel, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeAgreement:
    """A judge, a panel or a verifier, which is the first rater in each of its agreements."""

    judge: str
    prompt_version: str | None
    decides: bool
    """Its grades were the check's results. False for one member of a panel."""
    agreement: Agreement
    """With the people's median grade; of two middle grades, the lower."""
    by_person: tuple[Agreement, ...]
    """Empty when there is one person."""
    too_kind: int
    too_harsh: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Disagreement:
    case: str
    trial: int
    document: str | None
    question: str
    answer: str | None
    people: Mapping[str, str]
    judges: Mapping[str, str]
    reasons: Mapping[str, str]
    """Judges' reasoning and people's notes, by name."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Refit:
    """How the offline verifier does on people's labels, as it is and once it is fitted to them.

    The figures of the refit are on labels that were held out from it.
    """

    weights: Mapping[str, float] | None
    """For `[verifier.weights]`, at the default threshold. None where refitting did not help."""
    current_kappa: float
    refitted_kappa: float
    current_wrong_passes: int
    refitted_wrong_passes: int
    current_false_alarms: int
    refitted_false_alarms: int


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckCalibration:
    check: str
    grades: tuple[str, ...]
    items: int
    raters: tuple[str, ...]
    ungraded: int
    """Items that people labelled and no judge graded. They count only between the people."""
    judges: tuple[JudgeAgreement, ...]
    people: tuple[Agreement, ...]
    """Each pair of people who share an item."""
    disagreements: tuple[Disagreement, ...]
    """First those where a judge was kinder than the people, since they are wrong passes."""
    refit: Refit | None
    warnings: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibration:
    run: str | None
    """The run's id. None where only people were compared."""
    name: str | None
    checks: tuple[CheckCalibration, ...]
    warnings: tuple[str, ...]
    """About the labels. Those about the figures are with each check."""
