"""A gate's verdict: for a terminal, a pull request and CI. The reason comes last."""

from collections.abc import Callable, Iterator

from rich.console import Group

from whichlayer_app._reports.junit import Entry, junit
from whichlayer_app._reports.markup import markdown_command, markdown_table, markdown_text
from whichlayer_app._reports.terminal import Page, command, plain, table
from whichlayer_evaluators._decisions.gates import Finding, Gate, State
from whichlayer_evaluators._model import listed

_WORDS = {State.PASSED: "passed", State.FAILED: "FAILED", State.CANNOT_TELL: "cannot tell"}
_COLOURS = {State.PASSED: "green", State.FAILED: "red", State.CANNOT_TELL: "yellow"}
_MOST_NAMED = 20
_OTHER_VERIFIER = "Not like for like: another verifier graded the baseline"


def render_gate(gate: Gate) -> Page:
    rows = table("Result", "Requirement", "Found")
    rows.columns[0].no_wrap = True
    for finding in gate.findings:
        word = plain(_WORDS[finding.state], _COLOURS[finding.state])
        rows.add_row(word, plain(finding.requirement), plain(_found(finding)))
    notes = [plain(note) for note in _notes(gate)]
    # Scripts read the last line, so it is never wrapped.
    verdict = command(gate.why)
    verdict.style = f"bold {_COLOURS[gate.state]}"
    first = None
    if other := gate.regrading:
        heading = plain(_OTHER_VERIFIER, "bold yellow")
        first = Group(heading, plain(other.detail), *map(command, other.commands))
    return Page(first, plain(_title(gate), "bold"), rows, Group(*notes) if notes else None, verdict)


def gate_markdown(gate: Gate) -> Iterator[str]:
    rows = ([_WORDS[f.state], f.requirement, _found(f)] for f in gate.findings)
    blocks = [f"## {markdown_text(_title(gate))}: {_WORDS[gate.state]}"]
    if other := gate.regrading:
        blocks.append(f"> **{_OTHER_VERIFIER}.** {markdown_text(other.detail)}")
        blocks += map(markdown_command, other.commands)
    blocks += [
        markdown_table(["Result", "Requirement", "Found"], rows),
        "\n".join(f"- {markdown_text(note)}" for note in _notes(gate)),
        f"**{markdown_text(gate.why)}**",
    ]
    yield "\n\n".join(filter(None, blocks)) + "\n"


def gate_junit(gate: Gate) -> Iterator[str]:
    """A test for each requirement. One that cannot be told is an error."""
    first = [gate.regrading.detail, *gate.regrading.commands] if gate.regrading else []
    first += _caveats(gate)
    entries = [
        Entry(
            "whichlayer.gate",
            finding.requirement,
            finding.state,
            _found(finding),
            "\n".join([*first, _found(finding), *_names(finding)]),
            finding.layer,
        )
        for finding in gate.findings
    ]
    return junit(_title(gate), entries)


GATE_FORMATS: dict[str, Callable[[Gate], Iterator[str]]] = {
    "text": lambda gate: iter([str(render_gate(gate))]),
    "md": gate_markdown,
    "junit": gate_junit,
}


def _title(gate: Gate) -> str:
    return f"Gate on {gate.run}" + (f", against {gate.baseline}" if gate.baseline else "")


def _found(finding: Finding) -> str:
    return finding.detail + (f". Layer: {finding.layer}" if finding.layer else "")


def _notes(gate: Gate) -> Iterator[str]:
    yield from _caveats(gate)
    for finding in gate.findings:
        yield from _names(finding)
    yield from gate.notes


def _caveats(gate: Gate) -> list[str]:
    return [f"{caveat[0].upper()}{caveat[1:]}." for caveat in gate.caveats]


def _names(finding: Finding) -> Iterator[str]:
    for label, names in ("Missed", finding.failed[3:] and finding.failed), ("Flaky", finding.flaky):
        if names:
            yield f"{label} ({finding.requirement}): {listed(names, most=_MOST_NAMED)}."
