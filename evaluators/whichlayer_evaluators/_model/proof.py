"""What replays showed of a trial's cause, and what each fix is worth to a run."""

from dataclasses import dataclass
from typing import Literal

from whichlayer_evaluators._model.outcome import Bucket, Cause
from whichlayer_evaluators._model.result import Layer

Gap = Literal["no correction", "not replayable", "no text", "made up", "varies", "cap"]
"""The kind of reason why `confirmed` is null."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Experiment:
    """The replays with one set of layers corrected. With none, it is the control."""

    corrected: tuple[Layer, ...]
    replays: int
    cures: int
    bucket: Bucket
    """This and what follows are of the replay that got furthest."""
    reason: str
    answer: str | None
    sources: tuple[str, ...]
    queries: tuple[str, ...]
    gained: tuple[str, ...]
    """The needed evidence that came back, or reached the model, where before it had not."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Proof:
    suspected: Cause
    """The cause that the trace alone gave."""
    reason: str
    """What the replays showed, or why they could show nothing."""
    cure: tuple[Layer, ...] = ()
    """The layers that cure the trial when corrected together. Empty if none did."""
    remains: Layer | None = None
    """The layer that still fails once all the evidence reaches the model. It is not proved."""
    gap: Gap | None = None
    replays: int = 0
    cost: float = 0.0
    """What the replays are known to have cost, agent and judges together."""
    experiments: tuple[Experiment, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Worth:
    """What correcting one layer, and no other, did to the run's failures."""

    cures: int
    failures: int
    """All of the run's, whatever their cause."""
    untried: int
    """Those of them that were not put to the test."""
    pass_rate: float
    corrected_pass_rate: float | None
    """It assumes that the correction breaks no trial that passes."""
    with_others: int
    """Further failures that it cures only together with another layer's correction."""
