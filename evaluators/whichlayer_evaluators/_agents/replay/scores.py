"""Scoring an added hit as well as the best real one, so that it is not dropped for its score."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from whichlayer_evaluators._agents.replay.places import parts_of, with_parts

_NAMES = ("score", "similarity", "relevance", "distance", "rank")


def is_score(name: object, value: object) -> bool:
    """A number in a plain tuple is one too, as in (document, 0.8)."""
    named = isinstance(name, int) or str(name).lower().rpartition("_")[2] in _NAMES
    return named and isinstance(value, Real) and not isinstance(value, bool)


def has_score(hit: Any) -> bool:
    parts = parts_of(hit)
    nested = parts_of(parts.get("metadata"))
    return any(is_score(*part) for part in (*parts.items(), *nested.items()))


def with_best_score(hit: Any, hits: Sequence[Any]) -> Any:
    changes = {}
    for name, own in parts_of(hit).items():
        theirs = [parts_of(other).get(name) for other in hits]
        scores: list[Any] = [score for score in theirs if is_score(name, score)]
        if name == "metadata" and type(own) is dict:
            changes[name] = with_best_score(own, theirs)
        # In a plain tuple, a whole number may be the id.
        elif scores and is_score(name, own) and not (type(name) is type(own) is int):
            changes[name] = (min if _less_is_better(name, scores) else max)(own, *scores)
    return with_parts(hit, changes) if changes else hit


def _less_is_better(name: object, scores: list[Any]) -> bool:
    """Hits come best first, and many a `score` is a distance. Failing an order, the name tells."""
    if scores[0] != scores[-1] and scores in (sorted(scores), sorted(scores, reverse=True)):
        return bool(scores[0] < scores[-1])
    return str(name).lower().endswith("distance") or (name == "rank" and type(scores[0]) is int)
