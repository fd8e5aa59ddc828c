"""The filters of a list of traces, as an address gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from whichlayer_collector import Ending
from whichlayer_collector._store import LiveQuestion, ScoreSearch, Search, ThumbSearch, words_of
from whichlayer_evaluators._model import CAUSES, Bucket, InputError, Status, shortened

_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}
_LONGEST = 1000
_LAST_NS = 2**63 - 1

CHOICES: Mapping[str, tuple[str, ...]] = {
    "outcome": ("failed", "passed", "unmeasured", "scored"),
    "layer": tuple(map(str, CAUSES)),
    # The other buckets need a case's labels.
    "bucket": (Bucket.CRASHED.value, Bucket.ESCALATED.value, Bucket.UNSUPPORTED.value),
    "ending": tuple(map(str, Ending)),
    "within": tuple(_HOURS),
    "thumb": ("down", "up"),
}
FILTERS = (
    *("text", "name", "scenario", "tag", "check", "pattern", "topic"),
    *("since", "until", "rated_since", "rated_until", *CHOICES),
)


class Filters(NamedTuple):
    search: Search
    scores: ScoreSearch | None
    """None where no filter is on what the monitor said."""
    thumbs: ThumbSearch | None = None

    def among(self, calls: Sequence[LiveQuestion]) -> "Filters":
        """Narrowed to some of the calls in the search's window, such as those on a topic."""
        scores = self.scores or ScoreSearch()
        # The query takes time for each call that it names.
        calls = [call for call in calls if call.escalated or not scores.escalated]
        calls = [call for call in calls if call.failed or scores.outcome != "failed"]
        starts = [call.start_ns for call in calls] or [0]
        return self._replace(
            search=replace(self.search, since_ns=min(starts), until_ns=max(starts) + 1),
            scores=replace(scores, among=tuple(call.trace_id + call.span_id for call in calls)),
        )


def read_filters(given: Mapping[str, str], now_ns: int) -> Filters:
    """`given` has those of FILTERS that are set."""
    for name, value in given.items():
        if len(value) > _LONGEST:
            raise InputError(f"The filter '{name}' has at most {_LONGEST:,} characters.")
        if value not in CHOICES.get(name, (value,)):
            choices = ", ".join(CHOICES[name])
            raise InputError(f"'{shortened(value)}' is no choice for {name}. Choose: {choices}.")
    scores = _of_scores(given)
    search = _of_traces(given, now_ns)
    return Filters(search, None if scores == ScoreSearch() else scores, _of_thumbs(given))


def _of_thumbs(given: Mapping[str, str]) -> ThumbSearch | None:
    since, until = (
        _moment(given[n]) if n in given else None for n in ("rated_since", "rated_until")
    )
    return ThumbSearch(given["thumb"], since, until) if "thumb" in given else None


def _of_traces(given: Mapping[str, str], now_ns: int) -> Search:
    tags = [("scenario", given["scenario"])] if "scenario" in given else []
    if "tag" in given:
        key, equals, value = given["tag"].partition("=")
        if not (key and equals):
            raise InputError(
                "Write a tag as its name, an equals sign and its value, as in plan=pro."
            )
        tags.append((key, value))
    starts = [_moment(given["since"])] if "since" in given else []
    if "within" in given:
        starts.append(now_ns - _HOURS[given["within"]] * 3600 * 10**9)
    return Search(
        words=words_of(given.get("text", "")),
        name=given.get("name"),
        tags=tuple(tags),
        ending=given.get("ending"),
        since_ns=max(starts, default=None),
        until_ns=_moment(given["until"]) if "until" in given else None,
    )


def _of_scores(given: Mapping[str, str]) -> ScoreSearch:
    bucket = given.get("bucket")
    checks = [("faithfulness", Status.FAIL.value)] if bucket == Bucket.UNSUPPORTED else []
    if check := given.get("check"):
        name, _, status = check.rpartition(":")
        checks.append((name, status) if name and status in list(Status) else (check, "fail"))
    # A hand-off excuses some failed checks, and such a trace is no failure.
    implied = "failed" if any(status == Status.FAIL for _, status in checks) else None
    outcome: Any = given.get("outcome", implied)
    return ScoreSearch(
        outcome=outcome,
        layer=given.get("layer"),
        crashed=bucket == Bucket.CRASHED,
        escalated=bucket == Bucket.ESCALATED,
        checks=tuple(checks),
        pattern=given.get("pattern"),
    )


def _moment(text: str) -> int:
    """Nanoseconds since 1970, or a date and time, which with no zone is in this machine's."""
    try:
        if text.isdecimal():
            return min(int(text), _LAST_NS)
        microseconds = round(datetime.fromisoformat(text).timestamp() * 10**6)
    except (ValueError, OverflowError):
        raise InputError(
            f"'{shortened(text)}' is no time. Write one as 2026-03-01T09:30:00Z."
        ) from None
    return min(max(microseconds * 1000, 0), _LAST_NS)
