"""Fitting the verifier's model, and `calibrate`'s refit of it."""

import random

import pytest

from whichlayer import Document
from whichlayer_evaluators import InputError
from whichlayer_evaluators._curation.calibration.refit import RefitExample, refit
from whichlayer_evaluators._scoring.verifier import Labelled, Model, OfflineVerifier, fitted
from whichlayer_evaluators._scoring.verifier.model import shipped_model
from whichlayer_evaluators._scoring.verifier.offline import offline_verifier
from whichlayer_evaluators._settings import Settings

WIDTH = len(shipped_model().weights)
TRUE = Model((3.0, -2.0, *[0.0] * (WIDTH - 2)), -2.0, 0.5)


def drawn(rng):
    return rng.random(), rng.random(), *[0.0] * (WIDTH - 2)


@pytest.mark.parametrize("claims_an_answer", [1, 3])
def test_the_fit_finds_the_weights_that_made_the_labels(claims_an_answer):
    rng, labels = random.Random(0), []
    for _ in range(6000):
        claims = [drawn(rng) for _ in range(claims_an_answer)]
        labels.append(Labelled(claims, all(rng.random() > TRUE.risk(claim) for claim in claims)))
    found = fitted(labels, Model((0.0,) * WIDTH, 0.0, 0.5), pull=0.1)
    assert (found.bias, *found.weights[:2]) == pytest.approx((-2, 3, -2), abs=0.35)


def examples(*groups):
    answers = [Labelled([claim], sound) for claim, sound, count in groups for _ in range(count)]
    return [RefitExample(f"c{place}", answer) for place, answer in enumerate(answers)]


def features(claim):
    evidence = [Document("d", "The depot repairs city bikes and cargo bikes.")]
    return OfflineVerifier().verify([claim], evidence, "")[0].features


QUOTED = "The depot repairs city bikes."
ADDED = "The depot repairs city bikes and cargo bikes and scooters."
INVENTED = "Loyal riders earn airline miles."


def test_a_team_that_is_stricter_gets_weights_that_agree_with_it():
    found = refit(
        examples((features(QUOTED), True, 10), (features(ADDED), False, 10)), OfflineVerifier()
    )
    assert (found.current_wrong_passes, found.refitted_wrong_passes) == (10, 0)
    verifier = offline_verifier(Settings.model_validate({"verifier": {"weights": found.weights}}))
    evidence = [Document("d", "The depot repairs city bikes and cargo bikes.")]
    supports = [verdict.support for verdict in verifier.verify([QUOTED, ADDED], evidence, "")]
    assert supports == ["supported", "unsupported"]
    assert verifier.version != OfflineVerifier().version


def test_one_odd_label_changes_nothing():
    quoted, invented = features(QUOTED), features(INVENTED)
    labels = examples((quoted, True, 10), (invented, False, 10), (invented, True, 1))
    assert refit(labels, OfflineVerifier()).weights is None


def test_too_few_labels_fit_nothing():
    labels = examples((features(QUOTED), True, 40), (features(INVENTED), False, 4))
    assert refit(labels, OfflineVerifier()) is None


def test_a_higher_threshold_lets_a_claim_add_more():
    evidence = [Document("d", "The depot repairs city bikes and cargo bikes.")]
    supports = [
        OfflineVerifier(threshold).verify([ADDED], evidence, "")[0].support
        for threshold in (0.05, 1.3)
    ]
    assert supports[0] == "unsupported" != supports[1]


@pytest.mark.parametrize(
    ("weights", "message"), [({"noveltie": 1}, "is no weight"), ({"cutoff": 1}, "between 0 and 1")]
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(InputError, match=message):
        offline_verifier(Settings.model_validate({"verifier": {"weights": weights}}))
