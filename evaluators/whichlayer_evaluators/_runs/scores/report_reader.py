"""Reading a JSON report back. It may have been through git, an editor or a shell."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, ValidationError

from whichlayer_evaluators._cases.tables import as_typed
from whichlayer_evaluators._model import Bucket, InputError, Layer
from whichlayer_evaluators._runs.details import FIRST_VERIFIER
from whichlayer_evaluators._runs.scorecards import TrialScores
from whichlayer_evaluators._runs.scores.origin import Origin
from whichlayer_evaluators._runs.scores.scores import Scores
from whichlayer_evaluators._runs.verdicts import KeptVerdict

REPORT_FORMAT = 1
_MOST_BYTES = 2**30
_REMEDY = "Write one with `whichlayer report RUN --output FILE.json`."


class _Metric(BaseModel):
    layer: Layer | None = None
    prompt_versions: tuple[str, ...] = ()


class _Judge(BaseModel):
    model: str


class _Settings(BaseModel):
    """Those that a comparison computes with."""

    costs: dict[Bucket, Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]] = {}
    judges: tuple[_Judge, ...] = ()


class _Replay(BaseModel):
    served: int = 0


class _Report(BaseModel):
    name: str
    finished: bool
    golden_set: str
    saved_trials: int
    verifier: str = FIRST_VERIFIER
    graded_by_people: int = 0
    documents: dict[str, str] = {}
    settings: dict[str, JsonValue] = {}
    metrics: dict[str, _Metric]
    only_scenarios: tuple[str, ...] = ()
    all_scenarios: tuple[str, ...] | None = None
    self_labelled_cases: tuple[str, ...] = ()
    strays: int = 0
    replay: _Replay | None = None
    misspelt_names: dict[str, str] = {}
    verdict: KeptVerdict | None = None
    confirmation: JsonValue = None
    trials: tuple[TrialScores, ...]


def is_report(reference: str) -> bool:
    """Whether this is a report's path, so that no store is needed to read it."""
    return reference.lower().endswith(".json")


def load_report(path: Path) -> dict[str, Any]:
    """Read what `report --format json` wrote."""
    data = _load(path)
    if not isinstance(data, dict) or type(data.get("format")) is not int or "trials" not in data:
        raise InputError(f"{path} is not the JSON report of a run. {_REMEDY}")
    if data["format"] > REPORT_FORMAT:
        raise InputError(
            f"{path} has report format {data['format']}, and this whichlayer reads up to"
            f" {REPORT_FORMAT}. Upgrade whichlayer."
        )
    return data


def scores_in(data: dict[str, Any], file: Path | str) -> Scores:
    path = Path(file)
    try:
        report = _Report.model_validate(data)
        origin = Origin.model_validate(data)
        settings = _Settings.model_validate(report.settings)
    except ValidationError as error:
        raise damaged(path, error) from error
    layers = {name: metric.layer for name, metric in report.metrics.items() if metric.layer}
    if fault := _inconsistency(report, layers):
        raise InputError(f"{path} is damaged: {fault}. {_REMEDY}")
    return Scores(
        name=report.name,
        finished=report.finished,
        golden_set=report.golden_set,
        documents=report.documents,
        layers=layers,
        verifier=report.verifier,
        graded_by_people=report.graded_by_people,
        origin=origin.model_copy(update={"report": as_typed(file)}),
        judges=tuple(judge.model for judge in settings.judges),
        prompt_versions={
            name: m.prompt_versions for name, m in report.metrics.items() if m.prompt_versions
        },
        settings=report.settings,
        narrowed=bool(report.only_scenarios),
        all_scenarios=report.all_scenarios,
        self_labelled_cases=frozenset(report.self_labelled_cases),
        strays=report.strays,
        served=report.replay.served if report.replay else 0,
        misspelt_names=report.misspelt_names,
        verdict=report.verdict,
        confirmed=report.confirmation is not None,
        trials=report.trials,
    )


def damaged(path: Path, error: ValidationError) -> InputError:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return InputError(f"{path} is damaged at {place}: {first['msg']}. {_REMEDY}")


def _load(path: Path) -> object:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. {_REMEDY}") from error
    if len(content) > _MOST_BYTES:
        raise InputError(f"{path} is over 1 GiB. Give the run's name in place of its report.")
    try:
        # Unlike orjson, this reads a byte order mark, and the UTF-16 that PowerShell's > writes.
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}). {_REMEDY}") from error


def _inconsistency(report: _Report, layers: dict[str, Layer]) -> str | None:
    """A report has a line for each trial, so a bad merge in git can drop or repeat one."""
    if len(report.trials) != report.saved_trials:
        return f"it holds {len(report.trials):,} trials, and says {report.saved_trials:,}"
    seen = Counter((trial.case, trial.trial) for trial in report.trials)
    for trial in report.trials:
        which = f"trial {trial.trial} of case '{trial.case}'"
        if seen[trial.case, trial.trial] > 1:
            return f"{which} is there twice"
        if trial.checks.keys() != layers.keys():
            return f"the checks of {which} are not those under metrics"
        if (trial.outcome_cost is None) != (trial.passed is None):
            return f"the outcome cost of {which} does not fit its bucket"
    return None
