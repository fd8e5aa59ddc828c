"""The logistic model that turns a claim's features into the probability that it is unsupported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

import orjson

WEIGHTS_FILE = files(__package__) / "weights.json"
"""benchmarks/fit_verifier.py writes it."""
_LARGEST_LOG_ODDS = 30


class Features(NamedTuple):
    """What a claim adds to its evidence. A word is new if the evidence lacks it in every form.

    Words count by how rare they are.
    """

    new_share: float
    """The share of the claim that is new."""
    novelty: float
    """The new words times the root of their share: a few in a long sentence are paraphrase."""
    stretch: float
    """The root of the longest run of new words. An invention tends to be all in one piece."""
    rarest: float
    """The rarity of the rarest new word."""
    phrasing: float
    """The share of neighbouring words that are neighbours in the evidence too."""
    new_name: float
    """1 if a name is new, and less if that name is also a common word."""
    empty_field: float
    """1 if it says yes or no of a field that a record leaves empty."""
    new_beside_records: float
    """As much of `new_share` as joining words could be, if the closest evidence is a record."""


@dataclass(frozen=True)
class Model:
    weights: tuple[float, ...]
    """One for each of the `Features`."""
    bias: float
    cutoff: float
    """The probability over which a claim fails, at the default threshold."""

    @classmethod
    def of(cls, named: Mapping[str, float]) -> "Model":
        if not 0 < named["cutoff"] < 1:
            raise ValueError("cutoff must be between 0 and 1")
        return cls(tuple(named[name] for name in Features._fields), named["bias"], named["cutoff"])

    @property
    def named(self) -> dict[str, float]:
        weights = zip(Features._fields, self.weights, strict=True)
        return {"cutoff": self.cutoff, "bias": self.bias, **dict(weights)}

    @property
    def digest(self) -> str:
        return sha256(orjson.dumps([float(n) for n in self.named.values()])).hexdigest()[:8]

    def with_weights(self, named: Mapping[str, float]) -> "Model":
        if unknown := named.keys() - self.named.keys():
            raise ValueError(f"'{min(unknown)}' is no weight. They are {', '.join(self.named)}")
        return Model.of({**self.named, **named})

    def odds(self, features: Sequence[float]) -> float:
        log_odds = self.bias + sum(w * x for w, x in zip(self.weights, features, strict=True))
        return math.exp(max(-_LARGEST_LOG_ODDS, min(log_odds, _LARGEST_LOG_ODDS)))

    def risk(self, features: Sequence[float]) -> float:
        odds = self.odds(features)
        return odds / (1 + odds)


@cache
def shipped_model() -> Model:
    return Model.of(orjson.loads(WEIGHTS_FILE.read_bytes()))
