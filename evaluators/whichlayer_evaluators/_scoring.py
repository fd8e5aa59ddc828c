"""Run every check on a trial, and diagnose it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from inspect import iscoroutinefunction
from typing import cast

from whichlayer_collector import Trace
from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._checks import Check, built_in_checks
from whichlayer_evaluators._diagnosis import Findings, diagnose
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._judges import JudgeStopped, open_judges
from whichlayer_evaluators._outcome import DEFAULT_COSTS, Bucket, Outcome
from whichlayer_evaluators._result import Layer, Result, Status
from whichlayer_evaluators._runner import load
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._verifier import OfflineVerifier, with_local_model
from whichlayer_evaluators._wording import listed

_RESERVED = {"pass_rate", "clean_rate", "factuality", "uncertainty", "outcome_cost", *Bucket}
_OF_RULES = ("routing", "tools", "constraints")


class Scorer:
    def __init__(
        self, settings: Settings, extra: Iterable[Check] = (), *, dry_run: bool = False
    ) -> None:
        """In a dry run judges only count calls, and users' checks, which may pay, are left out."""
        self.settings = settings
        self.judges = open_judges(settings, dry_run=dry_run)
        self._checks: dict[str, Check] = {}
        layers: dict[str, Layer] = {}
        offline = OfflineVerifier(settings.verifier.threshold)
        verifier = with_local_model(offline, settings.verifier.local, settings.root)
        named = (load(reference, settings.root) for reference in settings.checks if not dry_run)
        built_in = built_in_checks(settings, verifier, self.judges)
        for given in [*built_in, *named, *extra]:
            check, name, layer = _described(given)
            if name in self._checks or name in _RESERVED:
                raise InputError(f"The name '{name}' is taken. Give your check another.")
            self._checks[name], layers[name] = check, layer
        self.own = frozenset(list(self._checks)[len(built_in) :])
        """The names of the user's checks."""
        order = list(Layer)
        self.layers: Mapping[str, Layer] = dict(
            sorted(layers.items(), key=lambda item: order.index(item[1]))
        )
        if not dry_run:
            _require_known(settings.thresholds, self._checks)

    def score(self, trace: Trace, case: Case, kept: Mapping[str, Result] | None = None) -> Outcome:
        """The checks that have a result in `kept` are not run."""
        kept = kept or {}
        if trace._refusal is not None:
            # Trying a forbidden tool is the agent's fault, even where the replay ended on it.
            ruled = {n: self._run(n, trace, case) for n in _OF_RULES if n in self.layers}
            broken = {name: result for name, result in ruled.items() if result.violation}
            kept = dict.fromkeys(self.layers, Result.error(trace._refusal)) | broken
            if not broken:
                return Outcome(
                    checks=kept,
                    bucket=Bucket.UNGRADED,
                    cause=None,
                    also=(),
                    reason=trace._refusal,
                    cost=None,
                )
        results = {name: kept.get(name) or self._run(name, trace, case) for name in self.layers}
        diagnosis = diagnose(Findings(trace, case, results, self.layers, self.settings.id_key))
        cost = (DEFAULT_COSTS | self.settings.costs).get(diagnosis.bucket)
        return Outcome(
            checks=results,
            bucket=diagnosis.bucket,
            cause=diagnosis.cause,
            also=diagnosis.also,
            reason=diagnosis.reason,
            cost=None if cost is None else cost * case.weight,
        )

    def results(self, names: Iterable[str], trace: Trace, case: Case) -> dict[str, Result]:
        """Of these checks alone, with no diagnosis."""
        return {name: self._run(name, trace, case) for name in names}

    def _run(self, name: str, trace: Trace, case: Case) -> Result:
        try:
            result: object = self._checks[name](trace, case)
        except JudgeStopped:
            raise
        except (Exception, SystemExit) as error:
            return Result.error(f"the check raised {type(error).__name__}: {error}")
        if not isinstance(result, Result):
            return Result.error(f"the check returned {type(result).__name__}, not a Result")
        threshold = self.settings.thresholds.get(name)
        if threshold is None or result.score is None or result.violation:
            return result
        if result.score >= threshold:
            return replace(result, status=Status.PASS)
        under = f"{name} is {result.score:.2f}, under the threshold of {threshold:g}"
        reason = ": ".join(filter(None, [under, result.reason]))
        return replace(result, status=Status.FAIL, reason=reason)


def _require_known(thresholds: Iterable[str], checks: Collection[str]) -> None:
    for name in thresholds:
        if name not in checks:
            near = get_close_matches(name, checks, 1)
            hint = f"Did you mean '{near[0]}'?" if near else "See docs/checks.md."
            remedy = "Add its k to cutoffs." if "@" in name else hint
            raise InputError(f"The settings give a threshold for '{name}', no check. {remedy}")


def _described(given: object) -> tuple[Check, str, Layer]:
    name = str(getattr(given, "name", None) or getattr(given, "__name__", type(given).__name__))
    try:
        check = given() if isinstance(given, type) else given
    except TypeError as error:
        raise InputError(f"The check '{name}' needs settings; name an instance. {error}") from error
    if not callable(check) or iscoroutinefunction(check):
        raise InputError(f"The check '{name}' must be a plain function of (trace, case).")
    layer = getattr(check, "layer", Layer.GENERATION)
    if layer not in list(Layer):
        raise InputError(f"The layer of '{name}' is {layer!r}. Use one of {listed(Layer, most=9)}.")
    return cast(Check, check), name, Layer(layer)
