"""The traces that users gave a thumb, each with what the monitor said of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

from whichlayer_collector._store import Feedback, LiveScore, Store

_OF_A_SCORE = [each.name for each in fields(LiveScore)]


@dataclass(frozen=True, slots=True, kw_only=True)
class RatedScore(LiveScore):
    thumb: str
    comment: str
    given_ns: int


def rated_between(store: Store, since_ns: int, until_ns: int) -> Iterator[RatedScore]:
    """By when the thumb was given, oldest first, so that one which comes days later counts too."""
    for page in store.feedback.pages(since_ns, until_ns):
        yield from with_scores(store, page)


def with_scores(store: Store, given: Sequence[Feedback]) -> list[RatedScore]:
    """A trace with several agent calls counts once: as its last that failed, or else its last."""
    scores = store.summaries.scores_of([each.trace_id for each in given]) if given else []
    scores.sort(key=lambda score: (bool(score.failed), score.start_ns))
    by_trace = {score.trace_id: score for score in scores}
    return [_rated(each, by_trace.get(each.trace_id)) for each in given]


def _rated(given: Feedback, score: LiveScore | None) -> RatedScore:
    # A user may rate what the monitor leaves out, such as an answer that they cut short.
    score = score or LiveScore(trace_id=given.trace_id, start_ns=given.given_ns, failed=None)
    return RatedScore(
        **{name: getattr(score, name) for name in _OF_A_SCORE},
        thumb=given.thumb,
        comment=given.comment or "",
        given_ns=given.given_ns,
    )
