"""Whether the answer points at the right documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from typing import ClassVar

from whichlayer import Document
from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._model import Case, Layer, Result, Support, Verdict, counted, shortened
from whichlayer_evaluators._scoring.checks.visibility import (
    evidence_lost,
    lookups_needed,
    spans_lost,
)
from whichlayer_evaluators._scoring.verifier import (
    CitedClaim,
    Reference,
    Verifier,
    citable,
    cited_claims,
    conversation,
    ids_only,
    names_of,
    overlap,
    plain_name,
    unanswered,
)

_AMBIGUOUS = (
    "the answer cites by number, and several searches make the numbers ambiguous: return the "
    "model's documents from a @wl.reranker, or cite ids with [doc-id] or wl.cite()"
)
_MARKERS = "[doc-id] markers or wl.cite()"
_MOST_RIVALS = 50
_CLEARLY_BETTER = 0.2
_HOLDS_IT = 0.5
_CONTRIBUTION = 0.25

Sources = dict[Reference, list[Document]]


@dataclass(frozen=True)
class Citations:
    """Each cited document was retrieved, and supports its own sentence.

    Several documents may support a sentence together, if each contributes. One that is cited for
    the whole answer must contribute to some claim, and one that closes a paragraph may be for the
    uncited sentences before it. The score is the share of sound citations.
    """

    verifier: Verifier
    id_key: str | None = None
    name: ClassVar[str] = "citations"
    layer: ClassVar[Layer] = Layer.CITATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        if result := unanswered(trace):
            return result
        cited = cited_claims(trace, self.id_key)
        references = [*cited.whole, *(ref for claim in cited.claims for ref in claim.references)]
        if not references and (cited.whole_unnamed or any(c.cites_unnamed for c in cited.claims)):
            return Result.skipped("the answer's markers name no document", needs=_MARKERS)
        if not references:
            return Result.skipped("the answer cites nothing", needs=_MARKERS)
        pool = citable(trace)
        if not (trace.lookups or trace.has_lookups or pool or trace.gap):
            return Result.skipped("no documents were recorded", needs=lookups_needed(trace))
        numbered = _numbered(trace)
        if any(isinstance(ref, int) for ref in references) and (trace.gap or numbered is None):
            return spans_lost(trace) or Result.error(_AMBIGUOUS)
        found = {ref: _resolve(ref, pool, numbered or (), self.id_key) for ref in references}
        unknown = [reference for reference, documents in found.items() if not documents]
        nameless = pool and not any(names_of(document, self.id_key) for document in pool)
        if nameless and not trace.gap and any(isinstance(ref, str) for ref in unknown):
            return Result.error("the documents have no ids: set id_key, or give them ids")
        if unknown and (lost := spans_lost(trace)):
            return lost
        faults = [
            (ref, f"cites {_shown(ref)}, which was never retrieved")
            for ref in references
            if ref in unknown
        ]
        verdicts = []
        for claim in cited.claims:
            if sources := _for_its_sentence(claim, found, pool):
                verdict, idle = self._judge(claim.text, sources, pool, conversation(trace))
                verdicts.append(verdict)
                faults += [
                    (ref, f"{_shown(ref)} does not support '{shortened(claim.text)}': {why}")
                    for ref, why in idle
                ]
        made = [claim.text for claim in cited.claims]
        if made and (whole := {ref: found[ref] for ref in cited.whole if found[ref]}):
            faults += [
                (ref, f"{_shown(ref)} supports nothing in the answer")
                for ref in self._unused(made, whole)
            ]
        if faults and not unknown and (lost := evidence_lost(trace)):
            return ids_only(trace) or lost
        result = Result.passed()
        if faults:
            more = f" (and {counted(len(faults) - 1, 'more citation')})" if faults[1:] else ""
            named = dict.fromkeys(str(reference) for reference, _ in faults)
            result = Result.failed(1 - len(faults) / len(references), faults[0][1] + more, named)
        return replace(result, verdicts=tuple(verdicts), decided_by=self.verifier.name)

    def _unused(self, claims: Sequence[str], sources: Sources) -> list[Reference]:
        """Those of the whole answer's sources that contribute to no claim."""
        return [
            reference
            for reference, documents in sources.items()
            if not any(_contributes(claim, documents) for claim in claims)
        ]

    def _judge(
        self,
        claim: str,
        sources: Sources,
        pool: Sequence[Document],
        question: str,
    ) -> tuple[Verdict, list[tuple[Reference, str]]]:
        """The verdict on a claim by what it cites, and the citations that fail, with why."""
        cited = [document for documents in sources.values() for document in documents]
        (verdict,) = self.verifier.verify([claim], cited, question)
        is_weak = verdict.score <= 1 - _CLEARLY_BETTER
        others = _likeliest(claim, [d for d in pool if d not in cited]) if is_weak else []
        if others:
            best = max(others, key=lambda document: overlap(claim, document))
            (rival,) = self.verifier.verify([claim], [best], question)
            if rival.score >= max(_HOLDS_IT, verdict.score + _CLEARLY_BETTER):
                reason = f"that comes from {_shown(best.id) if best.id else 'another document'}"
                verdict = replace(verdict, support=Support.UNSUPPORTED, reason=reason)
            elif verdict.support is Support.UNSUPPORTED and 0 < verdict.score >= rival.score:
                # A sentence that sums up several documents may cite the one closest to it.
                (by_all,) = self.verifier.verify([claim], [*cited, *others], question)
                if by_all.support is Support.DOUBTFUL:
                    verdict = replace(verdict, support=Support.DOUBTFUL)
        if verdict.support is Support.UNSUPPORTED:
            return verdict, [(reference, verdict.reason) for reference in sources]
        if len(sources) == 1:
            return verdict, []
        idle = [ref for ref, documents in sources.items() if not _contributes(claim, documents)]
        return verdict, [(reference, "it adds nothing to the others") for reference in idle]


@dataclass(frozen=True)
class CitationCoverage:
    """Every claim cites something. A citation for the whole answer covers them all.

    One that closes a paragraph also covers the sentences before it that its document has.
    """

    id_key: str | None = None
    name: ClassVar[str] = "citation_coverage"
    layer: ClassVar[Layer] = Layer.CITATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        if result := unanswered(trace):
            return result
        cited = cited_claims(trace, self.id_key)
        if not cited.claims:
            return Result.skipped("the answer makes no claim")
        covered = {text for claim in cited.claims for text in self._also_covered(claim, trace)}
        uncited = (c.text for c in cited.claims if not (c.references or c.cites_unnamed))
        bare = [text for text in uncited if text not in covered]
        if not bare or cited.whole or cited.whole_unnamed:
            return Result.passed()
        if lost := spans_lost(trace):
            return lost
        of_all = counted(len(cited.claims), "claim")
        reason = f"no citation for {len(bare)} of {of_all}: '{shortened(bare[0])}'"
        return Result.failed(1 - len(bare) / len(cited.claims), reason, bare)

    def _also_covered(self, claim: CitedClaim, trace: Trace) -> Sequence[str]:
        if claim.cites_unnamed or not claim.leading:
            return claim.leading
        pool, numbered = citable(trace), _numbered(trace) or ()
        cited = [d for ref in claim.references for d in _resolve(ref, pool, numbered, self.id_key)]
        return [text for text in claim.leading if _share(text, cited) >= _HOLDS_IT]


def _resolve(
    reference: Reference, pool: Sequence[Document], numbered: Sequence[Document], id_key: str | None
) -> list[Document]:
    if isinstance(reference, int):
        return list(numbered[reference - 1 : reference])
    return [doc for doc in pool if plain_name(reference) in names_of(doc, id_key)]


def _for_its_sentence(claim: CitedClaim, found: Sources, pool: Sequence[Document]) -> Sources:
    """Less those that close a paragraph and are plainly meant for its earlier sentences."""
    sources = {ref: found[ref] for ref in claim.references if found[ref]}
    if not claim.leading:
        return sources
    own = {
        reference: documents
        for reference, documents in sources.items()
        if _contributes(claim.text, documents)
        or all(_share(text, documents) < _HOLDS_IT for text in claim.leading)
    }
    # A closing remark needs no source. A figure does, and so does what another document says.
    needs_one = any(map(str.isdigit, claim.text)) or _share(claim.text, pool) >= _HOLDS_IT
    return own or (sources if needs_one else {})


def _numbered(trace: Trace) -> Sequence[Document] | None:
    """The one list that a number counts into, or None where there are several."""
    steps = trace.steps_of(StepKind.RETRIEVAL, StepKind.TOOL, StepKind.RERANK)
    lists = [step for step in sorted(steps, key=lambda step: step.end_ns) if step.documents]
    if not lists:
        # In a later turn, a number may count into the list of any turn before it.
        return None if trace._earlier and citable(trace) != trace.given else trace.given
    context = trace.context
    last = lists[-1]
    kept = last.documents or ()
    is_only_rerank = last.kind is StepKind.RERANK and len(trace.steps_of(StepKind.RERANK)) == 1
    if is_only_rerank:
        return kept
    for step in reversed(lists):
        own = step.documents or ()
        if own == context[: len(own)] and set(own).issuperset(context):
            return own
    return None


def _likeliest(claim: str, documents: list[Document]) -> list[Document]:
    """Of very many documents, those with most of the claim's words. The rest are not read."""
    if len(documents) <= _MOST_RIVALS:
        return documents
    words = set(claim.lower().split())
    return nlargest(
        _MOST_RIVALS,
        documents,
        key=lambda d: len(words.intersection((d.text or "").lower().split())),
    )


def _contributes(claim: str, documents: Sequence[Document]) -> bool:
    return _share(claim, documents) >= _CONTRIBUTION


def _share(claim: str, documents: Sequence[Document]) -> float:
    return max((overlap(claim, document) for document in documents), default=0.0)


def _shown(reference: Reference) -> str:
    return f"[{shortened(str(reference))}]"
