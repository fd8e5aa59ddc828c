"""Citation markers in an answer's text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from whichlayer import Document

Reference = str | int

FENCED_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_INLINE_CODE = re.compile(r"(?<!`)`[^`\n]+`(?!`)|``[^`\s][^\n]{0,300}?``")
_CANDIDATE = re.compile(
    r"""[\[【]{1,2} (?P<label>[^\[\]【】\n]{1,400}) [\]】]{1,2}
        (?: \( <?(?P<target>(?:[^\s()<>]|\([^\s()]*\)){1,2000})>? (?:\ "[^"\n]*")? \) )?
      | <?(?P<address>https?://[^\s<>"'()\[\]]*[^\s<>"'()\[\].,;:!?*])>?""",
    re.VERBOSE,
)
_PREFIX = re.compile(
    r"^(?:\^|(?:sources?|doc(?:ument)?s?|passages?|ref|id|cite|see)(?: ?[:#] ?| ))", re.IGNORECASE
)
_POSITIONS = re.compile(r"([1-9][0-9]{0,2})(?: ?[-–] ?([1-9][0-9]?))?")
_ID_LIKE = re.compile(
    r"(?=.*[^\W\d_]|\d+[-_]\d+[-_]|\d{5})(?=.*(?:\d|\w[-_/:#.]+\w))[\w/:#.<>=?&%-]+"
)
_EDITORIAL = frozenset({"sic", "redacted", "edit", "note", "update", "optional", "e.g.", "i.e."})
_URL_KEYS = ("url", "uri", "link", "source", "source_url")


@dataclass(frozen=True, slots=True)
class Marker:
    """A stretch of the answer that is no part of any claim, and what it cites.

    A reference is a document's name, or its place from 1 among those given to the model.
    A footnote copied from the evidence has none.
    """

    start: int
    end: int
    references: tuple[Reference, ...]
    words: str = ""
    """A link's text, which stays in its sentence."""


def names_of(document: Document, id_key: str | None = None) -> set[str]:
    """What a citation may call the document, in lower case."""
    names = [document.id, document.parent_id]
    names += [f"{document.source}:{name}" for name in names if name and document.source]
    names += [document.metadata.get(key) for key in (*_URL_KEYS, "title", id_key) if key]
    return {plain_name(str(name)) for name in names if name is not None and name != ""}


def plain_name(name: str) -> str:
    return name.strip().casefold().rstrip("/")


def markers(
    answer: str, documents: Sequence[Document] = (), id_key: str | None = None
) -> list[Marker]:
    """The markers outside code, in order."""
    if not any(sign in answer for sign in ("[", "【", "://")):
        return []
    known = {name for document in documents for name in names_of(document, id_key)}
    prose = _INLINE_CODE.sub(blank, FENCED_CODE.sub(blank, answer))
    found = (_marker(match, known, documents) for match in _CANDIDATE.finditer(prose))
    return [marker for marker in found if marker]


def without_markers(answer: str, found: Iterable[Marker]) -> str:
    """The answer with spaces for its markers, so that every word keeps its place."""
    pieces, position = [], 0
    for marker in found:
        pieces += [answer[position : marker.start], marker.words.ljust(marker.end - marker.start)]
        position = marker.end
    return "".join(pieces) + answer[position:]


def blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _marker(match: re.Match[str], known: set[str], documents: Sequence[Document]) -> Marker | None:
    label = (match["label"] or "").strip()
    if link := match["address"] or match["target"]:
        is_number = _POSITIONS.fullmatch(label.removeprefix("^"))
        for name in (link, link.partition("#")[0], label):
            if plain_name(name) in known:
                words = "" if is_number or plain_name(label) in known else label
                return Marker(*match.span(), (plain_name(name),), words)
        return Marker(*match.span(), ()) if is_number else None
    if plain_name(label) in known and not label.isdigit():
        return Marker(*match.span(), (plain_name(label),))
    references = tuple(_references(label, known, _closes_clause(match)))
    if not references or None in references:
        return None
    cited = tuple(reference for reference in references if reference is not None)
    names_a_document = not label.isdigit() and any(reference in known for reference in cited)
    if not names_a_document and _is_copied(match, documents):
        return Marker(*match.span(), ()) if label.isdigit() else None
    return Marker(*match.span(), cited)


def _references(label: str, known: set[str], closes_clause: bool) -> Iterator[Reference | None]:
    """What each item in a pair of brackets cites, or None for ordinary text."""
    for item in re.split(r"[,;，、]| and ", label):
        written = item.strip()
        bare = written if plain_name(written) in known else _PREFIX.sub("", written)
        if plain_name(bare) in known:
            yield plain_name(bare)
        elif places := _POSITIONS.fullmatch(bare):
            yield from range(int(places[1]), int(places[2] or places[1]) + 1)
        elif re.fullmatch(r"pp?\. ?[\d–-]+|page \d+", bare):
            continue
        elif bare.lower() not in _EDITORIAL and _could_be_id(bare, known, closes_clause):
            yield bare
        else:
            yield None


def _could_be_id(text: str, known: set[str], closes_clause: bool) -> bool:
    """A plain word or number passes for an id only beside documents whose ids are like it."""
    if _ID_LIKE.fullmatch(text):
        return True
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
