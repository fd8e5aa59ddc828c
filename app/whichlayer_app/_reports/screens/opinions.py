"""What judges said of one trial."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from whichlayer_app._reports.formats.terminal import plain
from whichlayer_app._reports.wording.numbers import score
from whichlayer_evaluators import Result
from whichlayer_evaluators._model import Opinion, Trial, shortened

_LONGEST_REASONING = 2000


def opinion_rows(trial: Trial) -> Iterator[tuple[str, RenderableType]]:
    for name, result in trial.checks.items():
        if machine := result.machine:
            found = ": ".join(filter(None, [machine.status, shortened(machine.reason, 300)]))
            yield "People", plain(f"{result.reason} (the check alone: {found})")
        if result.opinions or result.raw_reply:
            yield "Judged", _heading(name, result)
        for subject, opinions in groupby(result.opinions, _subject):
            for line in _lines(subject, list(opinions)):
                yield "Judged", line
        if result.raw_reply:
            yield "Judged", _indented(plain(f"it sent: {shortened(result.raw_reply, 400)}"), 2)
    for warning in dict.fromkeys(filter(None, (r.warning for r in trial.checks.values()))):
        yield "Warning", plain(warning, "yellow")


def _heading(name: str, result: Result) -> Text:
    return Text.assemble(
        plain(name, "bold"),
        ("" if result.score is None else f" {score(result.score)}"),
        (", the judges disagree" if result.disagreement else "", "yellow"),
        plain(f" (prompt {result.prompt_version})", "dim"),
    )


def _subject(opinion: Opinion) -> str:
    document = shortened(opinion.document_id or "", 80)
    if opinion.rank is not None:
        return f"{opinion.rank}. {document}"
    claim = "" if opinion.claim is None else f'"{shortened(opinion.claim, 200)}"'
    return f"{claim} by {document}" if document else claim


def _lines(subject: str, opinions: Sequence[Opinion]) -> Iterator[RenderableType]:
    if subject:
        yield _indented(plain(subject), 2)
    for opinion in opinions:
        notes = [] if opinion.weight == 1 else [f"weight {opinion.weight:g}"]
        notes += [] if opinion.spread is None else [f"median, spread {score(opinion.spread)}"]
        line = Text.assemble(
            plain(f"{opinion.judge}: "),
            plain(opinion.grade, "bold"),
            f" ({'; '.join(notes)})" if notes else "",
            plain(f". {shortened(opinion.reasoning, _LONGEST_REASONING)}", "dim"),
        )
        yield _indented(line, 4 if subject else 2)


def _indented(line: Text, by: int) -> Padding:
    return Padding(line, (0, 0, 0, by), expand=False)
