"""The checks that every trial gets."""

from collections.abc import Sequence

from whichlayer_evaluators._checks._citations import CitationCoverage, Citations
from whichlayer_evaluators._checks._constraints import Constraints
from whichlayer_evaluators._checks._context import Context
from whichlayer_evaluators._checks._correctness import Correctness
from whichlayer_evaluators._checks._escalation import Escalation
from whichlayer_evaluators._checks._faithfulness import Faithfulness
from whichlayer_evaluators._checks._judged import Check, additions, replacements
from whichlayer_evaluators._checks._ranking import Ranking
from whichlayer_evaluators._checks._recall import Recall
from whichlayer_evaluators._checks._reference_coverage import ReferenceCoverage
from whichlayer_evaluators._checks._rewrite import Rewrite
from whichlayer_evaluators._checks._routing import Routing
from whichlayer_evaluators._checks._stopping import Budget, NoEarlyStop, NoLoop
from whichlayer_evaluators._checks._tools import ToolErrors, Tools
from whichlayer_evaluators._judges import Judge
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._verifier import Verifier


def built_in_checks(
    settings: Settings, verifier: Verifier, judges: Sequence[Judge] = ()
) -> list[Check]:
    judged = replacements(settings, verifier, judges)
    id_key = settings.id_key
    recall, coverage = Recall(id_key), ReferenceCoverage(verifier)
    return [
        Routing(),
        Tools(),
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
        judged.get("correctness", Correctness(verifier)),
        judged.get("citations", Citations(verifier, id_key)),
        *([CitationCoverage()] if settings.require_citations else []),
        judged.get("escalation", Escalation()),
        *additions(settings, judges),
    ]
