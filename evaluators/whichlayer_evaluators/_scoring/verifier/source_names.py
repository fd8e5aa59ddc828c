"""What a citation may call a document, and reading a run of such names and page numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from whichlayer import Document
from whichlayer_evaluators._scoring.text import skim

Reference = str | int

_NAME_KEYS = ("url", "uri", "link", "source", "source_url", "title")
_FILE_KEYS = ("filename", "file_name", "filepath", "file_path")
_EXTENSION = r"\.(?:pdf|mdx?|txt|docx?|html?|csv|xlsx?|pptx?|jsonl?|rst|xml|ya?ml|rtf|odt)"
FILE = re.compile(rf"{_EXTENSION}\b", re.IGNORECASE)
_ADDRESS = re.compile(rf"(?:https?://|www\.)\S+|(?:\S+|[A-Z][\w -]{{1,60}}){_EXTENSION}(?:#\S*)?")
_PLACE = r"\d{1,4}(?:\.\d{1,2}){0,3}"
LOCATOR = re.compile(
    r"(?:(?:pp?|pg|sec|ch|para|pág|s|стр)\. ?|(?:pp?|pages?|sections?|chapters?|paragraphs?|lines?"
    rf"|slides?|chunks?|articles?|seiten?|p[áa]ginas?)[ :=]{{1,2}}|§ ?){_PLACE}"
    rf"(?:(?: ?[-–] ?|, | and ){_PLACE}){{0,5}}(?= ?(?:[,;)\]|:*_]|[-–—] |\.?$|\. ))"
    r"|L\d{1,5}-L\d{1,5}$|第?\d{1,4}(?:页|頁|ページ)",
    re.IGNORECASE,
)
"""A place within a document. It ends its phrase, so "page 40 euros" is none."""

_NUMBERED = re.compile(
    r"(?:\^|(?:source|doc|document|passage|ref)[ _-]?#?)?([1-9]\d{0,2})", re.IGNORECASE
)
_BETWEEN = re.compile(r"(?:[\s,;:|()\[\]<>*_`\"“”«»、，；（）.–—-]|(?:and|&) )*+")
_LINK = re.compile(
    r"\[([^\[\]\n]{1,200})\]\(<?((?:[^\s()<>]|\([^\s()]*\)){1,2000})>?(?: \"[^\"\n]*\")?\)"
)
_PIECE_END = re.compile(
    r"[,;|()\[\]<>*`\"“”«»、，；（）]|: | [-–—] |—| (?:and|&) |\.(?: |$)| https?:|$"
)
_A_WORK = re.compile(
    r"\b(?:polic(?:y|ies)|guide(?:line)?s?|manual|faqs?|handbook|doc(?:s|uments?|umentation)|terms"
    r"|articles?|help cent(?:er|re)|knowledge base|report|page|section|wiki(?:pedia)?|website"
    r"|context|agreement|overview)$|^how to ",
    re.IGNORECASE,
)
_ANY_WORK = re.compile(r"knowledge base|help cent|context|doc(?:s|ument)|website", re.IGNORECASE)
_A_VERB = re.compile(r"\b(?:is|are|was|were|has|have|will|can|must|not|costs|takes)\b", re.I)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_LONGEST_TITLE = 12
_MOST_PIECES = 40


def names_of(document: Document, id_key: str | None = None) -> set[str]:
    """What a citation may call the document, in lower case."""
    names = [document.id, document.parent_id]
    names += [f"{document.source}:{name}" for name in names if name and document.source]
    if document.metadata:
        names += [document.metadata.get(key) for key in (*_NAME_KEYS, *_FILE_KEYS, id_key) if key]
    plain = {plain_name(str(name)) for name in names if name is not None and name != ""}
    files = (re.split(r"[/\\]", name.partition("#")[0])[-1] for name in plain if FILE.search(name))
    return plain | set(filter(None, files))


def plain_name(name: str) -> str:
    return name.strip().casefold().rstrip("/")


class SourceLead(NamedTuple):
    """The start of a text that does nothing but point at sources."""

    end: int
    references: tuple[Reference, ...]
    is_clear: bool
    """False if it is only capitalised words, which could name anything."""


@dataclass(frozen=True)
class SourceNames:
    """The names of an answer's documents. They are worked out only if it seems to cite."""

    documents: Sequence[Document]
    id_key: str | None = None

    @cached_property
    def known(self) -> set[str]:
        return {name for document in self.documents for name in names_of(document, self.id_key)}

    @cached_property
    def _by_words(self) -> dict[str, str]:
        """Finds `refund_policy.md` from "Refund Policy"."""
        return {_words(FILE.sub("", name)): name for name in sorted(self.known, reverse=True)}

    @cached_property
    def _shapes(self) -> set[str]:
        return set(map(_shape, self.known))

    @cached_property
    def _text(self) -> str:
        return " ".join(" ".join(d.text or "" for d in self.documents).casefold().split())

    @cached_property
    def _all_have_titles(self) -> bool:
        return bool(self.documents) and all(d.metadata.get("title") for d in self.documents)

    def find(self, written: str) -> str | None:
        """The document's name, with or without a place in it such as `#page=3`."""
        names = map(plain_name, (written, written.partition("#")[0]))
        return next((name for name in names if name in self.known), None)

    def position(self, written: str) -> int | None:
        """The number in `doc2`, unless the documents' own ids are of that form."""
        if not (found := _NUMBERED.fullmatch(written)):
            return None
        prefix = written[: found.start(1)].casefold()
        is_id = prefix[:1].isalpha() and any(
            name.startswith(prefix) and name[len(prefix) :].isdigit() for name in self.known
        )
        return None if is_id else int(found[1])

    def quotes(self, text: str) -> bool:
        """Whether the documents have these very words."""
        return " ".join(text.casefold().split()) in self._text

    def run(self, text: str) -> SourceLead | None:
        """Reads names, titles, links and page numbers, and stops at anything else."""
        references: list[Reference] = []
        by_words: list[Reference] = []
        titles: list[str] = []
        end, is_clear = 0, False
        for _ in range(_MOST_PIECES):
            start = _past_separators(text, end)
            if start == len(text):
                end = start if end else 0
                break
            if place := LOCATOR.match(text, start):
                end, is_clear = place.end(), True
            elif found := self._link(text, start) or self._name(text, start):
                end, is_clear = found.end, True
                references += found.references
            elif (title := _piece(text, start))[:1].isalpha() and _words(title) in self._by_words:
                end, is_clear = start + len(title), True
                by_words.append(self._by_words[_words(title)])
            elif self._is_title(title, follows=is_clear or bool(titles)):
                end, is_clear = start + len(title), is_clear or bool(_A_WORK.search(title))
                titles.append(title)
            else:
                break
        # Beside an exact name, a title describes that document.
        references = references or by_words
        if not references and titles and self._is_invented(" ".join(titles)):
            references.append(titles[0])
        return SourceLead(end, tuple(references), is_clear) if end else None

    def _link(self, text: str, start: int) -> SourceLead | None:
        link = _LINK.match(text, start - 1) if start else None
        if link is None:
            return None
        label, target = link[1].strip(" *_"), link[2]
        if not self.find(label) and not label.isdigit() and _has_figure(_YEAR.sub("", label)):
            return None
        if name := self.find(target) or (not label.isdigit() and self.find(label)):
            return SourceLead(link.end(), (name,), True)
        is_checked = _ADDRESS.fullmatch(target) and not self.quotes(target)
        return SourceLead(link.end(), (target,) if is_checked else (), True)

    def _name(self, text: str, start: int) -> SourceLead | None:
        piece = _piece(text, start)
        rest = text[start : start + 400]
        # A title may hold a comma, so longer stretches are tried before the piece.
        ends = [cut.start() for cut in _PIECE_END.finditer(rest) if cut.start() > len(piece)]
        for written in (*(rest[:end] for end in ends[5::-1]), piece, piece.partition(" ")[0]):
            is_word = written != piece and len(written) < len(piece) and written.isalpha()
            if not is_word and (name := self.find(written)):
                return SourceLead(start + len(written), (name,), True)
        end = start + len(piece)
        if (place := self.position(piece)) is not None:
            is_bracketed = text[start - 1 : start] == "[" and text[end : end + 1] == "]"
            # A bare number is a figure if it is past the last document, or follows a name.
            is_among_numbers = not text[:start].strip(" ,&and0123456789")
            is_figure = piece.isdigit() and (place > len(self.documents) or not is_among_numbers)
            return None if is_figure and not is_bracketed else SourceLead(end, (place,), True)
        is_a_statement = " " in piece and (_A_VERB.search(piece) or _has_amount(piece))
        if _ADDRESS.fullmatch(piece) and not is_a_statement:
            return SourceLead(end, () if self.quotes(piece) else (piece,), True)
        is_like_an_id = " " not in piece and not piece.isalpha() and not piece[:1].isdigit()
        if is_like_an_id and _shape(piece) in self._shapes and not self.quotes(piece):
            return SourceLead(end, (piece,), True)
        return None

    def _is_title(self, piece: str, *, follows: bool) -> bool:
        """A few words that name a work. They state nothing, and have no figure but a year."""
        if _YEAR.fullmatch(piece):
            return follows
        words = piece.split()
        if not 0 < len(words) <= _LONGEST_TITLE or _A_VERB.search(piece):
            return False
        if piece[0].isupper() and all(word[0].isupper() or len(word) <= 4 for word in words):
            is_capitalised = words[-1][0].isupper() or bool(_YEAR.fullmatch(words[-1]))
            if is_capitalised and not _has_figure(_YEAR.sub("", piece)):
                return True
        return bool(_A_WORK.search(piece)) and not _has_figure(piece)

    def _is_invented(self, title: str) -> bool:
        """A title can be wrong only where the documents have titles."""
        if not self._all_have_titles or _ANY_WORK.search(title) or self.quotes(title):
            return False
        words = set(_words(title).split())
        return not any(
            words <= (own := set(name.split())) or own <= words for name in self._by_words if name
        )


def _past_separators(text: str, start: int) -> int:
    found = _BETWEEN.match(text, start)
    return found.end() if found else start


def _piece(text: str, start: int) -> str:
    cut = _PIECE_END.search(text, start)
    return text[start : cut.start() if cut else None].rstrip(" _")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", name))


def _has_figure(text: str) -> bool:
    return any(map(str.isdigit, text)) or _has_amount(text)


def _has_amount(text: str) -> bool:
    return any(token.unit for token in skim(text))
