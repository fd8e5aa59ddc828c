"""Markdown in which users' words can only ever be words."""

import re
from collections.abc import Iterable, Sequence

from whichlayer_app._reports.terminal import harmless

# Hosts turn these into links, mentions and emoji even when they are escaped.
_LIVE = r"(?:\w+://|www\.|[\w.+-]*@\w|#\d|:\w+:)[^\s`|\\]*(?<![.,;)'\"])"
_MARKUP = r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])"
_SPECIAL = re.compile(f"(?P<live>{_LIVE})|{_MARKUP}")


def markdown_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A header that starts with > heads a column of figures."""
    lines = [
        [header.removeprefix(">") for header in headers],
        ["--:" if header.startswith(">") else "---" for header in headers],
        *([markdown_text(str(cell)) for cell in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def markdown_text(text: str) -> str:
    """The text on one line, with nothing left in it that Markdown or HTML would act on."""
    line = harmless(" ".join(text.split()))
    return _SPECIAL.sub(lambda found: f"`{found[0]}`" if found["live"] else f"\\{found[0]}", line)


def markdown_command(line: str) -> str:
    """A fenced block. It is one line that starts with a word, so nothing in it ends the fence."""
    one_line = harmless(line).replace("\n", " ")
    return f"```sh\n{one_line}\n```"
