"""Fitting the verifier's model to labels of claims or of whole answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from whichlayer_evaluators._model import Support, Verdict
from whichlayer_evaluators._scoring.verifier.model import Features, Model


class Labelled(NamedTuple):
    """Claims with one label between them: they are sound if each of them is."""

    claims: Sequence[Sequence[float]]
    """The features of those that the model decides."""
    sound: bool
    fails_a_rule: bool = False
    weight: float = 1.0

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], *, sound: bool, weight: float = 1.0) -> "Labelled":
        claims = [v.features for v in verdicts if len(v.features) == len(Features._fields)]
        failed = any(v.support is Support.UNSUPPORTED and not v.features for v in verdicts)
        return cls(claims, sound, failed, weight)

    def risk(self, model: Model) -> float:
        """Of the claim that is likeliest to be unsupported."""
        return 1.0 if self.fails_a_rule else max(map(model.risk, self.claims), default=0.0)


def fitted(labels: Sequence[Labelled], start: Model, pull: float) -> Model:
    """The likeliest weights, held toward those of `start` by `pull`. The cutoff is kept."""
    import numpy as np
    from scipy.optimize import minimize
    from scipy.special import expit

    used = [label for label in labels if label.claims and not label.fails_a_rule]
    if not used:
        return start
    features = np.array([(1.0, *claim) for label in used for claim in label.claims])
    owner = np.repeat(np.arange(len(used)), [len(label.claims) for label in used])
    sound = np.array([label.sound for label in used])
    weight = np.array([label.weight for label in used])
    prior = np.array([start.bias, *start.weights])

    def loss(weights: "np.ndarray") -> tuple[float, "np.ndarray"]:
        log_odds = features @ weights
        # The negative log of the probability that all of a label's claims are sound.
        surprise = np.bincount(owner, np.logaddexp(0, log_odds)) + 1e-12
        costs = np.where(sound, surprise, -np.log(-np.expm1(-surprise)))
        slopes = weight * np.where(sound, 1, np.exp(-surprise) / np.expm1(-surprise))
        away = weights - prior
        gradient = features.T @ (slopes[owner] * expit(log_odds)) + pull * away
        return float(weight @ costs + pull * away @ away / 2), gradient

    bias, *weights = (round(float(w), 3) for w in minimize(loss, prior, jac=True).x)
    return replace(start, bias=bias, weights=tuple(weights))
