"""Lists of sources and footnotes, under an answer or at the end of a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from whichlayer_evaluators._scoring.verifier.source_names import Reference, SourceLead, SourceNames

SOURCE_WORDS = (
    r"sources?|references?|citations?|footnotes|bibliography|fuentes?|referencias|fontes?"
    r"|referências|références|quellen?|font[ei]|bron(?:nen)?|źródł[oa]|источники?|kaynak(?:lar)?"
    r"|出典|参照元?|参考(?:文献|资料|資料)?|(?:资料|資料)?[来來]源|출처|المصادر|المصدر|المراجع"
)
_CUES = (
    *("sourc", "refer", "référ", "citat", "footn", "biblio", "fuente", "font", "quelle", "bron"),
    *("źród", "источ", "kaynak", "出典", "参", "源", "출처", "المص", "المر"),
)
_TITLE = rf"(?P<word>{SOURCE_WORDS})(?:\(s\)| used| cited| consulted| documents?)?"
_HEADING = re.compile(
    rf"(?:^[\s>#*_📚📄🔗—–-]{{0,12}}|(?<=[.!?] )[*_]{{0,2}}|(?<=。)){_TITLE}"
    r"[*_]{0,2}(?: ?[:：][*_]{0,2}|\s*$| (?=\(Doc id: ))(?:\(Doc id: )?",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"\s*+(?P<bullet>[-*+•] +)?(?:\[(?P<marked>\^[\w-]{1,40}|\d{1,3})\](?!\()(?P<colon>:)?"
    r"|(?P<counted>\d{1,3})[.)](?= )|source (?P<named>\d{1,3}):)?",
    re.IGNORECASE,
)
_AROUND_A_QUOTE = ' :-–—"“”*_)].…'
_LETTER = re.compile(r"[^\W\d]")
_LONGEST_HEADING = 40
_LONGEST_LINE = 3000


class SourceEntry(NamedTuple):
    """A heading, or the part of a line that points at sources."""

    start: int
    end: int
    references: tuple[Reference, ...] = ()
    cites: bool = False
    """True also where it does not say which document."""
    label: str | None = None
    """What markers in the text call it."""
    is_clear: bool = False


def source_lists(prose: str, names: SourceNames) -> list[SourceEntry]:
    """In order. Whatever else a line says is left, and is a claim like any other."""
    lowered = prose.lower()
    has_heading = any(map(lowered.__contains__, _CUES))
    if not has_heading and "[" not in prose:
        return []
    found: list[SourceEntry] = []
    listed: list[SourceEntry] = []
    for start, line in _lines(prose):
        # A heading has a colon, or little else on its line.
        may_head = has_heading and (len(line) <= _LONGEST_HEADING or ":" in line or "：" in line)
        if may_head and (heading := _HEADING.search(line)):
            found += _if_sources(listed)
            listed = _headed(heading, start, names)
            if heading.start() or line[heading.end() :].strip():
                found += _if_sources(listed)
                listed = []
        elif entry := _entry(line, start, names, is_listed=bool(listed)):
            (listed or found).append(entry)
        elif listed and not _is_item(line):
            found += _if_sources(listed)
            listed = []
    return found + _if_sources(listed)


def _lines(prose: str) -> Iterator[tuple[int, str]]:
    start = 0
    for line in prose.split("\n"):
        if line.strip():
            yield start, line.rstrip()
        start += len(line) + 1


def _if_sources(listed: list[SourceEntry]) -> list[SourceEntry]:
    """Some entry must clearly be a document, since a list of energy sources is an answer."""
    return listed if any(entry.is_clear for entry in listed) else []


def _is_item(line: str) -> bool:
    label = _LABEL.match(line)
    return bool(label and label[0].strip())


def _headed(heading: re.Match[str], start: int, names: SourceNames) -> list[SourceEntry]:
    line = heading.string
    title = SourceEntry(start + heading.start(), start + heading.end())
    rest = line[heading.end() :]
    if not (entry := _entry(rest, title.end, names, is_listed=True)):
        return [title]
    if heading["word"].lower() == "reference" and not _is_a_work(rest, entry, names):
        return []
    return [entry._replace(start=title.start)]


def _is_a_work(text: str, entry: SourceEntry, names: SourceNames) -> bool:
    """An id after "Reference:" is more often a booking's, and must be checked as a fact."""
    if "." in text.strip(" .") or "[" in text:
        return True
    return all(ref in names.known and not names.quotes(str(ref)) for ref in entry.references)


def _entry(line: str, start: int, names: SourceNames, *, is_listed: bool) -> SourceEntry | None:
    """Outside a list, only a line with a label such as `[1]` can be one."""
    opening = _LABEL.match(line)
    if opening is None or not (is_listed or opening["marked"] or opening["named"]):
        return None
    label, at = opening["marked"] or opening["counted"] or opening["named"], opening.end()
    if opening["marked"] and not _LETTER.search(line, at):
        # "[1], [2]" are markers, with nothing to label.
        label, at = "", 0
    is_footnote = bool(opening["colon"] and label and label.startswith("^"))
    label = label.removeprefix("^") if label else None
    run = names.run(line[at:]) if len(line) <= _LONGEST_LINE else None
    end = _end_of_entry(line, at, run, names) if run else None
    if run is None or end is None or not (run.is_clear or (is_listed and at)):
        # A footnote that names no source is a remark, and its marker cites nothing.
        return SourceEntry(start, start + at, label=label) if is_footnote else None
    is_clear = run.is_clear or bool(opening["marked"])
    return SourceEntry(start, start + end, run.references, True, label, is_clear)


def _end_of_entry(line: str, at: int, run: SourceLead, names: SourceNames) -> int | None:
    """An excerpt belongs to its entry. A name that only begins a sentence makes none."""
    rest = line[at + run.end :]
    if not (words := rest.strip(_AROUND_A_QUOTE)):
        return len(line)
    if not run.references or rest.lstrip()[0].isalnum():
        return None
    return len(line) if names.quotes(words) else at + run.end
