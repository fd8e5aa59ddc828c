"""JUnit XML, which CI systems show as tests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.sax.saxutils import escape, quoteattr

from whichlayer_app._reports.formats.case_tests import case_results
from whichlayer_app._reports.formats.terminal import harmless
from whichlayer_app._reports.wording import gate as say
from whichlayer_app._reports.wording.run import unfinished
from whichlayer_evaluators._decisions.gates import Gate, State, findings_beyond_cases
from whichlayer_evaluators._runs import Run

# With what `harmless` writes out, these are all the characters that XML 1.0 cannot hold.
_NOT_XML = re.compile("[\ufffe\uffff]")
_TAGS: dict[State, Literal["failure", "error"]] = {
    State.FAILED: "failure",
    State.CANNOT_TELL: "error",
}


@dataclass(frozen=True, slots=True)
class JunitCase:
    group: str
    name: str
    state: State
    message: str
    detail: str = ""
    kind: str | None = None
    seconds: float = 0


def junit_report(run: Run) -> Iterator[str]:
    """A test for each case. An ungraded case is an error, since CI shows a skip as green."""
    entries = [
        JunitCase(
            f"whichlayer.{case.scenario or 'cases'}",
            case.id,
            case.state,
            case.headline,
            case.diagnosis,
            case.cause,
            case.seconds,
        )
        for case in case_results(run)
    ]
    if problem := unfinished(run) or (None if entries else "This run has no trials."):
        entries.append(JunitCase("whichlayer", "the run is complete", State.CANNOT_TELL, problem))
    else:
        others = findings_beyond_cases(run, all(each.state is State.PASSED for each in entries))
        entries += (JunitCase("whichlayer", f.requirement, f.state, f.detail) for f in others)
    return _document(run.name, entries)


def gate_junit(gate: Gate) -> Iterator[str]:
    """A test for each requirement. One that cannot be told is an error."""
    first = [gate.regrading.detail, *gate.regrading.commands] if gate.regrading else []
    first += say.caveats(gate)
    entries = [
        JunitCase(
            "whichlayer.gate",
            finding.requirement,
            finding.state,
            say.found(finding),
            "\n".join([*first, say.found(finding), *say.named_cases(finding)]),
            finding.layer,
        )
        for finding in gate.findings
    ]
    return _document(say.title(gate), entries)


def _document(name: str, entries: Sequence[JunitCase]) -> Iterator[str]:
    states = Counter(entry.state for entry in entries)
    totals = _attributes(
        name=name,
        tests=len(entries),
        failures=states[State.FAILED],
        errors=states[State.CANNOT_TELL],
        time=f"{sum(entry.seconds for entry in entries):.3f}",
    )
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield f'<testsuites {totals}>\n  <testsuite {totals} skipped="0">\n'
    for entry in entries:
        case = _attributes(classname=entry.group, name=entry.name, time=f"{entry.seconds:.3f}")
        text = escape(_legal(entry.detail or entry.message))
        if tag := _TAGS.get(entry.state):
            about = _attributes(message=entry.message, type=entry.kind or tag)
            inside = f"<{tag} {about}>{text}</{tag}>"
        else:
            inside = f"<system-out>{text}</system-out>"
        yield f"    <testcase {case}>\n      {inside}\n    </testcase>\n"
    yield "  </testsuite>\n</testsuites>\n"


def _attributes(**values: object) -> str:
    return " ".join(f"{name}={quoteattr(_legal(str(value)))}" for name, value in values.items())


def _legal(text: str) -> str:
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], harmless(text))
