"""A gate's verdict: as the gate gives it, and as a run keeps it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from whichlayer_app._reports.outline.blocks import (
    Block,
    ByLength,
    Callout,
    Column,
    Command,
    Folded,
    Line,
    Outline,
    Paragraph,
    Phrase,
    Section,
    Table,
    Tone,
    Trials,
)
from whichlayer_app._reports.wording import gate as say
from whichlayer_evaluators._decisions.gates import Gate
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs import KeptFinding, Run, verdict_of

# Under pytest each case is a requirement.
_MOST_MISSES = 20
_COLUMNS = Column("Result"), Column("Requirement", "name"), Column("Found")
_RESULTS = {
    "passed": Phrase("passed", "good", "badge"),
    "failed": Phrase("FAILED", "bad", "badge"),
    "cannot tell": Phrase("cannot tell", "warn", "badge"),
}
ANSWERS: dict[str, tuple[str, Tone]] = {
    "passed": ("Ship", "good"),
    "failed": ("Don't ship", "bad"),
    "cannot tell": ("Cannot tell", "warn"),
    "pending": ("Cannot tell yet", "warn"),
}
"""What a reader is told, for each state of a kept verdict."""


def gate_outline(gate: Gate) -> Outline:
    result = _RESULTS[gate.state.word]
    blocks: list[Block] = []
    if other := gate.regrading:
        warning = "Not like for like: another verifier graded the baseline"
        blocks += [Paragraph(warning, "warn", "conclusion"), Paragraph(other.detail)]
        blocks += map(Command, other.commands)
    rows: list[list[Line]] = [
        [_RESULTS[each.state.word], each.requirement, say.found(each)] for each in gate.findings
    ]
    blocks += [Table("Requirements", _COLUMNS, rows), *map(Paragraph, say.notes(gate))]
    # Scripts read the last line.
    blocks.append(Paragraph(gate.why, result.tone, "conclusion", wraps=False))
    return [Section(f"{say.title(gate)}: {result.text}", blocks, tone=result.tone)]


def verdict_blocks(
    run: Run, pending: bool = True, side: Literal["new"] | None = None
) -> Iterator[Callout]:
    """Nothing for a run that was never gated. `side` is the run's, in a comparison."""
    if (verdict := verdict_of(run)) is None or (verdict.state == "pending" and not pending):
        return
    about = {
        "passed": "every requirement is met",
        "failed": f"{counted(len(verdict.missed), 'requirement')} missed",
        "cannot tell": "the gate could not decide",
        "pending": "the gate has not been applied to this run",
    }[verdict.state]
    if verdict.baseline:
        about += f", against {verdict.baseline}"
    unmet = [each for each in verdict.findings if each.state != "passed"][:_MOST_MISSES]
    met = [each for each in verdict.findings if each.state == "passed"]
    blocks: list[Block | ByLength] = [Paragraph(verdict.why)] if verdict.why else []
    if verdict.state == "pending" and run.finished:
        blocks.append(Command(f"whichlayer gate {run.id}"))
    # The reason gives the first, so a table of one adds only the link to its trials.
    if unmet[1:] or verdict.missed or any(each.behind for each in unmet):
        table = _table("Requirements not met", unmet, side)
        blocks.append(ByLength(short=[table] if unmet[1:] else [], full=[table]))
    if more := verdict.missed[_MOST_MISSES:]:
        blocks.append(Paragraph(f"And {len(more):,} more, which the JSON report lists.", "muted"))
    if met:
        table = _table("Requirements met", met, side)
        blocks.append(ByLength(full=[Folded("The requirements that are met", [table])]))
    title = f"Verdict on {run.name}" if side else "Verdict"
    yield Callout(title, Phrase(*ANSWERS[verdict.state]), about, blocks)


def _table(label: str, findings: Sequence[KeptFinding], side: Literal["new"] | None) -> Table:
    rows: list[list[Line]] = [
        [_RESULTS[each.state], each.requirement, say.found(each), _link(each, side), _cases(each)]
        for each in findings
    ]
    return Table(label, [*_COLUMNS, Column("", "html"), Column("Trials", "markdown")], rows)


def _cases(finding: KeptFinding) -> str:
    if (behind := finding.behind) is None or not behind.cases:
        return ""
    names = ", ".join(shortened(case, 40) for case in behind.cases)
    return names if behind.size == len(behind.cases) else f"{behind.size:,}, as in {names}"


def _link(finding: KeptFinding, side: Literal["new"] | None) -> Line:
    if (behind := finding.behind) is None:
        return ""
    link = Trials(behind.filters or {"behind": finding.requirement}, side)
    return Phrase("See the trial" if behind.size == 1 else f"See {behind.size:,} trials", link=link)
