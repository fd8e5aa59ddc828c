"""The checks that judges add, or take over."""

from collections.abc import Callable, Iterator, Sequence

from whichlayer_collector import Trace
from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._checks._citations import Citations
from whichlayer_evaluators._checks._correctness import Correctness
from whichlayer_evaluators._checks._faithfulness import Faithfulness
from whichlayer_evaluators._checks._judged_answer import (
    JudgedCorrectness,
    JudgedEscalation,
    RubricCheck,
)
from whichlayer_evaluators._checks._judged_claims import ClaimReview, JudgedClaims
from whichlayer_evaluators._checks._relevance import Relevance
from whichlayer_evaluators._judges import Judge, Panel, prompt_for, rubric_prompt, worked_examples
from whichlayer_evaluators._result import Result
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._verifier import Verifier

Check = Callable[[Trace, Case], Result]
"""It may have a `name` and a `layer`."""


def replacements(
    settings: Settings, verifier: Verifier, judges: Sequence[Judge]
) -> dict[str, Check]:
    """By name, the checks that stand in for offline ones. None without a judge."""
    if not judges:
        return {}
    panel = _panel(settings, judges)
    prompts = prompt_for("criteria", settings), prompt_for("reference", settings)
    checks: dict[str, Check] = {
        "correctness": JudgedCorrectness(Correctness(verifier), panel, *prompts),
        "escalation": JudgedEscalation(panel, prompt_for("unanswerable", settings)),
    }
    if (claims := settings.judging.claims) != "none":
        prompt = prompt_for("claims", settings)
        review = ClaimReview(verifier, panel, prompt, claims == "unsure", settings.id_key)
        for offline in (Faithfulness, Citations):
            checks[offline.name] = JudgedClaims(review, offline.name, offline.layer)
    return checks


def additions(settings: Settings, judges: Sequence[Judge]) -> Iterator[Check]:
    """Relevance and the rubrics. Those that the settings name are skips without a judge."""
    panel, relevance = _panel(settings, judges), settings.relevance
    if "relevance" in settings.thresholds or (judges and relevance.when != "never"):
        prompt = prompt_for("relevance", settings, worked_examples(relevance.examples))
        yield Relevance(panel, prompt, relevance.when)
    for rubric in settings.rubrics:
        yield RubricCheck(rubric, panel, rubric_prompt(rubric, settings))


def _panel(settings: Settings, judges: Sequence[Judge]) -> Panel:
    return Panel(tuple(judges), settings.judging.agent_models)
