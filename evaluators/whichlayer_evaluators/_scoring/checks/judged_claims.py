"""Faithfulness and citations by a panel, which gets one call for both."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from whichlayer import Document
from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Layer, Result, Support, Verdict
from whichlayer_evaluators._scoring.checks.citations import Citations, Sources
from whichlayer_evaluators._scoring.checks.faithfulness import Faithfulness, account_of
from whichlayer_evaluators._scoring.judges import (
    Panel,
    PanelError,
    Prompt,
    Query,
    Vote,
    about,
    delimited,
    judge_claims,
    question_blocks,
)
from whichlayer_evaluators._scoring.verifier import (
    Reference,
    Verifier,
    accounts_of,
    citable,
    evidence_of,
    to_be_checked,
)

_LONGEST_PASSAGE = 400


@dataclass
class _Docket:
    """One answer's claims. The checks run twice: to put their queries, then to read the votes."""

    verifier: Verifier
    only_unsure: bool
    documents: Sequence[Document]
    queries: dict[Query, None] = field(default_factory=dict)
    votes: Mapping[Query, Vote] = field(default_factory=dict)
    _offline: dict[tuple[object, ...], list[Verdict]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.verifier.name

    def verify(
        self,
        claims: Sequence[str],
        evidence: Sequence[Document],
        question: str,
        reply: Sequence[str] = (),
    ) -> list[Verdict]:
        if not self.only_unsure and self.documents:
            return [self.verdict(Query(claim)) for claim in claims]
        if (key := (len(evidence), *claims)) not in self._offline:
            self._offline[key] = self.verifier.verify(claims, evidence, question, reply)
        return [
            self.verdict(Query(first.claim)) if _is_unsure(first) and self.documents else first
            for first in self._offline[key]
        ]

    def indexes(self, documents: Sequence[Document]) -> tuple[int, ...]:
        wanted = [(document.id, document.text) for document in documents]
        return tuple(i for i, doc in enumerate(self.documents) if (doc.id, doc.text) in wanted)

    def quoted(self, query: Query) -> set[int]:
        """The documents that judges with over half the weight drew on."""
        vote = self.votes[query]
        weights = [opinion.weight for opinion in vote.opinions]
        each = [{index for index, _ in mark.quotes if mark.score} for mark in vote.marks]
        return {
            index
            for index in set().union(*each)
            if sum(w for w, own in zip(weights, each, strict=True) if index in own)
            > sum(weights) / 2
        }

    def verdict(self, query: Query) -> Verdict:
        self.queries[query] = None
        if (vote := self.votes.get(query)) is None:
            return Verdict(claim=query.claim, support=Support.SUPPORTED, score=1)
        holds = vote.score > 0.5
        if not holds:
            support = Support.UNSUPPORTED
        else:
            support = Support.DOUBTFUL if vote.split else Support.SUPPORTED
        quotes = (quote for m in vote.marks if bool(m.score) is holds for quote in m.quotes)
        index, passage = next(quotes, (None, ""))
        return Verdict(
            claim=query.claim,
            support=support,
            score=vote.score,
            reason=vote.reason(passed=support is Support.SUPPORTED),
            document_id=None if index is None else self.documents[index].id,
            passage=passage[:_LONGEST_PASSAGE] or None,
        )


def _is_unsure(verdict: Verdict) -> bool:
    """Doubtful, or failed only for its new words. A changed figure, name or negation is sure."""
    by_words = verdict.support is Support.UNSUPPORTED and verdict.novelty is not None
    return by_words or verdict.support is Support.DOUBTFUL


@dataclass(frozen=True, kw_only=True)
class _DocketCitations(Citations):
    docket: _Docket

    def _judge(
        self, claim: str, sources: Sources, pool: Sequence[Document], question: str
    ) -> tuple[Verdict, list[tuple[Reference, str]]]:
        docket = self.docket
        own = {reference: docket.indexes(documents) for reference, documents in sources.items()}
        query = Query(claim, tuple(sorted({i for indexes in own.values() for i in indexes})))
        if docket.only_unsure or not query.cited:
            first, idle = super()._judge(claim, sources, pool, question)
            if not _is_unsure(first) or not query.cited:
                return first, idle
        verdict = docket.verdict(query)
        if verdict.support is Support.UNSUPPORTED:
            return verdict, [(reference, verdict.reason) for reference in sources]
        if len(sources) == 1 or query not in docket.votes:
            return verdict, []
        quoted = docket.quoted(query)
        unused = [reference for reference, indexes in own.items() if quoted.isdisjoint(indexes)]
        return verdict, [(reference, "it adds nothing to the others") for reference in unused]

    def _unused(self, claims: Sequence[str], sources: Sources) -> list[Reference]:
        docket = self.docket
        if docket.only_unsure:
            sources = {ref: sources[ref] for ref in super()._unused(claims, sources)}
        own = {reference: docket.indexes(documents) for reference, documents in sources.items()}
        cited = tuple(sorted({index for indexes in own.values() for index in indexes}))
        queries = [Query(claim, cited) for claim in claims if cited]
        docket.queries |= dict.fromkeys(queries)
        quoted = {i for query in queries if query in docket.votes for i in docket.quoted(query)}
        return [reference for reference, indexes in own.items() if quoted.isdisjoint(indexes)]


@dataclass(frozen=True)
class ClaimReview:
    """Both results for an answer, by the two checks' own rules and the panel's verdicts."""

    verifier: Verifier
    panel: Panel
    prompt: Prompt
    only_unsure: bool = False
    id_key: str | None = None
    _waiting: threading.local = field(default_factory=threading.local, compare=False, repr=False)
    """The result that this thread's last call gave to the check that has yet to ask for it."""

    def result(self, name: str, trace: Trace, case: Case) -> Result:
        last, results = getattr(self._waiting, "review", (None, {}))
        if last is not trace or name not in results:
            results = self._review(trace, case)
            self._waiting.review = trace, results
        found: Result = results.pop(name)
        return found

    def _review(self, trace: Trace, case: Case) -> dict[str, Result]:
        docket = _Docket(self.verifier, self.only_unsure, _documents(trace))
        checks = Faithfulness(docket), _DocketCitations(self.verifier, self.id_key, docket=docket)
        results = {check.name: check(trace, case) for check in checks}
        queries = list(docket.queries)
        if not queries:
            return results
        blocks = [*question_blocks(trace, case), delimited("answer", trace.answer or "")]
        failure = None
        try:
            votes = judge_claims(self.panel, self.prompt, blocks, queries, docket.documents)
            docket.votes = dict(zip(queries, votes, strict=True))
        except PanelError as error:
            failure = error.result()
        for check in checks:
            own = [q for q in queries if (q.cited is None) is isinstance(check, Faithfulness)]
            if own and failure:
                results[check.name] = self.panel.signed(failure, self.prompt, trace)
            elif own:
                results[check.name] = self._signed(check(trace, case), own, docket, trace)
        return results

    def _signed(
        self, result: Result, queries: Sequence[Query], docket: _Docket, trace: Trace
    ) -> Result:
        votes = []
        for query in queries:
            ids = (docket.documents[index].id for index in query.cited or ())
            cited = ", ".join(dict.fromkeys(filter(None, ids)))
            votes.append(about(docket.votes[query], query.claim, cited or None))
        signed = self.panel.signed(result, self.prompt, trace, votes)
        if self.only_unsure:
            return replace(signed, decided_by=f"{self.verifier.name}, then {self.panel.name}")
        return signed


def _documents(trace: Trace) -> tuple[Document, ...]:
    """The evidence, and the calls that the answer gives an account of."""
    kinds = dict.fromkeys(
        account_of(c.text, trace) for c in to_be_checked(trace.answer or "", citable(trace))
    )
    calls = (call for kind in kinds if kind for call in accounts_of(trace, kind))
    return (*evidence_of(trace), *calls)


@dataclass(frozen=True)
class JudgedClaims:
    """`faithfulness` or `citations`, as the review that they share found it."""

    review: ClaimReview
    name: str
    layer: Layer

    def __call__(self, trace: Trace, case: Case) -> Result:
        return self.review.result(self.name, trace, case)
