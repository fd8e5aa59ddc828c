"""From the replays so far to a verdict, or to the replay that is wanted next. All of it is pure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import comb

from whichlayer_evaluators._evaluation.confirming.observations import Observation
from whichlayer_evaluators._model import Bucket, Cause, Gap, Layer

Stack = tuple[Layer, ...]
"""The layers that are corrected together. Empty for the control."""

_FAILURES = 3
"""A failure is believed after so many: an agent that fails 1 time in 5 gets there in 0.8%."""
_WHEN_VARYING = 8
_MOST_LUCK = 3
"""With more uncorrected passes in 8, not even 8 cures in 8 would be significant."""
_SIGNIFICANT = 0.02
_OF_THE_ANSWER = (Layer.GENERATION, Layer.ESCALATION)
_ADDS_DOCUMENTS = (Layer.RETRIEVAL, Layer.TOOL)
_FAILINGS = {
    Bucket.VIOLATED: "the agent breaks a rule",
    Bucket.CRASHED: "the agent crashes",
    Bucket.GUESSED: "the agent still guesses",
    Bucket.MISSED: "the agent still gives no answer",
}


@dataclass(frozen=True, slots=True)
class Obstacle:
    """Why a replay could not be made, or did not correct what it should."""

    gap: Gap
    reason: str


_NO_LEAD = Obstacle("no correction", "no query is known that this hop should have made")
_LATER_HOP = Obstacle("no correction", "with one query corrected, another hop goes astray")

Replays = Mapping[Stack, Sequence[Observation] | Obstacle]


@dataclass(frozen=True, slots=True)
class Wanted:
    stack: Stack


@dataclass(frozen=True, slots=True)
class Conclusion:
    cause: Cause
    confirmed: bool | None
    reason: str
    others: Stack = ()
    cure: Stack = ()
    gap: Gap | None = None
    remains: Layer | None = None


def decide(trial: Observation, replays: Replays) -> Conclusion | Wanted:
    try:
        return _Inquiry(trial, replays).verdict()
    except _Pause as pause:
        return pause.outcome


def best(readings: Sequence[Observation]) -> Observation:
    """Chance spoils a replay far more easily than it mends one. Of equals, the commonest."""
    times = Counter(one.cause for one in readings)
    return max(
        readings,
        key=lambda one: (one.cured, one.complete, len(one.given), len(one.found), times[one.cause]),
    )


class _Pause(Exception):
    def __init__(self, outcome: Conclusion | Wanted) -> None:
        self.outcome = outcome


@dataclass
class _Path:
    """The corrections that each brought the evidence further, and where they ended."""

    end: Observation
    stack: Stack = ()
    proven: list[Layer] = field(default_factory=list)
    bypassed: list[Layer] = field(default_factory=list)
    """Faults in plain sight that have no correction. Added documents stood in for one."""
    useless: list[Layer] = field(default_factory=list)
    obstacles: dict[Layer, Obstacle] = field(default_factory=dict)


class _Inquiry:
    def __init__(self, trial: Observation, replays: Replays) -> None:
        self._trial, self._replays = trial, replays
        self._suspect: Cause = trial.cause or "unknown"

    def verdict(self) -> Conclusion:
        trial = self._trial
        if not trial.suspects:
            return self._open(Obstacle("no correction", _why_no_correction(trial)))
        control = self._sample((), 1)
        if any(one.cured for one in control):
            return self._when_varying()
        path = self._walk(best([trial, *control]))
        if path.end.doubt:
            return self._open(Obstacle("made up", path.end.doubt))
        if path.stack or path.end.complete:
            # A correction that changed nothing has shown the failure again, as a control does.
            self._sample((), 1 if path.useless else _FAILURES)
        if path.end.complete and not path.end.cured:
            return self._when_it_persists(path)
        return self._conclude(path)

    def _when_it_persists(self, path: _Path) -> Conclusion:
        """With all the evidence in, a layer is named only if it is the one that keeps failing."""
        made = self._sample(path.stack, _FAILURES)
        while (times := sum(one.cause == path.end.cause for one in made)) < _FAILURES:
            if len(made) == _WHEN_VARYING:
                break
            made = self._sample(path.stack, len(made) + 1)
        if times < _FAILURES or not (path.stack or path.end.cause in _OF_THE_ANSWER):
            others = "its replays fail in other ways than it did"
            return self._open(Obstacle("varies", f"the agent varies: {others}"))
        return self._conclude(path)

    def _when_varying(self) -> Conclusion:
        """It passed with nothing corrected, so only a difference in rates can show a cure."""
        control = self._sample((), 1)
        while len(control) < _WHEN_VARYING and _cures(control) <= _MOST_LUCK:
            control = self._sample((), len(control) + 1)
        luck = f"with nothing corrected, {_cures(control)} of {len(control)} replays passed"
        chance = self._open(Obstacle("varies", f"the agent varies: {luck}"))
        if _cures(control) > _MOST_LUCK:
            return chance
        path = self._walk(self._trial)
        if path.end.doubt:
            return self._open(Obstacle("made up", path.end.doubt))
        if not path.stack:
            return chance
        corrected = self._sample(path.stack, _WHEN_VARYING)
        return self._conclude(path) if _by_chance(corrected, control) <= _SIGNIFICANT else chance

    def _walk(self, start: Observation) -> _Path:
        path = _Path(start)
        while not path.end.cured and self._step(path):
            pass
        return path

    def _step(self, path: _Path) -> bool:
        """Add the first correction that helps. Documents cure all above them, so they come late."""
        before = path.end
        for layer in before.suspects:
            is_a_hop = layer is Layer.REWRITE and before.bad_hop
            if layer in path.stack:
                if is_a_hop:
                    path.obstacles[layer] = _LATER_HOP
                continue
            after = self._try((*path.stack, layer))
            if isinstance(after, Obstacle):
                path.obstacles[layer] = after
            elif after.doubt and not _helps(layer, before, after):
                path.obstacles[layer] = Obstacle("made up", after.doubt)
            elif not _helps(layer, before, after):
                # Only a search that was given the lead, and missed, has been put to the test.
                if is_a_hop and not (self._trial.lead and after.cause is Layer.RETRIEVAL):
                    path.obstacles[layer] = _NO_LEAD
                elif not path.stack:
                    path.useless.append(layer)
            else:
                unmended = before.cause is Layer.STOPPING or before.cause in path.obstacles
                if layer in _ADDS_DOCUMENTS and unmended and isinstance(before.cause, Layer):
                    path.bypassed.append(before.cause)
                elif not before.doubt:
                    path.proven.append(layer)
                path.stack, path.end = (*path.stack, layer), after
                return True
        return False

    def _try(self, stack: Stack) -> Observation | Obstacle:
        """Replay until one cures, or until enough have failed."""
        made = self._replays.get(stack, ())
        if isinstance(made, Obstacle):
            return made
        if len(made) < _FAILURES and not _cures(made):
            raise _Pause(Wanted(stack))
        return best(made)

    def _sample(self, stack: Stack, count: int) -> Sequence[Observation]:
        made = self._replays.get(stack, ())
        if isinstance(made, Obstacle):
            raise _Pause(self._open(made))
        if len(made) < count:
            raise _Pause(Wanted(stack))
        return made

    def _conclude(self, path: _Path) -> Conclusion:
        suspect, end = self._suspect, path.end
        # Evidence that came further, and left the outcome as it was, proves nothing.
        changed = end.cured or (end.bucket, end.answer) != (self._trial.bucket, self._trial.answer)
        faults = [*path.bypassed, *path.proven] if changed else []
        remains = self._still_failing(end) if path.stack else None

        def verdict(cause: Cause, confirmed: bool | None, reason: str) -> Conclusion:
            others = tuple(layer for layer in Layer if layer in faults and layer != cause)
            cure = path.stack if end.cured and not path.bypassed else ()
            gap = None if confirmed is not None else untested.gap
            return Conclusion(cause, confirmed, reason, others, cure, gap, remains)

        untested = Obstacle("no correction", f"{suspect} has no correction")
        untested = path.obstacles.get(suspect, untested) if suspect != "unknown" else untested
        named = " and ".join(path.proven)
        if suspect in path.bypassed or (suspect in path.obstacles and suspect not in path.proven):
            return verdict(suspect, None, untested.reason)
        if end.cured and path.proven:
            cures = f"correcting {named} cures it"
            if end.bucket is Bucket.UNGRADED:
                cures += ": the failed checks now pass, and the answer is ungraded"
            if suspect in path.proven:
                return verdict(suspect, True, cures)
            # A cure may replace a guess, or a cause further down. Never one in plain sight above.
            if self._trial.guessed or _is_above(path.proven[0], suspect):
                return verdict(path.proven[0], True, cures)
            return verdict(suspect, False, f"correcting {suspect} does not cure it; {cures}")
        if end.complete and isinstance(end.cause, Layer) and end.cause in _OF_THE_ANSWER:
            still = f"with all the evidence {_still(end)}: {end.reason}"
            # An answer that only says too much was mended in part by the evidence.
            mended = bool(path.stack) and end.bucket in (Bucket.UNSUPPORTED, Bucket.LUCKY)
            if self._trial.guessed and not mended:
                return verdict(end.cause, False, still)
            if self._trial.guessed and suspect not in path.proven and path.proven:
                return verdict(path.proven[0], False, still)
            return verdict(suspect, False, still)
        if path.proven:
            return verdict(suspect, False, f"with {named} corrected {_still(end)}: {end.reason}")
        if path.obstacles and (self._trial.guessed or suspect not in path.useless):
            *_, untested = path.obstacles.values()
            return verdict(suspect, None, untested.reason)
        if path.useless:
            return verdict(suspect, False, f"correcting {' or '.join(path.useless)} does not help")
        return verdict(suspect, None, untested.reason)

    def _still_failing(self, end: Observation) -> Layer | None:
        """The fault that is left once all the evidence reaches the model."""
        # One query in place of several looks like a loop, so that must have been there before.
        own = end.cause is Layer.STOPPING and self._trial.overran
        left = own or end.cause in (*_OF_THE_ANSWER, Layer.CITATION)
        return end.cause if end.complete and left and isinstance(end.cause, Layer) else None

    def _open(self, obstacle: Obstacle) -> Conclusion:
        return Conclusion(self._suspect, None, obstacle.reason, gap=obstacle.gap)


def _still(end: Observation) -> str:
    return _FAILINGS.get(end.bucket, f"the answer is still {end.bucket}")


def _helps(layer: Layer, before: Observation, after: Observation) -> bool:
    if layer is Layer.ROUTING and before.skips_reads:
        # The read was made for the agent, so only what the agent then does can tell.
        return after.cured or after.wrong_calls < before.wrong_calls
    rerouted = layer is Layer.ROUTING and Layer.ROUTING not in after.suspects
    mended = layer is Layer.TOOL and after.wrong_calls < before.wrong_calls
    gained = after.found > before.found or after.given > before.given
    return after.cured or rerouted or mended or gained


def _is_above(layer: Layer, cause: Cause) -> bool:
    way: list[Cause] = [Layer.ROUTING, Layer.REWRITE, Layer.CONTEXT]
    return layer in way and cause in way and way.index(layer) < way.index(cause)


def _why_no_correction(trial: Observation) -> str:
    if trial.acted_wrongly:
        return "a replay can correct a call's arguments, but cannot make or withhold an action"
    if trial.complete and trial.cause in _OF_THE_ANSWER:
        return "the model had all the evidence, and no replay can show that the grader is right"
    if trial.cause is Layer.GENERATION:
        return "the labels do not show that the model had all the evidence"
    return f"no correction of the evidence bears on a fault of {trial.cause}"


def _cures(readings: Sequence[Observation]) -> int:
    return sum(one.cured for one in readings)


def _by_chance(corrected: Sequence[Observation], control: Sequence[Observation]) -> float:
    """Fisher's exact test, one-sided: how often chance gives the correction this many cures."""
    cures, size = _cures(corrected) + _cures(control), len(corrected)
    ways = (
        comb(size, own) * comb(len(control), cures - own)
        for own in range(_cures(corrected), min(size, cures) + 1)
    )
    return sum(ways) / comb(size + len(control), cures)
