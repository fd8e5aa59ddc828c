"""A run's reliability, in words."""

from collections.abc import Iterator, Sequence

from whichlayer_app._reports.wording.numbers import percent, span
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs.totals import Reliability, Summary
from whichlayer_evaluators._statistics import Detectable, Icc, PassK

_MEANINGS = {
    "good": "a case mostly ends the same way each time",
    "moderate": "a single trial of a case can mislead",
    "poor": "chance decides more than the case does",
}
_SHOWN_KS = 4
_SHOWN_FLAKY = 3


def reliability_facts(summary: Summary) -> Iterator[tuple[str, str]]:
    found = summary.reliability
    if lines := [line for line in (_passes(found.pass_k), _over_trials(found)) if line]:
        caveat = ["among graded trials alone:"] if summary.rates["pass_rate"].is_wide else []
        yield from (("Repeats", line) for line in (*caveat, *lines))
    if agreement := _consistency(found):
        yield "ICC", agreement
    if found.flaky:
        shown = [
            f"{shortened(each.case, 16)} {each.passed:,}/{each.graded:,}"
            for each in found.flaky[:_SHOWN_FLAKY]
        ]
        more = f" and {len(rest):,} more" if (rest := found.flaky[_SHOWN_FLAKY:]) else ""
        yield "Flaky", f"{_flaky_count(found)}: {', '.join(shown)}{more}"
    if found.detectable:
        yield "Detects", _what_it_detects(found.detectable)


def _flaky_count(found: Reliability) -> str:
    return f"{len(found.flaky):,} of {counted(found.repeated_cases, 'repeated case')}"


def _over_trials(found: Reliability) -> str | None:
    if (rates := found.over_trials) is None:
        return None
    spread = span(rates.least, rates.most, percent)
    return f"pass rate by trial: median {percent(rates.median)}, range {spread}"


def _consistency(found: Reliability) -> str | None:
    if found.icc is not None:
        return _icc(found.icc)
    if not found.repeated_cases:
        return None
    return f"none, since {'only one case was graded' if found.cases < 2 else 'all ended alike'}"


def _what_it_detects(found: Detectable) -> str:
    needs = counted(found.cases_needed, "case")
    if found.trials_needed is not None:
        needs += f" or {counted(found.trials_needed, 'trial')}"
    goal = f"{_points(found.smaller)} points take {needs}"
    if found.change is None:
        return f"no change reliably, with so few cases; {goal}"
    size = f"a change of {_points(found.change)} points"
    if found.whole_cases is None:
        size += " (but not whole cases breaking)"
    elif _points(found.whole_cases) != _points(found.change):
        size += f" ({_points(found.whole_cases)} if whole cases break)"
    return f"{size}; {goal}"


def _passes(table: Sequence[PassK]) -> str | None:
    """k = 1 is the pass rate again. Of a long table, the first rows and the last."""
    rows = list(table[1:])
    del rows[_SHOWN_KS - 1 : -1]
    if not rows:
        return None
    ks = ", ".join(str(row.k) for row in rows)
    every = ", ".join(percent(row.pass_all) for row in rows)
    some = ", ".join(percent(row.pass_any) for row in rows)
    said = f"of {ks} trials, all pass (pass^k) {every} and any (pass@k) {some}"
    if all(row.cases == table[0].cases for row in rows):
        return said
    return f"{said}, over the {', '.join(f'{row.cases:,}' for row in rows)} cases with that many"


def _icc(found: Icc) -> str:
    return (
        f"{_correlation(found.value)} ({span(found.low, found.high, _correlation)}),"
        f" {found.rating}: {_MEANINGS[found.rating]}."
        f" Variance between cases {found.between:.3f}, within a case {found.within:.3f}"
    )


def _correlation(value: float) -> str:
    """Rounding never lifts it into a better rating."""
    text = f"{value:z.2f}"
    return (
        f"{float(text) - 0.01:.2f}"
        if text in ("0.50", "0.75") and value < float(text) - 1e-12
        else text
    )


def _points(share: float) -> str:
    return f"{share * 100:.{0 if share >= 0.095 else 1 if share >= 0.001 else 2}f}"
