"""Run every check on a trial, and diagnose it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from inspect import iscoroutinefunction
from typing import cast

from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._model import (
    DEFAULT_COSTS,
    PASSING,
    Bucket,
    Case,
    InputError,
    Layer,
    Outcome,
    Result,
    Status,
    listed,
)
from whichlayer_evaluators._scoring.checks import (
    Check,
    Correctness,
    built_in_checks,
    is_search,
    unless_masked,
    watched_call,
    with_content_switch,
)
from whichlayer_evaluators._scoring.conversations import as_graded, check_turns, left_a_question
from whichlayer_evaluators._scoring.diagnosis import Findings, diagnose, omissions, wrote_wrongly
from whichlayer_evaluators._scoring.grades import Grades, fingerprint_of, is_gradable, settled
from whichlayer_evaluators._scoring.judges import run_with_judges
from whichlayer_evaluators._scoring.judges.client import JudgePool, JudgeStopped
from whichlayer_evaluators._scoring.text_limits import overlong_text
from whichlayer_evaluators._scoring.verifier import offline_verifier, with_local_model
from whichlayer_evaluators._settings import Settings, load

_RESERVED = {"pass_rate", "clean_rate", "factuality", "uncertainty", "outcome_cost", *Bucket}
_OF_SEARCHES = ("rewrite", "reference_coverage")
_NO_SEARCH = Result.skipped("the agent made no search")
_STRAYED = "a step ran outside every trial meanwhile, in a thread without wl.bind or in a process"
_OF_RULES = ("routing", "tools", "constraints")


class Scorer:
    def __init__(
        self,
        settings: Settings,
        extra: Iterable[Check] = (),
        *,
        dry_run: bool = False,
        as_in: Iterable[tuple[str, Layer]] | None = None,
        grades: Grades | None = None,
    ) -> None:
        """In a dry run judges only count calls, and users' checks, which may pay, are left out.

        `as_in` has the checks of a stored run. A built-in one that it lacks is left out.
        `grades` are people's, and settle the correctness of the answers that they are about.
        """
        self.settings = settings
        self.grades = grades or {}
        self._pool = JudgePool(settings, dry_run=dry_run)
        self.judges = tuple(map(self._pool.client, settings.judges))
        self._checks: dict[str, Check] = {}
        layers: dict[str, Layer] = {}
        offline = offline_verifier(settings)
        verifier = with_local_model(offline, settings.verifier.local, settings.root)
        self.verifier: str = getattr(verifier, "version", verifier.name)
        """Its version. Two that are equal give the same verdicts."""
        self._correctness = Correctness()
        named = (load(reference, settings.root) for reference in settings.checks if not dry_run)
        built_in = built_in_checks(settings, verifier, self.judges)
        if as_in is not None:
            had = {name for name, _ in as_in}
            built_in = [check for check in built_in if _described(check)[1] in had]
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

    def score(
        self,
        trace: Trace,
        case: Case,
        kept: Mapping[str, Result] | None = None,
        *,
        made_elsewhere: bool = False,
    ) -> Outcome:
        """The checks that have a result in `kept` are not run.

        A conversation that was `made_elsewhere` does not show why it ended, and is graded whole.
        """
        kept = kept or {}
        if (refusal := trace._refusal or overlong_text(trace)) is not None:
            # Trying a forbidden tool is the agent's fault, even where the replay ended on it.
            rules = (name for name in _OF_RULES if name in self.layers)
            ruled = {name: self._run(self._checks, name, trace, case) for name in rules}
            broken = {name: result for name, result in ruled.items() if result.violation}
            if "actions" in self.layers and wrote_wrongly(trace, case):
                actions = self._run(self._checks, "actions", trace, case)
                broken |= {"actions": actions} if actions.status is Status.FAIL else {}
            kept = dict.fromkeys(self.layers, Result.error(refusal)) | broken
            crashed = trace._refusal is None and trace.ending._is_failure
            if not broken and not crashed:
                return _ungraded(kept, refusal)
        graded = as_graded(trace, case)
        fresh = self._settled([n for n in self.layers if n not in kept], trace, graded, case)
        results = {name: kept.get(name) or fresh[name] for name in self.layers}
        failed = any(result.status is Status.FAIL for result in fresh.values())
        if failed and trace._beside_strays and trace.gap is None:
            turns = tuple(replace(turn, gap=turn.gap or _STRAYED) for turn in trace.turns)
            doubted = replace(trace, gap=_STRAYED, turns=turns)
            return self.score(doubted, case, kept, made_elsewhere=made_elsewhere)
        found = Findings(graded, case, results, self.layers, self.settings.id_key)
        diagnosis = diagnose(found)
        max_turns = self.settings.limits.max_turns
        left = None if made_elsewhere else left_a_question(trace, case, max_turns)
        if left and diagnosis.bucket not in PASSING and (unmet := omissions(found)):
            results |= dict.fromkeys(unmet, Result.error(left))
            diagnosis = diagnose(replace(found, results=results))
            if diagnosis.bucket is Bucket.UNGRADED or diagnosis.bucket in PASSING:
                return _ungraded(results, left)
        cost = (DEFAULT_COSTS | self.settings.costs).get(diagnosis.bucket)
        return Outcome(
            checks=results,
            bucket=diagnosis.bucket,
            cause=diagnosis.cause,
            also=diagnosis.also,
            reason=diagnosis.reason,
            cost=None if cost is None else cost * case.weight,
            turn=diagnosis.turn,
            step=diagnosis.step,
            patterns=diagnosis.patterns,
        )

    def results(self, names: Iterable[str], trace: Trace, case: Case) -> dict[str, Result]:
        """Of these checks alone, with no diagnosis."""
        names = list(names)
        unread: dict[str, Result] = {}
        if reason := overlong_text(trace):
            unread = {name: Result.error(reason) for name in names if name not in _OF_RULES}
        read = [name for name in names if name not in unread]
        results = unread | self._results(read, trace, as_graded(trace, case), case, self._checks)
        return {name: results[name] for name in names}

    def _settled(
        self, names: list[str], trace: Trace, graded: Trace, case: Case
    ) -> dict[str, Result]:
        """The check runs beside a person's grade, so that it can still be measured against it."""
        name, checks = self._correctness.name, self._checks
        grades = self.grades and name in names and self.grades.get(fingerprint_of(trace, case))
        if not grades or not is_gradable(graded, case, self._correctness):
            return self._results(names, trace, graded, case, checks)
        if self.settings.judging.claims == "unsure":
            checks = checks | {name: self._correctness}
        results = self._results(names, trace, graded, case, checks)
        passes_from = self.settings.thresholds.get(name, 1)
        return results | {name: settled(results[name], grades, passes_from)}

    def _results(
        self, names: list[str], trace: Trace, graded: Trace, case: Case, checks: Mapping[str, Check]
    ) -> dict[str, Result]:
        """The user's own checks get the trace as it was recorded."""
        run = partial(self._run, checks)
        results = {name: run(name, trace, case) for name in names if name in self.own}
        built_in = [name for name in names if name not in self.own]
        if trace.turns or case.follow_ups:
            whole = {"constraints", *(rubric.name for rubric in self.settings.rubrics)}
            judged = bool(self.judges) and self.settings.judging.claims != "none"
            results |= check_turns(run, built_in, graded, case, only_whole=whole, judged=judged)
        else:
            results |= {name: run(name, graded, case) for name in built_in}
        return {name: results[name] for name in names}

    def _run(self, checks: Mapping[str, Check], name: str, trace: Trace, case: Case) -> Result:
        check = checks[name]
        if name in self.own:
            watched = partial(watched_call, check) if trace._has_marks else check
            return run_with_judges(self._pool, partial(self._result, watched, name, trace, case))
        result = with_content_switch(self._result(check, name, trace, case), trace)
        if trace._has_marks:
            return unless_masked(name, self.layers[name], result, trace, case)
        return result

    def _result(
        self, check: Callable[[Trace, Case], object], name: str, trace: Trace, case: Case
    ) -> Result:
        if name in _OF_SEARCHES and _only_calls_tools(trace, case):
            return _NO_SEARCH
        try:
            result = check(trace, case)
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


def _ungraded(checks: Mapping[str, Result], reason: str) -> Outcome:
    return Outcome(
        checks=checks, bucket=Bucket.UNGRADED, cause=None, also=(), reason=reason, cost=None
    )


def _only_calls_tools(trace: Trace, case: Case) -> bool:
    """In such a task not every id belongs in a call, and a fact may be worked out, not found."""
    is_task = trace.turns or trace._earlier or case.expected_actions is not None
    if not is_task or not trace.lookups or case.key_terms:
        return False
    return not trace.steps_of(StepKind.REWRITE) and not any(map(is_search, trace.lookups))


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
