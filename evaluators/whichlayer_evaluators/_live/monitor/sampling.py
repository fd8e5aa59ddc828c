"""Samples that every monitor draws alike, whenever it starts."""

from collections.abc import Sequence
from hashlib import blake2b

from whichlayer_collector._store import LiveScore, Why


def in_sample(purpose: str, name: str, share: float) -> bool:
    """The samples of two purposes are independent. A larger share holds all of a smaller one."""
    digest = blake2b(f"{purpose}:{name}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) < share * 2**64


def reasons_to_review(scores: Sequence[LiveScore], share: float) -> tuple[Why, ...]:
    """Of one trace id. Whether it is sampled never depends on how it did."""
    whys: list[Why] = []
    if scores and in_sample("review", scores[0].conversation or scores[0].trace_id, share):
        whys.append("sampled")
    if any(score.failed for score in scores):
        whys.append("flagged")
    return tuple(whys)
