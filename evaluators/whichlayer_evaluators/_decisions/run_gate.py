"""`gate`, for Python and the commands: find the runs, decide, and keep the verdict."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import ValidationError

from whichlayer_evaluators._decisions import gates
from whichlayer_evaluators._decisions.gates import Gate, State
from whichlayer_evaluators._decisions.pairing import shared_cases
from whichlayer_evaluators._model import Case, InputError
from whichlayer_evaluators._runs import (
    KeptVerdict,
    Run,
    RunOrName,
    find_baseline,
    find_run,
    marked_baseline,
    put_verdict,
    require_usable_mark,
    resolve_run,
    scores_of_run,
    store_for,
    verdict_of,
    why_outdated,
)
from whichlayer_evaluators._runs.scores import ReportedRun, Scores, is_report
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import GateSettings, Settings, load_settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


class VerdictNotKept(UserWarning):
    """The verdict holds, but the store could not be written."""


def gate(
    run: RunOrName = "latest",
    rules: str | Iterable[str] = (),
    baseline: RunOrName | None = None,
    *,
    margin: float | str | None = None,
    max_drop: float | str | None = None,
    max_errors: float | str | None = None,
    max_crashes: float | str | None = None,
    max_strays: int | str | None = None,
    max_unscored: float | str | None = None,
    max_ungraded: float | str | None = None,
    max_missing: float | str | None = None,
    min_kappa: float | str | None = None,
) -> Gate:
    """Decide whether a run may ship, as `whichlayer gate` does. A stored run keeps the verdict.

    `[gate]` in the settings applies: `rules` add to its rules, and any other argument replaces
    its setting. A share is written as 0.05 or "5%". Whatever the rules, a violation, a stray step
    or too many crashes stop the run.

    Args:
        run: A `Run`, or anything that `load_run` takes.
        rules: Such as "recall >= 0.8" or "4 of 5 trials in scenario payouts".
        baseline: The run that it must not fall below, given in the same way. A name or "latest"
            passes over runs that did not pass their own gate, also where it went through
            `load_run`. An id, a report or any other `Run` is taken as it is. By default, the
            settings' baseline, or else the run that is marked as the baseline.
        margin: A significant drop no larger than this share is let through.
        max_drop: A drop larger than this share fails, significant or not.
        max_errors: The number or share of trials in which a check may error. By default, 0.
        max_crashes: The number or share of trials that may crash. By default, 3%.
        max_strays: The steps that may run outside every trial. By default, 0.
        max_unscored: The share of labelled trials that a rule's check may skip. By default, 50%.
        max_ungraded: The share of trials that may be ungraded. By default, any for a rule and 5%
            for a baseline.
        max_missing: The share of the baseline's cases that the run may lack. By default, 10%.
        min_kappa: The agreement with people that each judge's calibration must show.

    Returns:
        The verdict. Its `exit_code` is 0 if the run passed, 1 if it failed, and 2 if the gate
        cannot tell. It is true only if the run passed.

    Raises:
        InputError: A run cannot be found, a rule cannot be read, or there is nothing to test.

    Example:
        >>> verdict = gate(run, rules=["recall >= 0.8"], baseline="nightly")
        >>> assert verdict, verdict.why
    """
    project = load_settings()
    baseline = _baseline_named(project, baseline)
    allowances = {
        "margin": margin,
        "max_drop": max_drop,
        "max_errors": max_errors,
        "max_crashes": max_crashes,
        "max_strays": max_strays,
        "max_unscored": max_unscored,
        "max_ungraded": max_ungraded,
        "max_missing": max_missing,
        "min_kappa": min_kappa,
    }
    settings = _gate_settings(project, rules, allowances | {"baseline": _report_path(baseline)})
    with store_for([run] if baseline is None else [run, baseline]) as store:
        return _decided(resolve_run(run, store), settings, baseline, store)


@dataclass(frozen=True)
class PlannedGate:
    """A gate for a run that is yet to be made."""

    settings: GateSettings
    baseline: Scores | None
    marked: Scores | None = None
    """The run that is marked as the baseline, where none was named."""

    @classmethod
    def prepare(
        cls,
        settings: Settings,
        store: "Store",
        rules: Iterable[str],
        baseline: str | None,
        cases: Sequence[Case] | None,
        trials: int | None,
        name: str | None,
    ) -> Self:
        """Refuses a gate that the run could not pass, before the run is paid for.

        The baseline is read now, so `latest` is a run before this one.
        """
        named = _baseline_named(settings, baseline)
        own = _gate_settings(settings, rules, {"baseline": _report_path(named)})
        base = None
        if named is not None:
            base = scores_of_run(_usable(resolve_run(named, store), name), store)
        marked = None
        if base is None and (found := marked_baseline(store)) is not None:
            marked = Scores.of(require_usable_mark(found))
        needed = base or (marked if _needs_baseline(own) else None)
        gates.check_gate(own, needed, Scorer(settings).layers, cases, trials)
        return cls(own, base, marked)

    @classmethod
    def kept_by(cls, run: Run) -> Self | None:
        """The gate that a run has had or waits for. None if its baseline is not to be found."""
        if (kept := verdict_of(run)) is None or kept.settings is None:
            return None
        if kept.baseline is None:
            return cls(kept.settings, None)
        for reference in filter(None, [kept.baseline_id, kept.settings.baseline]):
            with suppress(InputError):
                base = scores_of_run(resolve_run(reference, run._store), run._store)
                if base.origin.id == kept.baseline_id:
                    return cls(kept.settings, base)
        return None

    def begin(self, run: Run) -> None:
        """A gated run that is cut off before its verdict has not passed."""
        base = self.baseline or self.marked
        name, id = (base.name, base.origin.id) if base else (None, None)
        kept = KeptVerdict(state="pending", baseline=name, baseline_id=id, settings=self.settings)
        put_verdict(run, kept)

    def decide(self, run: Run) -> Gate:
        verdict = _gate(run, self.settings, self.baseline, self.marked)
        _keep(run, verdict, self.settings)
        return verdict


def gate_again(run: Run) -> None:
    """After it was finished from a page, or people graded some of its trials."""
    if (planned := PlannedGate.kept_by(run)) is not None:
        planned.decide(run)
    elif (kept := verdict_of(run)) is not None and kept.state == "cannot tell":
        gates.await_verdict(run)


def _decided(
    run: Run, settings: GateSettings, baseline: RunOrName | None, store: "Store | None"
) -> Gate:
    from whichlayer_collector._store import StoreError

    gated: Run | Scores
    if isinstance(run, ReportedRun):
        gated = scores_of_run(run, store)
        stored = find_run(store, run.id) if store is not None and gated.origin.is_stored else None
    else:
        _require_newest(run)
        gated = stored = run
    named = used = marked = None
    try:
        if baseline is not None:
            named = resolve_run(baseline, store)
            # If the name means the gated run, the gate says so. An earlier run would be a guess.
            used = named if named.id == run.id else _usable(named, run.name)
        elif store is not None and (found := marked_baseline(store)) is not None:
            if found.id != run.id:
                marked = Scores.of(require_usable_mark(found))
            elif _needs_baseline(settings):
                used = found
        base = None if used is None else scores_of_run(used, store)
        verdict = _gate(gated, settings, base, marked)
    except InputError:
        # It has not passed, so it must not be the next baseline.
        if stored is not None and verdict_of(stored) is None:
            with suppress(StoreError):
                gates.await_verdict(stored)
        raise
    if named is not None and used is not None and used.id != named.id:
        note = f"The baseline is run {used.id}. The newer {named.id} has not passed its gate."
        verdict = replace(verdict, notes=(note, *verdict.notes))
    # To hold a run to itself is a slip in the command, and says nothing against the run.
    is_slip = used is not None and used.id == run.id and verdict.state is not State.FAILED
    if stored is not None and not is_slip:
        _keep(stored, verdict, settings)
    return verdict


def _gate(
    run: Run | Scores, settings: GateSettings, baseline: Scores | None, marked: Scores | None
) -> Gate:
    """A store has one mark, and may hold the runs of several golden sets."""
    if marked is None:
        return gates.gate(run, settings, baseline)
    scores = Scores.of(run) if isinstance(run, Run) else run
    if _needs_baseline(settings) or shared_cases([marked, scores]):
        verdict = gates.gate(run, settings, marked)
        note = f"The baseline is the run that is marked as that, {marked.origin.id}."
    else:
        verdict = gates.gate(run, settings)
        note = f"The marked baseline '{marked.name}' is not used: it has none of these cases."
    return replace(verdict, notes=(note, *verdict.notes))


def _needs_baseline(settings: GateSettings) -> bool:
    return not settings.rules or settings.margin is not None or settings.max_drop is not None


def _require_newest(run: Run) -> None:
    """A name must not stand for an earlier run, because the last attempt to make one failed."""
    reference = run._asked_as or run.id
    if outdated := why_outdated(run, reference):
        raise InputError(outdated)
    if run._store.is_read_only and reference != run.id:
        raise InputError(
            "the store cannot be written, so it may lack a later run that failed to start."
            f" To gate '{run.name}' all the same, give its id, {run.id}."
        )


def _usable(baseline: Run, gated_name: str | None) -> Run:
    if baseline._asked_as is None:
        return baseline
    return find_baseline(baseline._store, baseline._asked_as, gated_name, baseline)


def _keep(run: Run, verdict: Gate, settings: GateSettings) -> None:
    from whichlayer_collector._store import StoreError

    try:
        gates.keep_verdict(run, verdict, settings)
    except StoreError as error:
        warnings.warn(f"the verdict is not kept: {error}", VerdictNotKept, stacklevel=4)


def _baseline_named(settings: Settings, given: RunOrName | None) -> RunOrName | None:
    if given == "":
        raise InputError("--baseline: it is empty.")
    own = settings.gate.baseline
    if given is None and own is not None and is_report(own):
        return os.fspath(settings.root / own)
    return own if given is None else given


def _report_path(baseline: RunOrName | None) -> str | None:
    """A baseline that is in no store can be found again only by its file."""
    if isinstance(baseline, Run | None) or not is_report(name := os.fspath(baseline)):
        return None
    return os.fspath(Path(name).absolute())


def _gate_settings(
    settings: Settings, rules: str | Iterable[str], allowances: Mapping[str, object]
) -> GateSettings:
    given = {name: value for name, value in allowances.items() if value is not None}
    given["rules"] = (*settings.gate.rules, *([rules] if isinstance(rules, str) else rules))
    try:
        return GateSettings.model_validate(dict(settings.gate) | given)
    except ValidationError as error:
        fault = error.errors()[0]
        why = fault["msg"].removeprefix("Value error, ").replace("Input ", "it ")
        name = str(fault["loc"][0])
        flag = "--rule" if name == "rules" else f"--{name.replace('_', '-')}"
        raise InputError(f"{name} ({flag}): {why}.") from None
