"""Naming a new run, and putting it in the store."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from whichlayer._tracing import state
from whichlayer_evaluators._model import Case, InputError, is_self_labelled
from whichlayer_evaluators._runs import Details, Run, masked_case, masked_values, remember
from whichlayer_evaluators._scoring import Scorer

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_LONGEST_NAME = 200


class Name(NamedTuple):
    text: str
    numbered: bool = False
    """The text is a stem. It gets its number as the run is stored, so that no two get the same."""


def choose_name(wanted: str | None, stem: str) -> Name:
    """The name that was asked for, or else the stem with the first number not yet taken."""
    if wanted is None:
        return Name(stem, numbered=True)
    if wanted == "latest":
        raise InputError("'latest' always means the newest run. Choose another name.")
    if not wanted.strip() or not wanted.isprintable() or len(wanted) > _LONGEST_NAME:
        raise InputError(
            f"a run's name is one line of 1 to {_LONGEST_NAME} characters. Choose another name."
        )
    return Name(wanted)


def create_run(
    store: "Store",
    name: Name,
    details: Details,
    cases: Sequence[Case],
    scorer: Scorer,
    id: str | None,
) -> Run:
    known = {
        "layers": tuple(scorer.layers.items()),
        "judge_urls": {judge.name: judge.url for judge in scorer.judges},
        "verifier": scorer.verifier,
        "unreviewed_cases": sum(case.reviewed is False for case in cases),
        "self_labelled_cases": tuple(case.id for case in cases if is_self_labelled(case)),
    }
    if not details.made_elsewhere and details.scored_from is None:
        known["declared_tools"] = tuple(sorted(state.lookup_names))
    details = details.model_copy(update=known)
    masked = {
        case.id: kept
        for case in cases
        if (kept := masked_case(case, details.values)) != case.model_dump(mode="json")
    }
    ids = sorted({*details.masked_cases, *masked})
    hidden = {"values": masked_values(details.values), "masked_cases": ids}
    # The cases are kept with the run, and their address may hold a secret.
    settings = details.model_dump(mode="json", exclude={"settings": {"cases"}}) | hidden
    dumped = ((case.id, masked.get(case.id) or case.model_dump(mode="json")) for case in cases)
    run = Run(store, store.runs.create(name.text, settings, dumped, numbered=name.numbered, id=id))
    remember(run, details, [case for case in cases if case.id in masked])
    return run
