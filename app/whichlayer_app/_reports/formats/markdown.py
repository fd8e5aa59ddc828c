"""An outline for a pull request or a wiki, in which users' text stays text."""

import html
import re
from collections.abc import Iterator
from typing import assert_never

from whichlayer_app._reports.formats.terminal import harmless
from whichlayer_app._reports.outline import blocks as block
from whichlayer_app._reports.outline.blocks import Line, Outline, at_length, words_of

# Hosts turn these into links, mentions and emoji even when they are escaped.
_LIVE = r"(?:\w+://|www\.|[\w.+-]*@\w|#\d|:\w+:)[^\s`|\\]*(?<![.,;)'\"])"
_MARKUP = r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])"
_SPECIAL = re.compile(f"(?P<live>{_LIVE})|{_MARKUP}")
_BEFORE_A_LIST_MARK = re.compile(r"^(?=[-+])|^\d+(?=[.)](?: |$))")


def markdown(outline: Outline) -> str:
    return "\n\n".join(filter(None, _parts(outline))) + "\n"


def _parts(outline: Outline) -> Iterator[str]:
    for each in at_length(outline):
        match each:
            case block.Title():
                yield from (f"# {each.label} {_text(each.name)}", _paragraph(each.about))
                yield from _parts(each.warnings)
            case block.Paragraph(style="notice"):
                yield f"> **{_text(each.line)}**"
            case block.Paragraph(style="conclusion"):
                yield f"**{_text(each.line)}**"
            case block.Paragraph():
                yield _paragraph(each.line)
            case block.Command():
                yield _code(each.text)
            case block.Facts():
                yield "\n".join(f"- **{label}:** {_text(line)}" for label, line in each.rows)
            case block.Tags():
                yield f"**{each.label}:** {', '.join(map(_text, each.tags))}"
            case block.Figures():
                yield "## Results"
                yield "\n".join(map(_figure, [each.main, *each.others]))
                yield _paragraph((each.note or "").capitalize())
            case block.Example():
                yield f"> **“{_text(each.question)}”**\n>\n> {_paragraph(each.reason)}"
                yield _code(each.command)
            case block.Table():
                yield _table(each.without("html"))
            case block.Section():
                yield each.title and f"## {_text(each.title)}"
                yield from (each.note and f"*{_text(each.note)}.*", *_parts(each.blocks))
            case block.Callout():
                yield from (f"## {each.title}", f"**{_text(each.answer)}**: {_text(each.about)}")
                yield from _parts(each.blocks)
            case block.SideBySide():
                yield from _parts(each.blocks)
            case block.Folded():
                yield f"<details><summary>{html.escape(each.summary)}</summary>"
                yield from (*_parts(each.blocks), "</details>")
            case _:
                assert_never(each)


def _text(line: Line | block.Chart) -> str:
    """On one line, with nothing left in it that Markdown or HTML would act on."""
    words = harmless(" ".join(words_of(line).split()))
    return _SPECIAL.sub(lambda found: f"`{found[0]}`" if found["live"] else f"\\{found[0]}", words)


def _paragraph(line: Line) -> str:
    return _BEFORE_A_LIST_MARK.sub(lambda found: f"{found[0]}\\", _text(line))


def _code(text: str) -> str:
    """The fence is longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}sh\n{harmless(text)}\n{fence}"


def _figure(figure: block.Figure) -> str:
    counts = figure.counts and f" ({figure.counts})"
    interval = figure.interval and f", 95% interval {_text(figure.interval)}"
    return f"- **{figure.name.capitalize()} {_text(figure.value)}**{counts}{interval}"


def _table(table: block.Table) -> str:
    lines = [
        [_text(column.title) for column in table.columns],
        ["--:" if column.kind == "number" else "---" for column in table.columns],
        *([_text(cell) for cell in row] for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
