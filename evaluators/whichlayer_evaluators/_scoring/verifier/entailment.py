"""The verifier that asks an entailment model about the claims that words cannot settle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from whichlayer import Document
from whichlayer_evaluators._model import Support, Verdict
from whichlayer_evaluators._scoring.verifier.entailment_model import Odds
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.offline import OfflineVerifier
from whichlayer_evaluators._scoring.verifier.passages import Text, read, read_passage
from whichlayer_evaluators._scoring.verifier.weights import weights_of

Model = Callable[[Sequence[tuple[str, str]]], Sequence[Odds | None]]

_SURE = 0.9
_SURE_ENOUGH_TO_PASS = 0.99
"""Higher, since a wrong pass is the worst fault, and models overlook an invented half-sentence."""
_FOLLOWS = "the entailment model finds that it follows"
_ALWAYS_READ = 2
_MOST_PASSAGES = 4
_LONGEST_PREMISE = 1500


@dataclass(frozen=True)
class EntailmentVerifier:
    """The offline verifier, with a second opinion where it went by a count of shared words.

    The model changes a verdict only when it is sure. It never sees a claim that a rule failed, so
    it cannot overrule a changed figure, name or negation.
    """

    offline: OfflineVerifier
    model: Model
    model_name: str

    @property
    def name(self) -> str:
        return f"{self.offline.name} with {self.model_name}"

    @property
    def version(self) -> str:
        return f"{self.offline.version}, with {self.model_name}"

    def verify(
        self,
        claims: Sequence[str],
        evidence: Sequence[Document],
        question: str,
        reply: Sequence[str] = (),
    ) -> list[Verdict]:
        verdicts = self.offline.verify(claims, evidence, question, reply)
        texts = [read(document) for document in evidence]
        pairs = {
            index: (premise, verdict.claim)
            for index, verdict in enumerate(verdicts)
            if _is_unsure(verdict) and (premise := _premise(verdict.claim, texts))
        }
        if pairs:
            for index, odds in zip(pairs, self.model(list(pairs.values())), strict=True):
                if odds is not None:
                    verdicts[index] = _revised(verdicts[index], odds)
        return verdicts


def _is_unsure(verdict: Verdict) -> bool:
    return verdict.support is not Support.SUPPORTED and verdict.novelty is not None


def _premise(claim: str, texts: Sequence[Text]) -> str:
    """The closest passages, and others that add a word of the claim, in the evidence's order.

    None is cut short, since its end may hold the "not" or the "unless". So where the closest is
    too long there is no premise.
    """
    wanted = read_passage(claim)
    lacking, room = wanted.keys, _LONGEST_PREMISE
    chosen: list[tuple[int, int, str]] = []
    for rank, (_, document, passage) in enumerate(Evidence(texts).nearest(weights_of(wanted))):
        if len(chosen) == _MOST_PASSAGES or (not chosen and len(passage.text) > room):
            break
        if len(passage.text) <= room and (rank < _ALWAYS_READ or lacking & passage.keys):
            chosen.append((document, texts[document].passages.index(passage), passage.text))
            lacking, room = lacking - passage.keys, room - len(passage.text)
    return " ".join(dict.fromkeys(text for _, _, text in sorted(chosen)))


def _revised(verdict: Verdict, odds: Odds) -> Verdict:
    if verdict.support is Support.UNSUPPORTED:
        if odds.entailed < _SURE_ENOUGH_TO_PASS:
            return verdict
        # The two disagree, so the claim stays in sight, with the words that the evidence lacks.
        reason = f"{verdict.reason}, but {_FOLLOWS}"
        return replace(verdict, support=Support.DOUBTFUL, reason=reason, novelty=None)
    if odds.entailed >= _SURE:
        return replace(
            verdict,
            support=Support.SUPPORTED,
            score=round(odds.entailed, 4),
            reason=_FOLLOWS,
            unsupported_words=(),
            novelty=None,
        )
    if odds.contradicted >= _SURE:
        reason = "the entailment model finds that the evidence says otherwise"
        return replace(verdict, support=Support.UNSUPPORTED, score=0.0, reason=reason, novelty=None)
    return verdict
