"""The blocks of an outline. Their text is plain, and each format escapes all of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Tone = Literal["", "good", "bad", "warn", "muted", "layer"]


class Trials(NamedTuple):
    """A link to the trials that match these filters of `find_trials`.

    The filter `behind` names a requirement of the run's verdict, for the trials that it lists.
    """

    filters: Mapping[str, str]
    run: Literal["base", "new"] | None = None
    """In a comparison, whose trials."""
    as_compared: bool = False
    """Whether the filters are about the comparison's grading, and not the run's own."""


class OneTrial(NamedTuple):
    """A link to a trial. With no number, to the case's first that failed."""

    case: str
    trial: int | None = None


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    tone: Tone = ""
    style: Literal["", "bold", "badge"] = ""
    link: Trials | OneTrial | None = None
    hint: str = ""


Line = str | Phrase | tuple[str | Phrase, ...]
Fact = tuple[str, Line]
"""A label and a line."""


@dataclass(frozen=True, slots=True)
class Chart:
    """A cell that draws figures which its row also gives as text."""

    kind: Literal["bar", "interval", "funnel", "change"]
    values: tuple[float | str | None, ...]
    """The arguments of the macro of that name in parts.html."""


class Column(NamedTuple):
    title: str
    kind: Literal["name", "text", "number", "explanation", "html", "markdown"] = "text"
    """A terminal has no room for an explanation. Charts and bare links are for HTML alone, and
    what stands in for a link is for Markdown."""
    minor: bool = False
    """Whether a narrow page leaves it out."""


class Figure(NamedTuple):
    name: str
    value: str
    """A mean, or a range."""
    counts: str
    interval: str
    meaning: str
    link: Trials


@dataclass(frozen=True, slots=True)
class Title:
    label: str
    name: str
    about: str
    warnings: "Outline" = ()


@dataclass(frozen=True, slots=True)
class Paragraph:
    line: Line
    tone: Tone = ""
    style: Literal["", "notice", "conclusion"] = ""
    wraps: bool = True


@dataclass(frozen=True, slots=True)
class Command:
    """A line for the reader to copy into a shell."""

    text: str


@dataclass(frozen=True, slots=True)
class Facts:
    rows: Sequence[Fact]


@dataclass(frozen=True, slots=True)
class Tags:
    label: str
    tags: Sequence[Phrase]


@dataclass(frozen=True, slots=True)
class Figures:
    main: Figure
    others: Sequence[Figure]
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Example:
    """A trial to look at, by its link or by the command that explains it."""

    question: str
    reason: str
    link: Phrase
    command: str


@dataclass(frozen=True, slots=True)
class Table:
    label: str
    """For a screen reader."""
    columns: Sequence[Column]
    rows: Sequence[Sequence[Line | Chart]]
    may_be_cut: bool = False
    """Whether a format with little room may show the first rows alone."""

    def without(self, *kinds: str) -> "Table":
        """The table less the columns of these kinds."""
        kept = [index for index, column in enumerate(self.columns) if column.kind not in kinds]
        rows = [[row[index] for index in kept] for row in self.rows]
        return Table(self.label, [self.columns[index] for index in kept], rows, self.may_be_cut)


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: "Outline"
    note: str = ""
    tone: Tone = ""
    """A terminal shows the title only of a section that has a tone."""


@dataclass(frozen=True, slots=True)
class Callout:
    """A section that opens with its answer in a word or two, such as the layer to fix."""

    title: str
    answer: Phrase
    about: str
    blocks: "Outline"


@dataclass(frozen=True, slots=True)
class SideBySide:
    blocks: "Outline"


@dataclass(frozen=True, slots=True)
class Folded:
    """Blocks that the reader opens with a click, in a format that has clicks."""

    summary: str
    blocks: "Outline"


@dataclass(frozen=True, slots=True, kw_only=True)
class ByLength:
    """The same facts at two lengths: `short` for one screen, and `full` for a document."""

    short: "Outline" = ()
    full: "Outline" = ()


Content = Title | Paragraph | Command | Facts | Tags | Figures | Example | Table
Block = Content | Section | Callout | SideBySide | Folded
"""All that a format must render."""
Outline = Sequence[Block | ByLength]


def at_length(outline: Iterable[Block | ByLength], full: bool = True) -> Iterator[Block]:
    for block in outline:
        if isinstance(block, ByLength):
            yield from at_length(block.full if full else block.short, full)
        else:
            yield block


def phrases(line: Line | Chart) -> list[Phrase]:
    if isinstance(line, Chart):
        return []
    parts = line if isinstance(line, tuple) else (line,)
    return [Phrase(part) if isinstance(part, str) else part for part in parts]


def words_of(line: Line | Chart) -> str:
    return "".join(phrase.text for phrase in phrases(line))
