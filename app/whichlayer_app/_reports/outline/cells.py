"""Phrases that many tables share."""

from whichlayer_app._reports.outline.blocks import Phrase, Tone, Trials
from whichlayer_app._reports.wording.numbers import NONE
from whichlayer_evaluators import Bucket
from whichlayer_evaluators._model import PASSING


def trials(**filters: str) -> Trials:
    return Trials(filters)


def count(number: int, link: Trials | None = None, tone: Tone = "") -> Phrase:
    return Phrase(f"{number:,}", tone, link=link) if number else Phrase(NONE, "muted")


def layer_badge(layer: str | None, link: Trials | None = None) -> Phrase | str:
    return Phrase(layer, "layer", "badge", link) if layer else ""


def bucket_tone(bucket: str) -> Tone:
    if bucket in (Bucket.LUCKY, Bucket.UNGRADED):
        return "warn"
    return "good" if bucket in PASSING else "bad"
