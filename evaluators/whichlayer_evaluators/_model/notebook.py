"""HTML for a cell of a notebook. Every text is escaped, and the notebook gives the style."""

from collections.abc import Iterable, Sequence
from html import escape


def html_text(text: str, *, bold: bool = False) -> str:
    return f"<p><strong>{_escaped(text)}</strong></p>" if bold else f"<p>{_escaped(text)}</p>"


def html_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Nothing, if there are no rows."""
    body = "".join(_row("td", row) for row in rows)
    return body and f"<table><thead>{_row('th', headers)}</thead><tbody>{body}</tbody></table>"


def html_block(*parts: str) -> str:
    # Without these classes, Jupyter sets the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(tag: str, cells: Sequence[object]) -> str:
    texts = ("" if cell is None else _escaped(str(cell)) for cell in cells)
    inside = "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts)
    return f"<tr>{inside}</tr>"


def _escaped(text: str) -> str:
    # Half of a surrogate pair has no UTF-8, and would stop the notebook from being saved.
    return escape(text.encode(errors="replace").decode())
