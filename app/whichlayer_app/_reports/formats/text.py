"""An outline for a terminal: labels in a margin, and tables with no lines."""

from collections.abc import Iterator
from itertools import groupby
from typing import assert_never

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from whichlayer_app._reports.formats.terminal import Page, command, labelled, plain, table
from whichlayer_app._reports.outline import blocks as block
from whichlayer_app._reports.outline.blocks import Line, Outline, at_length, phrases

COLOURS = {"": "", "good": "green", "bad": "red", "warn": "yellow", "muted": "dim", "layer": ""}

_MARGIN = 12
_MOST_ROWS = 9
_BLANK_LINE = None

_Parts = Iterator[RenderableType | None]


def text_page(outline: Outline, *, full: bool = False) -> Page:
    """About a screen, unless `full`."""
    groups = groupby(_parts(outline, full), lambda part: part is _BLANK_LINE)
    return Page(*(Group(*(p for p in own if p is not None)) for blank, own in groups if not blank))


def plain_text(outline: Outline) -> str:
    return str(text_page(outline))


def styled(line: Line | block.Chart, style: str = "") -> Text:
    text = plain("", style)
    for each in phrases(line):
        text += plain(each.text, f"{'bold' * (each.style == 'bold')} {COLOURS[each.tone]}".strip())
    return text


def _parts(outline: Outline, full: bool, indented: bool = False) -> _Parts:
    for each in at_length(outline, full):
        match each:
            case block.Title():
                yield from _parts(each.warnings, full)
                yield _in_margin(each.label, plain(each.name, "bold"), f": {each.about}")
            case block.Paragraph():
                yield from _paragraph(each, indented)
            case block.Command():
                yield command(each.text)
            case block.Facts():
                yield labelled(((label, styled(line)) for label, line in each.rows), _MARGIN)
            case block.Tags():
                yield _in_margin(each.label, ", ".join(tag.text for tag in each.tags))
            case block.Figures():
                yield from _figures(each)
            case block.Example():
                yield _in_margin("", plain(f'"{each.question}"', "italic"))
                yield _in_margin("", each.reason)
                yield command(" " * _MARGIN + each.command)
            case block.Table():
                yield from (_BLANK_LINE, _table(each, full))
            case block.Section():
                yield from _section(each, full)
            case block.Callout():
                answer = styled(each.answer, "bold")
                yield from (_BLANK_LINE, _in_margin(each.title, answer, f": {each.about}"))
                yield from (*_parts(each.blocks, full, indented=True), _BLANK_LINE)
            case block.SideBySide():
                yield from _side_by_side(each, full)
            case block.Folded():
                yield from _parts(each.blocks, full)
            case _:
                assert_never(each)


def _in_margin(label: str, *pieces: Text | str) -> Table:
    line = Text.assemble(*(plain(p) if isinstance(p, str) else p for p in pieces), overflow="fold")
    return labelled([(label, line)], _MARGIN)


def _paragraph(paragraph: block.Paragraph, indented: bool) -> _Parts:
    text = styled(paragraph.line, f"{'bold' * bool(paragraph.style)} {COLOURS[paragraph.tone]}")
    if not paragraph.wraps:
        text.no_wrap, text.overflow = True, "ignore"
    if paragraph.style == "conclusion":
        yield _BLANK_LINE
    yield _in_margin("", text) if indented else text


def _figures(figures: block.Figures) -> _Parts:
    main = figures.main
    interval = main.interval and f", 95% interval {main.interval}"
    about = f" ({main.counts}){interval}"
    yield _in_margin(main.name.capitalize(), plain(main.value, "bold"), about)
    others = ", ".join(map(_figure, figures.others))
    yield from (_in_margin("", line) for line in (others, figures.note) if line)


def _figure(figure: block.Figure) -> str:
    basis = ", ".join(filter(None, (figure.counts, figure.interval)))
    return f"{figure.name} {figure.value}" + (basis and f" ({basis})")


def _section(section: block.Section, full: bool) -> _Parts:
    blocks = list(at_length(section.blocks, full))
    # Facts run on from the section before, since their labels set them apart.
    apart = section.tone or not all(isinstance(each, block.Facts) for each in blocks)
    if apart:
        yield _BLANK_LINE
    if section.tone:
        yield plain(section.title, f"bold {COLOURS[section.tone]}")
    for each, following in zip(blocks, [*blocks[1:], None], strict=False):
        yield from _parts([each], full)
        is_footnote = isinstance(following, block.Paragraph) and following.tone == "muted"
        if isinstance(each, block.Table) and not is_footnote:
            yield _BLANK_LINE
    if blocks and isinstance(blocks[-1], block.Paragraph) and section.title:
        yield _BLANK_LINE


def _side_by_side(row: block.SideBySide, full: bool) -> _Parts:
    """Only tables are narrow enough."""
    sections = at_length(row.blocks, full)
    inner = [b for s in sections for b in (s.blocks if isinstance(s, block.Section) else [s])]
    tables = [_table(each, full) for each in inner if isinstance(each, block.Table)]
    if len(tables) == len(inner):
        yield from (_BLANK_LINE, Columns(tables, padding=(1, 4)), _BLANK_LINE)
    else:
        yield from _parts(row.blocks, full)


def _table(given: block.Table, full: bool) -> Table:
    given = given.without("html", "markdown", "explanation")
    made = table(*(f"{'>' * (column.kind == 'number')}{column.title}" for column in given.columns))
    shown = given.rows[:_MOST_ROWS] if given.may_be_cut and not full else given.rows
    for row in shown:
        made.add_row(*map(styled, row))
        for column, cell in zip(made.columns, row, strict=True):
            column.no_wrap |= isinstance(cell, block.Phrase) and cell.style == "badge"
    if hidden := len(given.rows) - len(shown):
        made.caption, made.caption_justify = f"and {hidden:,} more, in --format md", "left"
    return made
