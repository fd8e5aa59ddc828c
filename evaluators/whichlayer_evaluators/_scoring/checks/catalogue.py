"""The checks that every trial gets."""

from collections.abc import Callable, Iterator, Sequence

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Result
from whichlayer_evaluators._scoring.checks.actions import Actions
from whichlayer_evaluators._scoring.checks.citations import CitationCoverage, Citations
from whichlayer_evaluators._scoring.checks.constraints import Constraints
from whichlayer_evaluators._scoring.checks.context import Context
from whichlayer_evaluators._scoring.checks.correctness import Correctness
from whichlayer_evaluators._scoring.checks.escalation import Escalation
from whichlayer_evaluators._scoring.checks.faithfulness import Faithfulness
from whichlayer_evaluators._scoring.checks.judged_answer import (
    JudgedCorrectness,
    JudgedEscalation,
    RubricCheck,
)
from whichlayer_evaluators._scoring.checks.judged_claims import ClaimReview, JudgedClaims
from whichlayer_evaluators._scoring.checks.ranking import Ranking
from whichlayer_evaluators._scoring.checks.recall import Recall
from whichlayer_evaluators._scoring.checks.reference_coverage import ReferenceCoverage
from whichlayer_evaluators._scoring.checks.relevance import Relevance
from whichlayer_evaluators._scoring.checks.rewrite import Rewrite
from whichlayer_evaluators._scoring.checks.routing import Routing
from whichlayer_evaluators._scoring.checks.stopping import Budget, NoEarlyStop, NoLoop
from whichlayer_evaluators._scoring.checks.tools import ToolErrors, Tools
from whichlayer_evaluators._scoring.judges import Panel, prompt_for, rubric_prompt, worked_examples
from whichlayer_evaluators._scoring.judges.client import JudgeClient
from whichlayer_evaluators._scoring.verifier import Verifier
from whichlayer_evaluators._settings import Settings

Check = Callable[[Trace, Case], Result]
"""It may have a `name` and a `layer`."""


def built_in_checks(
    settings: Settings, verifier: Verifier, judges: Sequence[JudgeClient]
) -> list[Check]:
    judged = _replacements(settings, verifier, judges)
    id_key = settings.id_key
    recall, coverage = Recall(id_key), ReferenceCoverage(verifier)
    return [
        Routing(),
        Tools(),
        Actions(settings.hints),
        Constraints(settings.constraints, verifier),
        Rewrite(recall, coverage),
        recall,
        coverage,
        *(
            Ranking(name, None, id_key)
            for name in ("precision", "mrr", "ndcg", "average_precision")
        ),
        *(
            Ranking(name, k, id_key)
            for k in sorted(set(settings.cutoffs))
            for name in ("recall", "precision", "mrr", "ndcg")
        ),
        ToolErrors(),
        Context(id_key),
        NoEarlyStop(id_key),
        NoLoop(),
        Budget(settings.limits),
        judged.get("faithfulness", Faithfulness(verifier)),
        judged.get("correctness", Correctness()),
        judged.get("citations", Citations(verifier, id_key)),
        *([CitationCoverage(settings.id_key)] if settings.require_citations else []),
        judged.get("escalation", Escalation()),
        *_additions(settings, judges),
    ]


def _replacements(
    settings: Settings, verifier: Verifier, judges: Sequence[JudgeClient]
) -> dict[str, Check]:
    """By name, the checks that stand in for offline ones. There are none without a judge."""
    if not judges:
        return {}
    panel = _panel(settings, judges)
    prompts = prompt_for("criteria", settings), prompt_for("reference", settings)
    only_unsure = settings.judging.claims == "unsure"
    checks: dict[str, Check] = {
        "correctness": JudgedCorrectness(Correctness(), panel, *prompts, only_unsure),
        "escalation": JudgedEscalation(panel, prompt_for("unanswerable", settings)),
    }
    if settings.judging.claims != "none":
        prompt = prompt_for("claims", settings)
        review = ClaimReview(verifier, panel, prompt, only_unsure, settings.id_key)
        for offline in (Faithfulness, Citations):
            checks[offline.name] = JudgedClaims(review, offline.name, offline.layer)
    return checks


def _additions(settings: Settings, judges: Sequence[JudgeClient]) -> Iterator[Check]:
    """Relevance and the rubrics. Those that the settings name are skips without a judge."""
    panel, relevance = _panel(settings, judges), settings.relevance
    if "relevance" in settings.thresholds or (judges and relevance.when != "never"):
        prompt = prompt_for("relevance", settings, worked_examples(relevance.examples))
        yield Relevance(panel, prompt, relevance.when)
    for rubric in settings.rubrics:
        yield RubricCheck(rubric, panel, rubric_prompt(rubric, settings))


def _panel(settings: Settings, judges: Sequence[JudgeClient]) -> Panel:
    return Panel(tuple(judges), settings.judging.agent_models)
