"""Citation markers and lists of sources in an answer's text."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from whichlayer import Document
from whichlayer_evaluators._scoring.verifier.source_lists import (
    SOURCE_WORDS,
    SourceEntry,
    source_lists,
)
from whichlayer_evaluators._scoring.verifier.source_names import (
    FILE,
    LOCATOR,
    Reference,
    SourceNames,
)

FENCED_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_INLINE_CODE = re.compile(r"(?<!`)`[^`\n]+`(?!`)|``[^`\s][^\n]{0,300}?``")
_ANCHOR = r"turn\d{1,3}[a-z]{3,12}\d{1,3}"
_BRACKETS = re.compile(
    r"""[\[【]{1,2} (?P<label>[^\[\]【】\n]{1,400}) [\]】]{1,2}
        (?: \( <?(?P<target>(?:[^\s()<>]|\([^\s()]*\)){1,2000})>? (?:\ "[^"\n]{0,300}")? \) )?
      | <?(?P<address>https?://[^\s<>"'()\[\]]*[^\s<>"'()\[\].,;:!?*])>?""",
    re.VERBOSE,
)
_VENDORS = re.compile(
    r"""
      (?P<cites>
        (?: (?:\ue200|\\ue200)? (?:file)?cite | \ue200 | \\ue200 )?
        (?: (?:\ue202|\\ue202)? ANCHOR (?:\ue202L\d{1,5}(?:-L\d{1,5})?)? )+ (?:\ue201|\\ue201)?
      | :{0,2}contentReference\[oaicite:\d{1,3}\](?:\{index=\d{1,3}\})?
      | \[(?:web|file|attached_file):\d{1,3}\]
      | </cite>
      )
    | [<(]cite\ index="[\d,:\ -]{1,100}"> | \[cite_(?:start|end)\] | [\ue200-\ue206] | \\ue20[0-6]
    """.replace("ANCHOR", _ANCHOR),
    re.VERBOSE,
)
"""Marks that count into a vendor's own results, which a trace does not have."""
_VENDOR_CUES = ("cite", "[web:", "file:", "\\ue20", *map(chr, range(0xE200, 0xE207)))
_ANCHOR_CUE = re.compile(r"turn\d")
_TAGGED = re.compile(
    r"<(sup|cite|source|citation|ref)>((?:[^<>\n]|</?a\b[^<>\n]{0,300}>){1,200})</\1>"
)
_RAISED = re.compile(r"[¹²³⁴⁵⁶⁷⁸⁹][⁰¹²³⁴⁵⁶⁷⁸⁹]?(?:[,˒][¹²³⁴⁵⁶⁷⁸⁹][⁰¹²³⁴⁵⁶⁷⁸⁹]?)*")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹˒", "0123456789,")
_NO_POWER = re.compile(
    r"(?:[.,;:!?。”\"%\]>]|[^\W\d]{4}|[$€£][\d.,]+|[ぁ-鿿]|\b(?!sin|cos|tan|log)[a-z]{3}) ?\Z"
    r"(?<!meter)(?<!metre)(?<!meters)(?<!metres)(?<!inch)(?<!feet)"
)
"""What a raised number may follow and still be a marker. After `m` or `10` it is a power."""
_PARENTHESES = re.compile(r"[(（]((?:[^()（）\n]|\([^()\n]{0,300}\)){1,400}+)[)）]")
_SAYS_SOURCE = re.compile(
    rf"[*_]{{0,2}}(?:(?P<word>{SOURCE_WORDS})[*_]{{0,2}}(?: ?[:：]| (?=\D))"
    r"|see:? |from |per |via )",
    re.IGNORECASE,
)
_BY_NUMBER = re.compile(r"(?:source|doc(?:ument)?|passage)s? ?#?\d", re.IGNORECASE)
_NO_FILE = re.compile(r"[^\W\d]+|L\d+(?:-L\d+)?|[\w-]+\.[a-z]{2,3}")
"""After a dagger: "source" in some language, a range of lines, or a site."""
_PREFIX = re.compile(
    r"^(?:\^|(?:sources?|doc(?:ument)?s?|passages?|ref|id|cite|see)(?: ?[:#] ?| ))", re.IGNORECASE
)
_POSITIONS = re.compile(r"([1-9][0-9]{0,2})(?: ?[-–] ?([1-9][0-9]?))?")
_ID_LIKE = re.compile(
    r"(?=.*[^\W\d_]|\d+[-_]\d+[-_]|\d{5})(?=.*(?:\d|\w[-_/:#.]+\w))[\w/:#.<>=?&%-]+"
)
_EDITORIAL = frozenset({"sic", "redacted", "edit", "note", "update", "optional", "e.g.", "i.e."})
_AMOUNT = re.compile(r"\d+(?:\.\d+)?(?:%|-?[^\W\d_]+(?:/[^\W\d_]+)?)|(?:usd|eur|gbp)[\d.]+", re.I)


@dataclass(frozen=True, slots=True)
class Marker:
    """A stretch of the answer that is no part of any claim, and what it cites.

    A reference is a document's name, or its place from 1 among those given to the model.
    A heading, or a footnote's number that was copied from the evidence, has none.
    """

    start: int
    end: int
    references: tuple[Reference, ...]
    words: str = ""
    """A link's text, which stays in its sentence."""
    is_unnamed: bool = False
    """It cites something, and does not say which document."""


def markers(
    answer: str, documents: Sequence[Document] = (), id_key: str | None = None
) -> list[Marker]:
    """The markers and the entries of source lists outside code, in order."""
    names = SourceNames(documents, id_key)
    unfenced = FENCED_CODE.sub(blank, answer) if "```" in answer or "~~~" in answer else answer
    # A list may set its file names as code.
    entries = source_lists(unfenced, names)
    prose = _INLINE_CODE.sub(blank, unfenced) if "`" in unfenced else unfenced
    found = [Marker(entry.start, entry.end, ()) for entry in entries]
    labels = {entry.label for entry in entries if entry.label}
    inline: list[Marker] = []
    for read in (_of_vendors, _in_tags, _in_parentheses, _in_brackets):
        prose = _covered(prose, found) if found else prose
        inline += (found := list(read(prose, names, labels)))
    if not (inline or entries):
        return []
    return sorted(_joined(inline, entries), key=lambda marker: marker.start)


def without_markers(answer: str, found: Iterable[Marker]) -> str:
    """The answer with spaces for its markers, so that every word keeps its place."""
    pieces, position = [], 0
    for marker in found:
        pieces += [answer[position : marker.start], marker.words.ljust(marker.end - marker.start)]
        position = marker.end
    return "".join(pieces) + answer[position:]


def blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _covered(prose: str, found: Sequence[Marker]) -> str:
    """Hides what one reader found from the next."""
    in_order = sorted(found, key=lambda marker: marker.start)
    return without_markers(prose, (replace(m, words="." * (m.end - m.start)) for m in in_order))


def _joined(inline: Sequence[Marker], entries: Sequence[SourceEntry]) -> Iterator[Marker]:
    """A marker cites what the next entry with its label names. Other entries cite on their own."""
    by_label: dict[str, list[SourceEntry]] = {}
    for entry in entries:
        if entry.label:
            by_label.setdefault(entry.label, []).append(entry)
    used = set()
    for marker in inline:
        references: list[Reference] = []
        is_unnamed = marker.is_unnamed
        for reference in marker.references:
            if not (defined := by_label.get(str(reference))):
                references.append(reference)
                continue
            after = bisect_left(defined, marker.start, key=lambda entry: entry.start)
            used.add(entry := defined[min(after, len(defined) - 1)])
            references += entry.references
            is_unnamed |= entry.cites and not entry.references
        yield replace(marker, references=tuple(references), is_unnamed=is_unnamed)
    for entry in entries:
        own = () if entry in used else entry.references
        is_unnamed = entry.cites and not entry.references and entry not in used
        yield Marker(entry.start, entry.end, own, is_unnamed=is_unnamed)


def _of_vendors(prose: str, names: SourceNames, labels: set[str]) -> Iterator[Marker]:
    if not (any(map(prose.__contains__, _VENDOR_CUES)) or _ANCHOR_CUE.search(prose)):
        return
    has_indexes = "cite index=" in prose
    for match in _VENDORS.finditer(prose):
        if match[0] == "</cite>" and not has_indexes:
            continue
        anchors = re.findall(_ANCHOR, match[0]) or [match[0].strip("[]")]
        named = tuple(filter(None, map(names.find, anchors)))
        yield Marker(*match.span(), named, is_unnamed=bool(match["cites"]) and not named)
    if "[cite_start]" in prose:
        # Gemini numbers the passages of its files, not the files.
        for match in re.finditer(r"\[cite: ?[\d, -]{1,100}\]", prose):
            yield Marker(*match.span(), (), is_unnamed=True)


def _in_tags(prose: str, names: SourceNames, labels: set[str]) -> Iterator[Marker]:
    """Superscripts, in HTML or in Unicode, and a name between tags."""
    tagged = _TAGGED.finditer(prose) if "</" in prose else ()
    raised = () if prose.isascii() else _RAISED.finditer(prose)
    end = 0
    for match in sorted((*tagged, *raised), key=re.Match.start):
        text = re.sub(r"<[^>]*>", "", match[2]) if match.lastindex else match[0].translate(_LOWERED)
        is_raised = not match.lastindex or (match[1] == "sup" and "[" not in text)
        before = prose[max(0, match.start() - 16) : match.start()]
        if match.start() < end or (is_raised and not _NO_POWER.search(before)):
            continue
        cited = tuple(_references(re.sub(r"\] ?,? ?\[", ",", text).strip("[] "), names, labels))
        if cited and None not in cited:
            end = match.end()
            yield Marker(match.start(), end, tuple(ref for ref in cited if ref is not None))


def _in_parentheses(prose: str, names: SourceNames, labels: set[str]) -> Iterator[Marker]:
    """Only what says that it is a source, or names a file or a page. An id alone may be a fact."""
    for match in _PARENTHESES.finditer(prose) if "(" in prose or "（" in prose else ():
        text = match[1]
        if prose[match.start() - 1 : match.start()] == "]":
            continue
        says = _SAYS_SOURCE.match(text)
        is_said = bool(says and says["word"] and says["word"].lower() != "reference")
        by_number = _BY_NUMBER.match(text, says.end() if says else 0)
        if not (is_said or by_number or FILE.search(text) or LOCATOR.search(text)):
            continue
        text = text[says.end() :] if says else text
        text = re.sub(r"(?i)^(?:source|document|passage)s ", "", text)
        run = names.run(text)
        if run is None or run.end < len(text) or not run.is_clear:
            continue
        is_known = all(isinstance(ref, int) or ref in names.known for ref in run.references)
        if by_number and not is_said and names.quotes(text):
            # The documents number their own passages.
            yield Marker(*match.span(), (), is_unnamed=True)
        elif is_said or (is_known and run.references) or LOCATOR.search(text):
            yield Marker(*match.span(), run.references, is_unnamed=not run.references)


def _in_brackets(prose: str, names: SourceNames, labels: set[str]) -> Iterator[Marker]:
    if "[" in prose or "【" in prose or "://" in prose:
        found = (_bracketed(match, names, labels) for match in _BRACKETS.finditer(prose))
        yield from filter(None, found)


def _bracketed(match: re.Match[str], names: SourceNames, labels: set[str]) -> Marker | None:
    label = (match["label"] or "").strip()
    if link := match["address"] or match["target"]:
        is_number = _POSITIONS.fullmatch(label.removeprefix("^"))
        if name := names.find(link) or names.find(label):
            return Marker(*match.span(), (name,), "" if is_number or names.find(label) else label)
        return Marker(*match.span(), ()) if is_number else None
    if not label.isdigit() and (name := names.find(label)):
        return Marker(*match.span(), (name,))
    if "†" in label:
        return _with_dagger(match, label, names)
    references = tuple(_references(label, names, labels, closes_clause=_closes_clause(match)))
    if not references or None in references:
        return _described(match, label, names)
    cited = tuple(reference for reference in references if reference is not None)
    names_a_document = not label.isdigit() and any(ref in names.known for ref in cited)
    if not names_a_document and label not in labels and _is_copied(match, names.documents):
        return Marker(*match.span(), ()) if label.isdigit() else None
    return Marker(*match.span(), cited)


def _with_dagger(match: re.Match[str], label: str, names: SourceNames) -> Marker | None:
    """OpenAI's `4:0†name`. The numbers count its own messages and results."""
    before, _, after = label.partition("†")
    if name := names.find(after) or (before.startswith("F:") and names.find(before[2:])):
        return Marker(*match.span(), (name,))
    if not re.fullmatch(r"\d{1,3}(?::\d{1,3})?|F:\S+", before):
        return None
    if _NO_FILE.fullmatch(after) and not FILE.search(after):
        return Marker(*match.span(), (), is_unnamed=True)
    return _of_run(match, after, names)


def _described(match: re.Match[str], label: str, names: SourceNames) -> Marker | None:
    """Brackets that say "Source:" before a title, or that give a file or a page."""
    says = _SAYS_SOURCE.match(label)
    if says or FILE.search(label) or LOCATOR.search(label):
        return _of_run(match, label[says.end() :] if says else label, names)
    return None


def _of_run(match: re.Match[str], text: str, names: SourceNames) -> Marker | None:
    run = names.run(text)
    if run is None or run.end < len(text):
        return None
    return Marker(*match.span(), run.references, is_unnamed=not run.references)


def _references(
    label: str, names: SourceNames, labels: set[str], *, closes_clause: bool = False
) -> Iterator[Reference | None]:
    """What each item in a pair of brackets cites, or None for ordinary text."""
    for item in re.split(r"[,;，、]| and ", LOCATOR.sub("", label)):
        if not (written := item.strip()):
            continue
        bare = written if names.find(written) else _PREFIX.sub("", written)
        if bare in labels:
            yield bare
        elif name := names.find(bare):
            yield name
        elif places := _POSITIONS.fullmatch(bare):
            yield from range(int(places[1]), int(places[2] or places[1]) + 1)
        elif place := names.position(bare):
            yield place
        elif bare.lower() not in _EDITORIAL and _could_be_id(bare, names.known, closes_clause):
            yield bare
        else:
            yield None


def _could_be_id(text: str, known: set[str], closes_clause: bool) -> bool:
    """A plain word or number passes for an id only beside documents whose ids are like it."""
    if _ID_LIKE.fullmatch(text):
        return not _AMOUNT.fullmatch(text)
    if text.isdigit():
        return any(name.isdigit() for name in known)
    is_word = text.isalpha() and text.islower() and len(text) > 2
    return is_word and closes_clause and any(name.isalpha() for name in known)


def _closes_clause(match: re.Match[str]) -> bool:
    after = match.string[match.end() : match.end() + 3].lstrip(" ")
    return not after[:1].isalnum() or after[0].isupper()


def _is_copied(match: re.Match[str], documents: Sequence[Document]) -> bool:
    """Whether the evidence has the same brackets, after the same word if they hold a number."""
    label = match["label"].strip()
    texts = [doc.text for doc in documents if doc.text and "[" in doc.text and label in doc.text]
    pattern = rf"\[ ?{re.escape(label)} ?\]"
    if texts and label.isdigit():
        before = re.sub(r"\[\d+\]", "", match.string[max(0, match.start() - 60) : match.start()])
        words = re.findall(r"\w+", before)
        if not words:
            return False
        pattern = rf"\b{re.escape(words[-1])}[^\w\[]{{0,4}}(?:\[\d+\] ?){{0,9}}{pattern}"
    return any(re.search(pattern, text) for text in texts)
