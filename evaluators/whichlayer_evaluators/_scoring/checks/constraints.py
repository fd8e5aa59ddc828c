from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import ClassVar

from pydantic import TypeAdapter, ValidationError

from whichlayer import Document
from whichlayer_collector import Step, Trace
from whichlayer_evaluators._model import (
    Case,
    Layer,
    Result,
    Status,
    Support,
    counted,
    in_scope,
    listed,
    shortened,
)
from whichlayer_evaluators._scoring.checks.arguments import fits
from whichlayer_evaluators._scoring.checks.needs import identity
from whichlayer_evaluators._scoring.checks.visibility import route_unseen
from whichlayer_evaluators._scoring.verifier import Verifier, claims, evidence_of
from whichlayer_evaluators._settings import Constraint

_MOMENT = TypeAdapter(datetime)


@dataclass(frozen=True)
class Constraints:
    """The rules in the settings hold. The score is the share that do."""

    name: ClassVar[str] = "constraints"
    layer: ClassVar[Layer] = Layer.ROUTING

    constraints: tuple[Constraint, ...]
    verifier: Verifier

    def __call__(self, trace: Trace, case: Case) -> Result:
        applying = [rule for rule in self.constraints if in_scope(case, rule.scenario)]
        if not applying:
            needs = None if self.constraints else "constraints in the settings"
            return Result.skipped("no constraint applies to this case", needs=needs)
        rules = [result for rule in applying for result in _limits(rule, trace)]
        if unseen := route_unseen(trace):
            if not any(result.violation for result in rules):
                return unseen
        else:
            rules += [result for rule in applying for result in self._demands(rule, trace, case)]
        if broken := [result for result in rules if result.status is Status.FAIL]:
            score = sum(result.status is Status.PASS for result in rules) / len(rules)
            reason = "; ".join(result.reason for result in broken)
            overused = [name for each in broken if each.violation for name in each.evidence]
            return Result.failed(score, reason, overused, violation=bool(overused))
        errors = (result for result in rules if result.status is Status.ERROR)
        return next(errors, Result.passed(1, f"kept {counted(len(rules), 'rule')}"))

    def _demands(self, rule: Constraint, trace: Trace, case: Case) -> Iterator[Result]:
        for name in rule.must_consult:
            yield _held(bool(_consultations(trace, name)), f"never consulted '{name}'")
        for first, then in pairwise(rule.order):
            before, after = _calls(trace, first), _calls(trace, then)
            in_order = not after or any(step.end_ns <= after[0].start_ns for step in before)
            yield _held(in_order, f"called '{then}' without calling '{first}' first")
        if rule.not_alone:
            yield self._not_alone(rule.not_alone, trace, case)
        if rule.max_age is not None:
            yield _fresh(trace, rule.max_age, rule.date_key)

    def _not_alone(self, sources: tuple[str, ...], trace: Trace, case: Case) -> Result:
        if trace.content_hidden:
            return Result.error("the text of the evidence was not recorded")
        theirs = {
            identity(document)
            for name in sources
            for step in _calls(trace, name)
            for document in step.documents or ()
        }
        evidence = evidence_of(trace)
        others = [
            document
            for document in evidence
            if identity(document) not in theirs
            and not any(_is_among(name, [document.source]) for name in sources)
        ]
        stated = [claim.text for claim in claims("\n\n".join(trace.replies))]
        with_them = self.verifier.verify(stated, evidence, case.question)
        without = self.verifier.verify(stated, others, case.question)
        for full, rest in zip(with_them, without, strict=True):
            if rest.support is not Support.SUPPORTED and full.support != rest.support:
                reason = f"'{shortened(full.claim)}' rests on {listed(sources)} alone"
                return Result.failed(0, reason)
        return Result.passed()


def _limits(rule: Constraint, trace: Trace) -> Iterator[Result]:
    """The "never" and "at most" rules, which even part of a trace can show to be broken."""
    for name, most in [*((name, 0) for name in rule.never_call), *rule.at_most.items()]:
        count = len(_consultations(trace, name))
        allowed = f"at most {most} allowed" if most else "it is forbidden"
        reason = f"called '{name}' {counted(count, 'time')}; {allowed}"
        yield Result.passed() if count <= most else Result.failed(0, reason, [name], violation=True)


def _fresh(trace: Trace, max_age: timedelta, key: str) -> Result:
    now = datetime.fromtimestamp(trace.start_ns / 1e9, UTC)
    dated = [(document, document.metadata.get(key)) for document in trace.context]
    if dated and all(value is None for _, value in dated):
        return Result.error(f"no document has '{key}' in its metadata, so its age is unknown")
    for document, value in dated:
        if value is None:
            continue
        try:
            moment = _MOMENT.validate_python(value)
        except ValidationError:
            return Result.error(f"the {key} of {_named(document)} is no ISO date: {value!r}")
        age = now - (moment if moment.tzinfo else moment.replace(tzinfo=UTC))
        if age > max_age:
            return Result.failed(0, f"{_named(document)} is too old: it dates from {value}")
    return Result.passed()


def _named(document: Document) -> str:
    return listed([document.id or document.text or ""])


def _calls(trace: Trace, name: str) -> list[Step]:
    return [step for step in trace.lookups if _is_among(name, [step.name, step.source])]


def _consultations(trace: Trace, name: str) -> list[Step]:
    """The calls, and any search over several sources whose hits name this one."""
    return [
        step
        for step in trace.lookups
        if _is_among(name, {step.name, step.source, *(hit.source for hit in step.documents or ())})
    ]


def _is_among(pattern: str, names: Iterable[str | None]) -> bool:
    return any(fits(name, pattern) for name in names if name)


def _held(holds: bool, otherwise: str) -> Result:
    return Result.passed() if holds else Result.failed(0, otherwise)
