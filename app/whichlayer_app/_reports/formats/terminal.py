"""Text for a terminal, in which users' text cannot act as control codes or markup."""

import io
import re
from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

WIDEST = 100

# Control codes, the marks that reorder a line, and halves of a surrogate pair.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """The text with whatever a terminal would obey written out, as in \\x1b."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def plain(text: str, style: str = "") -> Text:
    return Text(harmless(text), style=style, overflow="fold")


def command(text: str) -> Text:
    """A line to be copied, and so never wrapped."""
    return Text(harmless(text), style="cyan", no_wrap=True, overflow="ignore")


def table(*headers: str) -> Table:
    """A table with no lines. A header that starts with > heads a column of figures."""
    made = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        if header.startswith(">"):
            made.add_column(plain(header[1:]), justify="right", no_wrap=True)
        else:
            made.add_column(plain(header), overflow="fold")
    return made


def labelled(rows: Iterable[tuple[str, RenderableType]], width: int) -> Table:
    """Paragraphs with their labels in the margin. A label is not repeated."""
    grid = Table.grid(expand=True)
    grid.add_column(style="bold", width=width, no_wrap=True)
    grid.add_column(ratio=1, overflow="fold")
    last = None
    for label, content in rows:
        grid.add_row("" if label == last else label, content)
        last = label
    return grid


class Page:
    """Blocks with a blank line between them. Print it with rich, or take its str()."""

    def __init__(self, *blocks: RenderableType | None) -> None:
        self._blocks = [block for block in blocks if block is not None]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        options = options.update_width(min(options.max_width, WIDEST))
        spaced = [part for block in self._blocks for part in (Text(), block)][1:]
        for line in Segment.split_lines(console.render(Group(*spaced), options)):
            while line and not line[-1].text.strip():
                line.pop()
            if line:
                line[-1] = Segment(line[-1].text.rstrip(), line[-1].style)
            yield from line
            yield Segment.line()

    def __str__(self) -> str:
        text = io.StringIO()
        Console(file=text, width=WIDEST, color_system=None, force_jupyter=False).print(
            self, crop=False
        )
        return text.getvalue()
