"""An outline as HTML. It is not a template, since macros for each cell doubled a page's time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import assert_never

from markupsafe import Markup, escape

from whichlayer_app._reports.outline import blocks as block
from whichlayer_app._reports.outline.blocks import Line, Outline, Phrase, at_length, phrases

_MOST_ROWS = 50
_UNTITLED = '<span class="visually-hidden">More</span>'


@dataclass(frozen=True, slots=True)
class HtmlRenderer:
    address: Callable[[block.Trials | block.OneTrial], str | None]
    """Where a link leads on this page. None leaves it as text."""
    macros: Mapping[str, Callable[..., str]]
    """Those of parts.html."""
    buttons: str = ""
    """They stand beside a title."""

    def render(self, outline: Outline) -> Markup:
        return Markup("\n".join(map(self._block, at_length(outline))))

    def _block(self, each: block.Block) -> str:
        match each:
            case block.Title():
                title = f"<div><h1>{escape(each.name)}</h1><p>{escape(each.about)}</p></div>"
                warnings = self.render(each.warnings)
                return f'<div class="heading">{title}{escape(self.buttons)}</div>{warnings}'
            case block.Paragraph():
                return f'<p class="{each.style} {each.tone}">{self._line(each.line)}</p>'
            case block.Command():
                return f"<pre>{escape(each.text)}</pre>"
            case block.Facts():
                return self._facts(each)
            case block.Tags():
                tags = " ".join(map(self._phrase, each.tags))
                return f'<p class="row"><span class="muted">{escape(each.label)}</span> {tags}</p>'
            case block.Figures():
                tiles = "".join(map(self._figure, [each.main, *each.others]))
                note = each.note and f'<p class="muted">{escape(each.note.capitalize())}.</p>'
                return f'<div class="stats">{tiles}</div>{note or ""}'
            case block.Example():
                return (
                    f'<div class="example stack tight"><p><strong>“{escape(each.question)}”'
                    f"</strong></p><p>{escape(each.reason)}</p><p>{self._line(each.link)}</p></div>"
                )
            case block.Table():
                return self._table(each)
            case block.Section():
                return (
                    f'<section class="card stack tight{each.tone and " edge-" + each.tone}">'
                    f'<div class="heading"><h2>{escape(each.title)}</h2><span class="muted small">'
                    f"{escape(each.note)}</span></div>{self.render(each.blocks)}</section>"
                )
            case block.Callout():
                answer = self._phrase(replace(each.answer, text=each.answer.text.capitalize()))
                return (
                    f'<section class="card stack callout edge-{each.answer.tone}">'
                    f'<h2>{escape(each.title)}</h2><p class="verdict">{answer}'
                    f" <span>{escape(each.about)}</span></p>{self.render(each.blocks)}</section>"
                )
            case block.SideBySide():
                return f'<div class="columns equal-height">{self.render(each.blocks)}</div>'
            case block.Folded():
                return (
                    f'<details class="folded"><summary>{escape(each.summary)}</summary>'
                    f'<div class="stack footnote">{self.render(each.blocks)}</div></details>'
                )
            case _:
                assert_never(each)

    def _line(self, line: Line) -> str:
        if isinstance(line, str):
            return escape(line)
        parts = phrases(line)
        return "".join([self._phrase(each, among_text=len(parts) > 1) for each in parts])

    def _phrase(self, phrase: Phrase, among_text: bool = False) -> str:
        href = self.address(phrase.link) if phrase.link else None
        look = f"{phrase.tone} {phrase.style}{' underlined' if href and among_text else ''}".strip()
        given = ("class", look), ("title", phrase.hint), ("href", href)
        attributes = "".join([f' {name}="{escape(value)}"' for name, value in given if value])
        symbol = self.macros["symbol"](phrase.tone) if phrase.style == "badge" else ""
        tag, text = "a" if href else "span", escape(phrase.text)
        return f"<{tag}{attributes}>{symbol}{text}</{tag}>" if attributes else text

    def _facts(self, facts: block.Facts) -> str:
        parts = []
        for label, rows in groupby(facts.rows, lambda row: row[0]):
            parts += [f"<dt>{escape(label)}</dt>", *(f"<dd>{self._line(r[1])}</dd>" for r in rows)]
        return f'<dl class="facts">{"".join(parts)}</dl>'

    def _figure(self, figure: block.Figure) -> str:
        meaning, counts = figure.meaning, figure.counts
        about = f"{meaning} ({counts})" if meaning and counts else meaning or counts
        interval = figure.interval and f"<span>95% interval {escape(figure.interval)}</span>"
        return (
            f'<a class="stat" href="{escape(self.address(figure.link))}">'
            f"<span>{escape(figure.name.capitalize())}</span> <strong>{escape(figure.value)}"
            f"</strong> <span>{escape(about)}</span> {interval}</a>"
        )

    def _table(self, table: block.Table) -> str:
        table = table.without("markdown")
        shown = table.rows[:_MOST_ROWS] if table.may_be_cut else table.rows
        head = "".join(
            f'<th scope="col" class="{_look(column)}">{escape(column.title) or _UNTITLED}</th>'
            for column in table.columns
        )
        body = "\n".join(f"<tr>{''.join(map(self._cell, table.columns, r))}</tr>" for r in shown)
        content = Markup(f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>")
        made = self.macros["table"](table.label, caller=lambda: content)
        if len(shown) == len(table.rows):
            return made
        cut = f"The first {_MOST_ROWS} of {len(table.rows):,}. Markdown and JSON list them all."
        return f'{made}<p class="muted">{cut}</p>'

    def _cell(self, column: block.Column, cell: Line | block.Chart) -> str:
        if isinstance(cell, block.Chart):
            chart = self.macros[cell.kind](*cell.values)
            return f'<td class="{_look(column)} chart-{cell.kind}">{chart}</td>'
        if column.kind == "name":
            return f'<th scope="row" class="{_look(column)}">{self._line(cell)}</th>'
        return f'<td class="{_look(column)}">{self._line(cell)}</td>'


def _look(column: block.Column) -> str:
    return f"{column.kind}-column{' minor' if column.minor else ''}"
