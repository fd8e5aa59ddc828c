from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Layer, Result, listed
from whichlayer_evaluators._scoring.checks.needs import Need, comparable_needs, why_undecidable
from whichlayer_evaluators._scoring.checks.visibility import lookups_unseen

_NO_LABELS = Result.skipped("the case names no needed evidence", needs="a relevant_docs column")


@dataclass(frozen=True)
class Recall:
    """All needed evidence came back, over all searches and tools."""

    name: ClassVar[str] = "recall"
    layer: ClassVar[Layer] = Layer.RETRIEVAL

    id_key: str | None = None

    def __call__(self, trace: Trace, case: Case) -> Result:
        needs = comparable_needs(trace, case, self.id_key)
        if unmeasured := retrieval_unmeasured(trace, case, needs):
            return unmeasured
        missing = [need for need in needs if not need.among(trace.documents)]
        if not missing:
            return Result.passed(1, "all needed evidence came back")
        labels = [need.label for need in missing]
        found = len(needs) - len(missing)
        others = f", though {found} of the {len(needs)} needed did" if found else ""
        reason = f"{listed(labels)} never came back{others}{_level_warning(missing, trace)}"
        return Result.failed(found / len(needs), reason, labels)


def retrieval_unmeasured(trace: Trace, case: Case, needs: Sequence[Need]) -> Result | None:
    """The skip or error that any score of the hits would get."""
    if not needs:
        return Result.skipped("no evidence exists") if case.should_escalate else _NO_LABELS
    if unseen := lookups_unseen(trace):
        return unseen
    doubts = filter(None, (why_undecidable(need, trace) for need in needs))
    return next(map(Result.error, doubts), None)


def _level_warning(missing: Sequence[Need], trace: Trace) -> str:
    """Labels and hits may name one thing at two levels, such as 'faq' and 'faq/c1'."""
    hits = [document.id for document in trace.documents if document.id]
    for label in sorted(name for need in missing for name in need.ids):
        for hit in hits:
            document, chunk = sorted((label, hit), key=len)
            if chunk.startswith(document) and chunk[len(document) :][:1] in ("/", "#", ":", "_"):
                return (
                    f" (warning: '{chunk}' looks like a chunk of '{document}'; label whole "
                    "documents, and give each chunk a parent_id)"
                )
    return ""
