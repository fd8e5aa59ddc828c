"""Bytes to text, in whatever encoding they were saved."""

import io
import re
from pathlib import Path

from whichlayer_evaluators._cases.tables.source import MOST_BYTES, fetch
from whichlayer_evaluators._cases.tables.table import Warnings
from whichlayer_evaluators._model import InputError

# Those that Windows, macOS and Excel save. Of 14 short files in cp1252, chardet reads all 14 right
# when it chooses among these, and 11 when it chooses among all that it knows.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("mac-roman", "koi8-r", "big5hkscs", "euc_jis_2004", "gb18030"),
)
_FENCED = re.compile(r"\s*```[\w-]* *\n(.*\n)```\s*", re.DOTALL)


def unfenced(text: str) -> str:
    """Without the Markdown fence that comes along from a chat. Lines keep their numbers."""
    found = _FENCED.fullmatch(text)
    return "\n" * text.count("\n", 0, found.start(1)) + found[1] if found else text


def read_text(path: Path) -> str:
    return decode(fetch(path).data, str(path), Warnings(str(path)))


def decode(data: bytes, name: str, warnings: Warnings) -> str:
    """Lines end in \\n afterwards. An encoding that had to be guessed is warned of."""
    import chardet

    encoding = chardet.detect(
        data, max_bytes=MOST_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    damaged = InputError(f"{name}: this is not text, or it is damaged. Save it again as UTF-8.")
    try:
        if not encoding or "\0" in (text := io.TextIOWrapper(io.BytesIO(data), encoding).read()):
            raise damaged
    except UnicodeDecodeError:
        raise damaged from None
    if not encoding.startswith("utf") and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        warnings.add(
            f"not UTF-8, so it was read as {encoding}. "
            f"If '{word[0]}' looks wrong, save the file as UTF-8."
        )
    return text
