"""A run's values, cases and trials without their secrets, and getting the true ones back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import JsonValue

from whichlayer._content import Masker, has_mark, may_stand_for
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._model import Case, InputError, Trial, listed
from whichlayer_evaluators._runs.details import Details
from whichlayer_evaluators._runs.run import TRIAL, Run, cases_of
from whichlayer_evaluators._settings import run_masker

# The fields that identify a record, or take one of a few words. All other text is masked.
_KEPT = frozenset(
    {"case", "case_id", "scenario", "trace_id", "span_id", "step", "tool_call_id", "role"}
    | {"status", "support", "bucket", "cause", "also", "also_confirmed", "patterns", "fault"}
    | {"suspected", "cure", "remains", "gap", "corrected", "decided_by", "judge", "grade"}
    | {"prompt_version", "undeclared_tools", "needs"}
)
# The fields whose keys are the user's, and may name a secret.
_FREE = frozenset({"inputs", "metadata", "arguments", "expected_fields", "fields"})

_values: dict[str, Mapping[str, JsonValue]] = {}
_cases: dict[str, dict[str, Case]] = {}
"""By run, what this process was given and the store has only masked."""


def masked_values(values: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    masker = run_masker(values)
    return {name: masker.value(value, name) for name, value in values.items()}


def masked_case(case: Case, values: Mapping[str, JsonValue]) -> dict[str, Any]:
    """As JSON."""
    masker, dumped = run_masker(values, case.inputs), case.model_dump(mode="json")
    if _is_clean(json.dumps(dumped), masker):
        return dumped
    return {**_masked(dumped, masker), "id": case.id}


def masked_trial(
    trial: Trial,
    run: Run,
    inputs: Mapping[str, JsonValue] | None = None,
    secrets: Sequence[str] = (),
) -> Trial:
    masker = run_masker(_values.get(run.id, {}), inputs or {})
    masker.note(secrets)
    try:
        if _is_clean(TRIAL.dump_json(trial).decode(), masker):
            return trial
    except ValueError:
        pass  # It holds a lone surrogate.
    dumped = TRIAL.dump_python(trial, mode="json")
    checks = {name: _masked(result, masker) for name, result in dumped.pop("checks").items()}
    return TRIAL.validate_python({**_masked(dumped, masker), "checks": checks})


def _is_clean(text: str, masker: Masker) -> bool:
    """Reading it also teaches the masker the secrets that it names."""
    # These of our own words look like names of secrets, and would have every value searched.
    text = text.replace('"status":"pass"', '"status":""').replace('"key_terms":', '"terms":')
    return masker.secrets(text) == text and masker.redact is None


def _masked(record: Any, masker: Masker) -> Any:
    if isinstance(record, list):
        return [_masked(item, masker) for item in record]
    if not isinstance(record, dict):
        return masker.text(record) if isinstance(record, str) else record
    masked = {name: _masked(part, masker) for name, part in record.items() if name not in _KEPT}
    return record | masked | {name: masker.value(record[name]) for name in _FREE & record.keys()}


def remember(run: Run, details: Details, masked_cases: Sequence[Case]) -> None:
    """Keep in memory what the run was given, for its replays in this process."""
    if details.values != run._details.values:
        _values[run.id] = details.values
    if masked_cases:
        _cases[run.id] = {case.id: case for case in masked_cases}


def give_again(run: Run, values: Mapping[str, JsonValue]) -> None:
    """Take the `--set` values that the run did not keep."""
    stored = run._details.values
    for name, value in values.items():
        if not has_mark(stored.get(name)):
            raise InputError(
                f"run '{run.name}' has no masked value '{name}', and keeps the arguments that it"
                f" began with. Leave out --set {name}."
            )
        if not may_stand_for(stored[name], value):
            raise InputError(f"--set {name} is not what run '{run.name}' began with.")
    if values:
        _values[run.id] = {**stored, **values}


def true_values(run: Run) -> dict[str, JsonValue]:
    """The agent's arguments. An InputError asks for those that were masked."""
    values = dict(_values.get(run.id, run._details.values))
    if masked := [name for name, value in values.items() if has_mark(value)]:
        again = " ".join(f"--set {name}=VALUE" for name in masked)
        raise InputError(
            f"run '{run.name}' did not keep {listed(masked)}, which may be secret."
            f" Run the command again with {again}."
        )
    return values


def true_cases(run: Run) -> Iterator[Case]:
    """The run's cases. Those that were masked are read from the golden set again."""
    for case in cases_of(run):
        yield true_case(run, case)


def true_case(run: Run, case: Case) -> Case:
    if case.id not in run._details.masked_cases:
        return case
    stored = case.model_dump(mode="json")
    if run.id not in _cases and (file := run._details.golden_file):
        _cases[run.id] = {each.id: each for each in read_cases(file).cases}
    found = _cases.get(run.id, {}).get(case.id)
    if found is None or not may_stand_for(stored, found.model_dump(mode="json")):
        raise InputError(
            f"run '{run.name}' kept case '{case.id}' masked, and its golden set no longer has that"
            " case as it was. Put it back, or start a new run."
        )
    return found
