"""Keeping out of a gate the cases whose labels are only what the agent once did.

Such a case passes while the agent repeats a mistake, and fails once the mistake is mended.
"""

from collections.abc import Set
from dataclasses import replace

from whichlayer_evaluators._model import counted
from whichlayer_evaluators._runs.scores import Scores


def without_cases(scores: Scores, cases: Set[str]) -> Scores:
    if not cases:
        return scores
    card = scores.card.only(scores.card.case.where(lambda case: case not in cases))
    return replace(scores, trials=replace(card, case=card.case.compact()))


def why_left_out(cases: Set[str]) -> str:
    return (
        f"the rules and the baseline leave out {counted(len(cases), 'unreviewed case')}, labelled"
        " with what the agent did. Correct each, and set its reviewed to yes"
    )
