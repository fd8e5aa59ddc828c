import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from whichlayer_evaluators import Bucket, Layer
from whichlayer_evaluators._evaluation.confirming.decision import (
    Obstacle,
    Wanted,
    _by_chance,
    decide,
)
from whichlayer_evaluators._evaluation.confirming.observations import Observation

REWRITE, RETRIEVAL, GENERATION = Layer.REWRITE, Layer.RETRIEVAL, Layer.GENERATION
HAS = {"found": frozenset("d"), "given": frozenset("d"), "complete": True}
CURED = Observation(bucket=Bucket.CORRECT, cause=None, cured=True, **HAS)
WRONG = Observation(bucket=Bucket.WRONG, cause=GENERATION, guessed=True, **HAS)
MISSED = Observation(
    bucket=Bucket.MISSED, cause=RETRIEVAL, guessed=True, suspects=(REWRITE, RETRIEVAL)
)


def settle(trial, agent):
    replays, made = {}, 0
    while isinstance(step := decide(trial, replays), Wanted):
        outcome = agent(step.stack)
        earlier = replays.get(step.stack, [])
        replays[step.stack] = outcome if isinstance(outcome, Obstacle) else [*earlier, outcome]
        made += 1
    return step, made


@pytest.mark.parametrize(
    ("trial", "cured_by", "cause", "replays"),
    [
        (MISSED, {REWRITE, RETRIEVAL}, REWRITE, 4),
        (replace(MISSED, cause=REWRITE), {RETRIEVAL}, RETRIEVAL, 5),
    ],
)
def test_a_steady_agent_costs_few_replays(trial, cured_by, cause, replays):
    verdict, made = settle(trial, lambda stack: CURED if cured_by & set(stack) else trial)
    assert (verdict.cause, verdict.confirmed, made) == (cause, True, replays)


def test_added_documents_never_replace_a_dropped_key_term():
    trial = replace(MISSED, cause=REWRITE, guessed=False)
    verdict, _ = settle(trial, lambda stack: CURED if RETRIEVAL in stack else trial)
    assert (verdict.cause, verdict.confirmed, verdict.others) == (REWRITE, False, (RETRIEVAL,))


def test_added_documents_never_replace_a_rewrite_that_could_not_be_tested():
    trial = replace(MISSED, cause=REWRITE)
    outcomes = {(): trial, (REWRITE,): Obstacle("no correction", "why"), (RETRIEVAL,): CURED}
    verdict, _ = settle(trial, outcomes.get)
    assert (verdict.cause, verdict.confirmed, verdict.reason) == (REWRITE, None, "why")
    assert verdict.cure == verdict.others == ()


@pytest.mark.parametrize("failure", [WRONG, MISSED])
def test_a_failure_by_chance_is_seldom_confirmed(failure):
    rng = random.Random(0)
    verdicts = [
        settle(failure, lambda _: failure if rng.random() < 0.2 else CURED)[0] for _ in range(1000)
    ]
    assert sum(verdict.confirmed is True for verdict in verdicts) <= 30


def test_a_real_fault_is_still_found_in_an_agent_that_varies():
    rng = random.Random(0)

    def agent(stack):
        return (WRONG if rng.random() < 0.2 else CURED) if stack else MISSED

    verdicts = [settle(MISSED, agent)[0] for _ in range(1000)]
    assert sum((v.cause, v.confirmed, v.others) == (REWRITE, True, ()) for v in verdicts) >= 970


def test_a_failure_with_all_its_evidence_has_no_correction_so_is_not_replayed():
    verdict, made = settle(WRONG, lambda _: WRONG)
    assert (verdict.cause, verdict.confirmed, made) == (GENERATION, None, 0)


@pytest.mark.parametrize("lasting", [Layer.ESCALATION, GENERATION])
def test_a_failure_that_outlasts_the_correction_names_a_layer_and_proves_none(lasting):
    verdict, _ = settle(MISSED, lambda stack: replace(WRONG, cause=lasting) if stack else MISSED)
    assert (verdict.cause, verdict.confirmed, verdict.remains) == (lasting, False, lasting)


def test_a_fault_that_comes_and_goes_is_confirmed_by_the_difference_in_rates():
    controls = iter([CURED, *[MISSED] * 7])
    verdict, made = settle(MISSED, lambda stack: CURED if stack else next(controls))
    assert (verdict.cause, verdict.confirmed, made) == (REWRITE, True, 16)


@given(st.integers(0, 8), st.integers(0, 8))
def test_the_chance_of_a_cure_is_fishers(cures, luck):
    corrected, control = ([CURED] * n + [WRONG] * (8 - n) for n in (cures, luck))
    expected = fisher_exact([[cures, 8 - cures], [luck, 8 - luck]], alternative="greater")
    assert _by_chance(corrected, control) == pytest.approx(expected.pvalue)
