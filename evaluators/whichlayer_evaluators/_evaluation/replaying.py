"""Giving each trial of a new run the recordings of an earlier one."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from whichlayer_evaluators._agents.replay import Archive, Player
from whichlayer_evaluators._evaluation.same_request import same_request
from whichlayer_evaluators._model import Case, InputError
from whichlayer_evaluators._runs import Details, cases_of, find_run

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


def players(
    store: "Store", details: Details, cases: Sequence[Case]
) -> Callable[[Case, int], Player] | None:
    """None for a run that is no replay. What cannot be replayed is refused before any call."""
    if details.replay_of is None:
        return None
    old = find_run(store, details.replay_of)
    archive = Archive(old, details.settings)
    if archive.refusal is not None:
        raise InputError(f"cannot replay: {archive.refusal}")
    asked = {case.id: case for case in cases_of(old)}
    same = {case.id for case in cases if same_request(case, asked.get(case.id))}
    if not same:
        raise InputError(
            f"run '{old.name}' asked none of these cases, so it has nothing to serve."
            " Give the golden set that it was made with."
        )
    return lambda case, number: Player.of_case(
        archive, case.id if case.id in same else None, number
    )
