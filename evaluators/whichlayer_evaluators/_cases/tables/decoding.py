"""Bytes to text, in whatever encoding they were saved."""

import codecs
import re
from pathlib import Path

from whichlayer_evaluators._cases.tables.source import fetch
from whichlayer_evaluators._cases.tables.table import Warnings
from whichlayer_evaluators._model import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_WESTERN = ("cp1252", "mac_roman", "cp850")
_OTHERS = [
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
]
_LETTERS = "a-zà-öø-ÿœßA-ZÀ-ÖØ-ÞŒ"
# What Western text lacks, and text decoded with the wrong table is full of.
_GARBLED = re.compile(
    rf"[^\x00-\x7f{_LETTERS}\xa0€£¥¢§©®™°±²³µ·×÷¼½¾ºª¿¡«»‘’‚“”„–—…•´]"
    rf"|[{_LETTERS}][£¥¢§©±³¼½¾¿¡‚„•÷][{_LETTERS}]|[a-z][À-ÖØ-Þ]|[À-ÖØ-öø-ÿ]{{4}}|[ðþÐÞ]"
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_FENCED = re.compile(r"\s*```[\w-]* *\n(.*\n)```\s*", re.DOTALL)


def unfenced(text: str) -> str:
    """Without the Markdown fence that comes along from a chat. Lines keep their numbers."""
    found = _FENCED.fullmatch(text)
    return "\n" * text.count("\n", 0, found.start(1)) + found[1] if found else text


def read_text(path: Path) -> str:
    return decode(fetch(path).data, str(path), Warnings(str(path)))


def decode(data: bytes, name: str, warnings: Warnings) -> str:
    """Lines end in \\n afterwards. An encoding that had to be guessed is warned of."""
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), "utf-8")
    start = data[:2000]
    if encoding == "utf-8" and start.count(0) > len(start) / 10:
        encoding = "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text, encoding = _guess(data) if encoding == "utf-8" else ("\0", encoding)
        sample = re.search(r"\w{0,20}[^\x00-\x7f\ufeff]\w{0,20}", text)
        warnings.add(
            f"not UTF-8, so it was read as {encoding}. "
            f"If '{sample[0] if sample else ''}' looks wrong, save the file as UTF-8."
        )
    text = text.rstrip("\0\x1a") if text != "\0" else text
    if "\0" in text:
        raise InputError(f"{name}: this is not text, or it is damaged. Save it again as UTF-8.")
    return re.sub(r"\r+\n|\r", "\n", re.sub("(?m)^\ufeff+", "", text))


def _guess(data: bytes) -> tuple[str, str]:
    mixed = data.decode("utf-8", "surrogateescape")
    strays = len(_STRAY_BYTE.findall(mixed))
    if len(mixed) - len(mixed.encode("ascii", "ignore")) >= 2 * strays:
        mended = _STRAY_BYTE.sub(
            lambda stray: bytes([ord(stray[0]) - 0xDC00]).decode("cp1252", "replace"), mixed
        )
        return mended, "UTF-8 mixed with cp1252"
    # Detectors need more text than a small golden set has, so the likeliest tables come first.
    readings = [(data.decode(encoding, "replace"), encoding) for encoding in _WESTERN]
    if len(_GARBLED.findall(readings[0][0])) <= strays // 20:
        return readings[0]
    for text, encoding in readings[1:]:
        if not _GARBLED.search(text):
            return text, encoding

    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=["cp1252", *_OTHERS]).best()
    return (str(best), best.encoding) if best else readings[0]
