"""Where a run's trials fall out, layer by layer."""

from dataclasses import dataclass

from whichlayer_evaluators._model import Cause, Layer
from whichlayer_evaluators._runs.totals.summary import Summary


@dataclass(frozen=True, slots=True, kw_only=True)
class Stage:
    cause: Cause
    blamed: int
    """A lucky or ungraded trial with this cause is among them."""
    left: int
    """The trials blamed neither on it nor on a layer before it."""
    share_of_cost: float | None
    measured: bool
    """If not, that nothing is blamed on it says nothing in its favour."""


def stages_of(summary: Summary) -> list[Stage]:
    """Every layer, in the order that evidence passes through them, then any unknown cause."""
    totals = {total.cause: total for total in summary.causes}
    measured = {check.layer for check in summary.checks.values() if check.scored}
    causes: list[Cause] = [*Layer]
    if "unknown" in totals:
        causes.append("unknown")
    stages, left = [], summary.trials
    for cause in causes:
        total = totals.get(cause)
        blamed = total.trials if total else 0
        left -= blamed
        stages.append(
            Stage(
                cause=cause,
                blamed=blamed,
                left=left,
                share_of_cost=total.share_of_cost if total else None,
                measured=cause in measured or total is not None,
            )
        )
    return stages
