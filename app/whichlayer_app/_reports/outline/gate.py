"""A gate's verdict: as the gate gives it, and as a run keeps it."""

from collections.abc import Iterator

from whichlayer_app._reports.outline.blocks import (
    Block,
    ByLength,
    Callout,
    Column,
    Command,
    Facts,
    Line,
    OneTrial,
    Outline,
    Paragraph,
    Phrase,
    Section,
    Table,
    Tone,
    Trials,
)
from whichlayer_app._reports.wording import gate as say
from whichlayer_evaluators._decisions.gates import Gate, State, trials_behind
from whichlayer_evaluators._model import counted
from whichlayer_evaluators._runs import Run, verdict_of

# Under pytest each case is a requirement.
_MOST_MISSES = 20
_RESULTS = {
    State.PASSED: Phrase("passed", "good", "badge"),
    State.FAILED: Phrase("FAILED", "bad", "badge"),
    State.CANNOT_TELL: Phrase("cannot tell", "warn", "badge"),
}
ANSWERS: dict[str, tuple[str, Tone]] = {
    "passed": ("Ship", "good"),
    "failed": ("Don't ship", "bad"),
    "cannot tell": ("Cannot tell", "warn"),
    "pending": ("Cannot tell yet", "warn"),
}
"""What a reader is told, for each state of a kept verdict."""


def gate_outline(gate: Gate) -> Outline:
    result = _RESULTS[gate.state]
    blocks: list[Block] = []
    if other := gate.regrading:
        warning = "Not like for like: another verifier graded the baseline"
        blocks += [Paragraph(warning, "warn", "conclusion"), Paragraph(other.detail)]
        blocks += map(Command, other.commands)
    rows: list[list[Line]] = [
        [_RESULTS[each.state], each.requirement, say.found(each)] for each in gate.findings
    ]
    columns = Column("Result"), Column("Requirement", "name"), Column("Found")
    blocks += [Table("Requirements", columns, rows), *map(Paragraph, say.notes(gate))]
    # Scripts read the last line.
    blocks.append(Paragraph(gate.why, result.tone, "conclusion", wraps=False))
    return [Section(f"{say.title(gate)}: {result.text}", blocks, tone=result.tone)]


def verdict_blocks(run: Run, pending: bool = True) -> Iterator[Callout]:
    """Nothing for a run that was never gated."""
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
    blocks: list[Block | ByLength] = [Paragraph(verdict.why)] if verdict.why else []
    if missed := verdict.missed[:_MOST_MISSES]:
        columns = Column("Result"), Column("Requirement", "name"), Column("", "html")
        rows: list[list[Line]] = [[_RESULTS[State.FAILED], m, _link(m, run)] for m in missed]
        # The reason names the first.
        short = [Facts([("Missed", "; ".join(missed))])] if missed[1:] else []
        blocks.append(ByLength(short=short, full=[Table("Requirements", columns, rows)]))
    if more := verdict.missed[_MOST_MISSES:]:
        blocks.append(Paragraph(f"And {len(more):,} more, which the JSON report lists.", "muted"))
    yield Callout("Verdict", Phrase(*ANSWERS[verdict.state]), about, blocks)


def _link(requirement: str, run: Run) -> Line:
    if not (filters := trials_behind(requirement, run.summary)):
        return ""
    link = OneTrial(filters["case"]) if "case" in filters else Trials(filters)
    return Phrase("See the trials", link=link)
