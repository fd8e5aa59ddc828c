"""Which citations belong to which claim."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whichlayer_collector import Trace
from whichlayer_evaluators._scoring.text import sentences
from whichlayer_evaluators._scoring.verifier.citation_markers import (
    Marker,
    markers,
    without_markers,
)
from whichlayer_evaluators._scoring.verifier.claim_splitting import Claim, claims
from whichlayer_evaluators._scoring.verifier.source_names import Reference, plain_name
from whichlayer_evaluators._scoring.verifier.traces import citable

_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n")
_WORD = re.compile(r"[^\W\d_]|\d(?![.)] )")


@dataclass(frozen=True, slots=True)
class CitedClaim:
    text: str
    references: tuple[Reference, ...]
    cites_unnamed: bool = False
    """It has a marker that does not say which document."""
    leading: tuple[str, ...] = ()
    """If it closes a paragraph, the uncited claims that lead up to it. It may cite for them too."""


@dataclass(frozen=True, slots=True)
class Cited:
    claims: tuple[CitedClaim, ...]
    whole: tuple[Reference, ...]
    """What is cited for the answer as a whole, as in a closing list of sources."""
    whole_unnamed: bool


def cited_claims(trace: Trace, id_key: str | None = None) -> Cited:
    """The answer's claims, joined to its markers and to the recorded citations."""
    answer, documents = trace.answer or "", citable(trace)
    found = markers(answer, documents, id_key)
    text = without_markers(answer, found)
    made = claims(text, documents)
    texts = [claim.text for claim in made]
    own: list[list[Reference]] = [[] for _ in made]
    whole: list[Reference] = []
    unnamed: set[int | None] = set()
    for marker, index in zip(found, _owners(text, found, made), strict=True):
        (whole if index is None else own[index]).extend(marker.references)
        if marker.is_unnamed:
            unnamed.add(index)
    is_cited = [bool(references) or index in unnamed for index, references in enumerate(own)]
    leading = dict(_leading(answer, made, is_cited))
    for citation in trace.citations:
        parts = [claim.text for claim in claims(citation.claim or "", documents)]
        for part in parts:
            if (index := _place(part, texts)) is None:
                texts.append(part)
                own.append([citation.document_id])
            else:
                own[index].append(citation.document_id)
        if not parts:
            whole.append(citation.document_id)
    joined = (
        CitedClaim(claim, _once(own[index]), index in unnamed, leading.get(index, ()))
        for index, claim in enumerate(texts)
    )
    return Cited(tuple(joined), _once(whole), None in unnamed)


def _owners(text: str, found: Sequence[Marker], made: Sequence[Claim]) -> Iterator[int | None]:
    """For each marker, the claim of its sentence, or None if it is for the whole answer."""
    starts = [sentence.start for sentence in sentences(text)] if found else []
    in_sentence = {bisect_right(starts, claim.start): index for index, claim in enumerate(made)}
    line_end = first_word = -1
    for marker in found:
        if marker.start > line_end:
            line_start = text.rfind("\n", 0, marker.start) + 1
            line_end = end if (end := text.find("\n", marker.start)) >= 0 else len(text)
            word = _WORD.search(text, line_start, line_end)
            first_word = word.start() if word else -1
        if first_word < 0:
            yield None
        else:
            # A marker that opens its line is for the sentence after it.
            yield in_sentence.get(bisect_right(starts, max(marker.start, first_word)))


def _leading(
    answer: str, made: Sequence[Claim], is_cited: Sequence[bool]
) -> Iterator[tuple[int, tuple[str, ...]]]:
    breaks = [found.start() for found in _PARAGRAPH_BREAK.finditer(answer)]
    paragraphs = [bisect_right(breaks, claim.start) for claim in made]
    uncited: list[str] = []
    for index, claim in enumerate(made):
        closes = paragraphs[index + 1 : index + 2] != [paragraphs[index]]
        if closes and is_cited[index]:
            yield index, tuple(uncited)
        if closes or is_cited[index]:
            uncited = []
        else:
            uncited.append(claim.text)


def _place(part: str, texts: list[str]) -> int | None:
    wanted = part.casefold().strip(" .")
    return next((i for i, text in enumerate(texts) if text.casefold().strip(" .") == wanted), None)


def _once(references: list[Reference]) -> tuple[Reference, ...]:
    return tuple({plain_name(r) if isinstance(r, str) else r: r for r in references}.values())
