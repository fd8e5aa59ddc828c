"""Asking a panel whether documents support claims, all in one call."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from whichlayer import Document
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._scoring.judges.delimiters import delimited, titled
from whichlayer_evaluators._scoring.judges.panel import Mark, Panel, Vote, by_id, plain_id
from whichlayer_evaluators._scoring.judges.prompts import Prompt

_ELLIPSIS = re.compile(r"\[?\.\.\.\]?")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_IGNORED = re.compile(r"\\[nrt]|[\s\\*`'\"\u2018-\u201f\u00ab\u00bb\u00ad\u200b]")
_DASH = re.compile(r"[\u2010-\u2015\u2212]")


class Quote(BaseModel):
    document: str
    text: str


class ClaimVerdict(BaseModel):
    id: str
    reasoning: str
    quotes: list[Quote]
    verdict: Literal["supported", "unsupported"]


class ClaimVerdicts(BaseModel):
    claims: list[ClaimVerdict]


@dataclass(frozen=True, slots=True)
class Query:
    claim: str
    cited: tuple[int, ...] | None = None
    """The indexes of the only documents that may support it. None allows them all."""


def judge_claims(
    panel: Panel,
    prompt: Prompt,
    blocks: Iterable[str],
    queries: Sequence[Query],
    documents: Sequence[Document],
) -> list[Vote]:
    ids = [f"c{number}" for number in range(1, len(queries) + 1)]
    texts = [_comparable(titled(document)) for document in documents]

    def read(parsed: ClaimVerdicts) -> list[Mark]:
        verdicts = by_id(((item.id, item) for item in parsed.claims), ids)
        return [_mark(v, query, texts) for v, query in zip(verdicts, queries, strict=True)]

    parts = [delimited(f"document-d{i}", titled(doc)) for i, doc in enumerate(documents, 1)]
    parts += blocks
    for name, query in zip(ids, queries, strict=True):
        block = delimited(f"claim-{name}", query.claim)
        if query.cited is not None:
            block += f"\nFor {name} use only: {', '.join(f'd{i + 1}' for i in query.cited)}."
        parts.append(block)
    parts.append(f"Claims to decide: {', '.join(ids)}.")
    return panel.poll(prompt, "\n\n".join(parts), ClaimVerdicts, read)


def _mark(verdict: ClaimVerdict, query: Query, texts: Sequence[str]) -> Mark:
    """Support counts only with quotes that are really there. A failure needs none."""
    indexes = range(len(texts)) if query.cited is None else query.cited
    allowed = {f"d{index + 1}": index for index in indexes}
    supported, quotes = verdict.verdict == "supported", []
    for quote in verdict.quotes:
        index = allowed.get(plain_id(quote.document))
        if index is not None and _holds(texts[index], quote.text):
            quotes.append((index, quote.text))
        elif supported:
            where = shortened(quote.document, 40)
            fault = "it may not use" if index is None else "does not hold it"
            raise ValueError(
                f"{verdict.id} quotes '{shortened(quote.text)}' from {where}, which {fault}"
            )
    if supported and not quotes:
        raise ValueError(f"{verdict.id} is called supported, with no quote")
    return Mark(verdict.verdict, float(supported), verdict.reasoning, tuple(quotes))


def _holds(text: str, quote: str) -> bool:
    """Whether the quote's parts, between any ellipses, come in order and cut no number."""
    parts = [part.strip(".,;") for part in _ELLIPSIS.split(_comparable(quote))]
    start = 0
    for part in filter(None, parts):
        before = r"(?<!\d)" if part[0].isdigit() else ""
        after = r"(?!\d)" if part[-1].isdigit() else ""
        body = " ?".join(map(re.escape, part.replace(" ", "")))
        found = re.compile(before + body + after).search(text, start)
        if not found:
            return False
        start = found.end()
    return any(map(str.isalnum, "".join(parts)))


def _comparable(text: str) -> str:
    """Without what copying changes: case, spacing, quotation marks and JSON's escapes."""

    def unescaped(match: re.Match[str]) -> str:
        return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", "replace")

    text = _DASH.sub("-", unicodedata.normalize("NFKC", _ESCAPE.sub(unescaped, text)))
    # A gap between two digits is kept, since it may be where a number ends.
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(_IGNORED.sub(" ", text).split())).casefold()
