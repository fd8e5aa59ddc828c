"""The verifier that needs no model: features, then a score, then a label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from whichlayer import Document
from whichlayer_evaluators._result import Support, Verdict
from whichlayer_evaluators._verifier._features import Comparison, Features, compare
from whichlayer_evaluators._verifier._passages import read, read_text
from whichlayer_evaluators._wording import listed, shortened

_SUPPORTED_FROM = 0.6
_DOUBTFUL_FROM = 0.2
_SUMMING_UP = 0.4
_FEW_NEW_WORDS = 1.8
_SCATTERED = 0.85
_LONGEST_PASSAGE = 400


@dataclass(frozen=True)
class OfflineVerifier:
    """Compares words and values. A changed figure, name or negation overrules the score."""

    name: ClassVar[str] = "offline verifier"

    def verify(
        self, claims: Sequence[str], evidence: Sequence[Document], question: str
    ) -> list[Verdict]:
        texts = [read(document) for document in evidence]
        asked = read_text(question)
        return [_verdict(claim, compare(claim, texts, asked), evidence) for claim in claims]


def support_score(features: Features) -> float:
    """From 0, where the evidence has no word of the claim, to 1, where it has the very words."""
    found = 0.6 * features.anywhere + 0.3 * features.together + 0.1 * features.phrasing
    # Among many documents any word turns up somewhere, so scattered words count for less.
    if not features.phrasing:
        found = min(found, features.together * (_SCATTERED if features.novelty else 1))
    return round(found * math.exp(-0.05 * features.novelty), 4)


def _verdict(claim: str, comparison: Comparison, evidence: Sequence[Document]) -> Verdict:
    score = support_score(comparison.features)
    words = comparison.missing
    lacks = (
        f"the evidence lacks {listed(words)}"
        if words
        else "its words are far apart in the evidence"
    )
    if conflicts := comparison.contradicted or comparison.absent:
        support, reason, score = Support.UNSUPPORTED, conflicts[0].reason, 0.0
        words = tuple(dict.fromkeys([*(conflict.word for conflict in conflicts), *words]))
    elif score >= _SUPPORTED_FROM:
        support, reason, words = Support.SUPPORTED, "", ()
    else:
        features = comparison.features
        # A sentence that sums up has its words far apart, and brings few of its own.
        sums_up = features.anywhere >= _SUMMING_UP and features.novelty < _FEW_NEW_WORDS
        support = Support.DOUBTFUL if score >= _DOUBTFUL_FROM or sums_up else Support.UNSUPPORTED
        reason = lacks
    index, passage = comparison.closest or (None, None)
    return Verdict(
        claim=claim,
        support=support,
        score=score,
        reason=reason,
        document_id=None if index is None else evidence[index].id,
        passage=shortened(passage.text, _LONGEST_PASSAGE) if passage else None,
        unsupported_words=words,
    )
