"""Which citations belong to which claim."""

from bisect import bisect_right
from dataclasses import dataclass

from whichlayer_collector import Trace
from whichlayer_evaluators._text import sentences
from whichlayer_evaluators._verifier._claims import claims
from whichlayer_evaluators._verifier._markers import Reference, markers, plain_name, without_markers
from whichlayer_evaluators._verifier._traces import citable


@dataclass(frozen=True, slots=True)
class Cited:
    claims: tuple[tuple[str, tuple[Reference, ...]], ...]
    """Each claim, with what it cites."""
    whole: tuple[Reference, ...]
    """What is cited for the answer as a whole, as in a closing list of sources."""


def cited_claims(trace: Trace, id_key: str | None = None) -> Cited:
    """The answer's claims, joined to its markers and to the recorded citations."""
    answer = trace.answer or ""
    found = markers(answer, citable(trace), id_key)
    text = without_markers(answer, found)
    made = claims(text)
    starts = [sentence.start for sentence in sentences(text)]
    in_sentence = {bisect_right(starts, claim.start): index for index, claim in enumerate(made)}
    texts = [claim.text for claim in made]
    own: list[list[Reference]] = [[] for _ in made]
    whole: list[Reference] = []
    for marker in found:
        line_start = text.rfind("\n", 0, marker.start) + 1
        opens_line = not any(letter.isalpha() for letter in text[line_start : marker.start])
        line_goes_on = text[marker.end :].partition("\n")[0].strip(" .,;")
        number = bisect_right(starts, marker.start)
        if opens_line and not marker.words and not text[line_start : marker.start].strip(" -*•"):
            number = number + 1 if line_goes_on else -1
        (own[in_sentence[number]] if number in in_sentence else whole).extend(marker.references)
    for citation in trace.citations:
        parts = [claim.text for claim in claims(citation.claim or "", citable(trace))]
        for part in parts:
            if (index := _place(part, texts)) is None:
                texts.append(part)
                own.append([citation.document_id])
            else:
                own[index].append(citation.document_id)
        if not parts:
            whole.append(citation.document_id)
    return Cited(tuple(zip(texts, map(_once, own), strict=True)), _once(whole))


def _place(part: str, texts: list[str]) -> int | None:
    wanted = part.casefold().strip(" .")
    return next((i for i, text in enumerate(texts) if text.casefold().strip(" .") == wanted), None)


def _once(references: list[Reference]) -> tuple[Reference, ...]:
    return tuple({plain_name(r) if isinstance(r, str) else r: r for r in references}.values())
