"""Harder trials, made from those of one case: two faults at once, and failure by chance."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import whichlayer as wl
from planted import replies
from planted.faults import Planted
from whichlayer_evaluators import Layer

_PAIRS = (
    (Layer.ROUTING, Layer.REWRITE),
    (Layer.ROUTING, Layer.RETRIEVAL),
    (Layer.ROUTING, Layer.GENERATION),
    (Layer.REWRITE, Layer.RETRIEVAL),
    (Layer.REWRITE, Layer.CONTEXT),
    (Layer.REWRITE, Layer.GENERATION),
    (Layer.REWRITE, Layer.CITATION),
    (Layer.RETRIEVAL, Layer.CONTEXT),
    (Layer.RETRIEVAL, Layer.GENERATION),
    (Layer.RETRIEVAL, Layer.ESCALATION),
    (Layer.TOOL, Layer.GENERATION),
    (Layer.CONTEXT, Layer.GENERATION),
    (Layer.CONTEXT, Layer.CITATION),
)
FAILS_BY_CHANCE = 0.2


def doubled(singles: Sequence[Planted], rng: random.Random) -> Iterator[Planted]:
    """Two of the possible pairs. The first fault hides the second until it is corrected."""
    by_layer = {one.layer: one for one in singles}
    possible = [pair for pair in _PAIRS if by_layer.keys() >= set(pair)]
    for first, second in rng.sample(possible, min(2, len(possible))):
        one, other = by_layer[first], by_layer[second].script
        calls = one.script.calls
        if second is Layer.REWRITE:
            calls = tuple(replace(call, query=other.calls[0].query) for call in calls)
        script = replace(
            one.script,
            calls=calls,
            withheld=one.script.withheld | other.withheld,
            cut=one.script.cut | other.cut,
            reply=other.reply,
        )
        yield replace(one, fault=f"{first} and {second}", script=script, second=second)


def unsteady(one: Planted, rng: random.Random) -> Planted:
    """Whatever it has found, it now and then answers another question."""
    others = [c.expected_answer[0] for c in one.script.corpus.cases if c.expected_answer]

    def sometimes(reply: replies.Reply) -> replies.Reply:
        def by_chance(documents: list[wl.Document]) -> str:
            return rng.choice(others) if rng.random() < FAILS_BY_CHANCE else reply(documents)

        return by_chance

    script = one.script
    short = sometimes(script.short_reply or script.reply)
    return replace(one, script=replace(script, reply=sometimes(script.reply), short_reply=short))
