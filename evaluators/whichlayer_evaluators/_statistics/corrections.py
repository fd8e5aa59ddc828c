"""Testing many metrics at once without raising more false alarms."""

from collections.abc import Mapping

from whichlayer_evaluators._statistics.paired_changes import Change


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """Holm's adjusted p-values, which hold however the metrics depend on each other."""
    adjusted = {}
    highest = 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[name]))
        adjusted[name] = highest
    return {name: adjusted[name] for name in p_values}


def regressions(
    changes: Mapping[str, Change], primary: str = "pass_rate", alpha: float = 0.05
) -> set[str]:
    """The metrics that fell. If nothing changed, the chance of naming any is at most `alpha`.

    The primary metric gets half of `alpha`, so that more checks cost it no power, and the others
    share the rest. Pass `-change` for a metric of which less is better.
    """
    others = holm({name: change.p_lower for name, change in changes.items() if name != primary})
    share = alpha / 2 if primary in changes else alpha
    fell = {name for name, p_value in others.items() if p_value <= share}
    if primary in changes and changes[primary].p_lower <= share:
        fell.add(primary)
    return fell
