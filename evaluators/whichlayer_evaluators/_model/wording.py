"""Phrases that reasons and messages share."""

from collections.abc import Iterable


def listed(items: Iterable[str], *, most: int = 5) -> str:
    """Quote and join: 'a', 'b' and 'c'. Beyond `most`, the rest are counted."""
    quoted = [f"'{shortened(item)}'" for item in items]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percentage(share: float) -> str:
    """Rounding never turns a near miss into 100%, or a few into 0."""
    text = f"{share:.0%}"
    if text == "100%" and share < 1:
        return ">99%"
    return "<1%" if text == "0%" and share > 0 else text


def shortened(text: str, most: int = 100) -> str:
    """The text on one line, cut to `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"
