"""The verifier that needs no download: hard rules for what can be proved, a model for the rest."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

from whichlayer import Document
from whichlayer_evaluators._model import InputError, Support, Verdict, listed, shortened
from whichlayer_evaluators._scoring.verifier.absences import absences_in_talk
from whichlayer_evaluators._scoring.verifier.conflicts import Conflict
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.features import ClaimComparison, compare
from whichlayer_evaluators._scoring.verifier.model import Model, shipped_model
from whichlayer_evaluators._scoring.verifier.passages import read, read_passage
from whichlayer_evaluators._scoring.verifier.reply import ReplyClaims
from whichlayer_evaluators._scoring.verifier.talk import is_talk
from whichlayer_evaluators._settings import DEFAULT_THRESHOLD, Settings

_RELEASE = 2
"""It goes up with each release whose verdicts differ."""
_SUPPORTED_FROM = 0.8
_HARMLESS = 0.65
"""Up to this novelty a claim is a rewording, and takes nothing from the faithfulness score."""
_LONGEST_PASSAGE = 400
_MOST_SEARCHED, _LONGEST_SEARCHED = 50, 10_000
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class OfflineVerifier:
    """Compares words and values. A changed figure, id, row or negation overrules the model."""

    threshold: float = DEFAULT_THRESHOLD
    """A claim with more novelty than this is unsupported."""
    model: Model = field(default_factory=shipped_model)
    name: ClassVar[str] = "offline verifier"

    @property
    def version(self) -> str:
        """Two verifiers with the same version give the same verdicts."""
        return f"{_RELEASE}, weights {self.model.digest}, threshold {self.threshold:g}"

    @property
    def cutoff(self) -> float:
        """The risk over which a claim fails, at this threshold."""
        odds = self.threshold / DEFAULT_THRESHOLD * self.model.cutoff / (1 - self.model.cutoff)
        return odds / (1 + odds)

    def verify(
        self,
        claims: Sequence[str],
        evidence: Sequence[Document],
        question: str,
        reply: Sequence[str] = (),
    ) -> list[Verdict]:
        texts = (document.text or "" for document in evidence[:_MOST_SEARCHED])
        lowered = [text.lower() if len(text) <= _LONGEST_SEARCHED else "" for text in texts]
        verdicts, whole = [], None
        for claim in claims:
            verdict = self._if_quoted(claim, evidence, lowered, question)
            if verdict is None:
                whole = whole or ReplyClaims(reply or claims, _read(evidence), question)
                verdict = self._verdict(claim, whole, evidence)
            verdicts.append(verdict)
        return verdicts

    def _if_quoted(
        self, claim: str, evidence: Sequence[Document], lowered: list[str], question: str
    ) -> Verdict | None:
        """Reading costs the most, so a claim that one document bears out word for word spares the
        others. A record never does, since it must be held against the other rows."""
        own = set(_WORD.findall(claim.lower()))
        having = (d for d, text in zip(evidence, lowered, strict=False) if _has_all(text, own))
        source = next(having, None)
        if source is None or read(source).rows or len(evidence) == 1 or is_talk(claim):
            return None
        comparison = compare(read_passage(claim), ReplyClaims([claim], _read([source]), question))
        verdict = self._decided(claim, comparison, [source])
        is_quoted = comparison.features.phrasing == 1 and verdict.support is Support.SUPPORTED
        return verdict if is_quoted else None

    def _verdict(self, claim: str, reply: ReplyClaims, evidence: Sequence[Document]) -> Verdict:
        passage = read_passage(claim)
        if not is_talk(claim):
            return self._decided(claim, compare(passage, reply), evidence)
        if conflicts := list(absences_in_talk(passage, reply)):
            return _failed(partial(Verdict, claim=claim), conflicts)
        return Verdict(claim=claim, support=Support.SUPPORTED, score=1.0)

    def _decided(
        self, claim: str, comparison: ClaimComparison, evidence: Sequence[Document]
    ) -> Verdict:
        words, closest = comparison.missing, comparison.closest
        verdict = partial(
            Verdict,
            claim=claim,
            document_id=closest and evidence[closest.document].id,
            passage=closest and shortened(closest.passage.text, _LONGEST_PASSAGE),
        )
        if conflicts := comparison.contradicted or comparison.absent:
            return _failed(verdict, conflicts, words)
        features = tuple([round(feature, 3) for feature in comparison.features])
        odds, cutoff = self.model.odds(features), self.model.cutoff
        novelty = round(DEFAULT_THRESHOLD * odds * (1 - cutoff) / cutoff, 4)
        support = Support.UNSUPPORTED if novelty > self.threshold else Support.DOUBTFUL
        if comparison.support >= _SUPPORTED_FROM and novelty <= min(_HARMLESS, self.threshold):
            support, reason, words = Support.SUPPORTED, "", ()
        else:
            reason = f"the evidence lacks {listed(words)}" if words else "its words are far apart"
        return verdict(
            support=support,
            score=comparison.support,
            reason=reason,
            unsupported_words=words,
            novelty=novelty,
            risk=round(odds / (1 + odds), 4),
            features=features,
        )


def credit(verdict: Verdict) -> float:
    """What a claim gives to its answer's score, from 0 to 1."""
    if verdict.support is Support.UNSUPPORTED:
        return 0.0
    if verdict.novelty is None:
        return verdict.score
    return max(
        0.0, min(1.0, (DEFAULT_THRESHOLD - verdict.novelty) / (DEFAULT_THRESHOLD - _HARMLESS))
    )


def _failed(
    verdict: Callable[..., Verdict], conflicts: Sequence[Conflict], missing: Sequence[str] = ()
) -> Verdict:
    words = tuple(dict.fromkeys([*(conflict.word for conflict in conflicts), *missing]))
    reason = conflicts[0].reason
    return verdict(support=Support.UNSUPPORTED, score=0.0, reason=reason, unsupported_words=words)


def _read(evidence: Sequence[Document]) -> Evidence:
    return Evidence([read(d) for d in evidence], [d.source for d in evidence])


def _has_all(text: str, words: set[str]) -> bool:
    return (
        bool(text) and all(word in text for word in words) and words.issubset(_WORD.findall(text))
    )


def offline_verifier(settings: Settings) -> OfflineVerifier:
    try:
        model = shipped_model().with_weights(settings.verifier.weights)
    except ValueError as error:
        raise InputError(f"verifier.weights in the settings: {error}.") from None
    return OfflineVerifier(settings.verifier.threshold, model)
