"""The queue of a run's ungraded trials."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from whichlayer_evaluators._curation.labelling.queues import TrialQueue
from whichlayer_evaluators._curation.labelling.regrading import Regrader
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import Item, Remembered, Run, find_trials
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Label

_UNGRADED = {"bucket": "ungraded"}
_AHEAD = 10
_TRIALS_AT_ONCE = 50
_MOST_PASSED_OVER = 2_000

_fingerprints = Remembered[str](most=20_000)


class UngradedQueue(TrialQueue):
    """What one person has graded, and then the next few answers that nobody has.

    Trials that gave the same answer to a case are one item, and one grade settles them all.
    """

    check = "correctness"

    def __init__(self, run: Run, reviewer: str, opened: str = "") -> None:
        super().__init__(run)
        self._regrader = Regrader(run)
        self.population = find_trials(run, _UNGRADED, 0, 1)[0]
        own = {item: None for item, label in self.labels(self.check) if label.reviewer == reviewer}
        ahead: list[Item] = []
        for item in self._waiting(_MOST_PASSED_OVER + len(own)):
            ahead += [] if item in own else [item]
            if len(ahead) == _AHEAD:
                break
        # A colleague may have graded it since its page was opened.
        number, _, case = opened.partition(":")
        asked = [Item(case, t.trial) for t in run.trials(case) if str(t.trial) == number]
        self.items = {f"{item.trial}:{item.case}": item for item in (*own, *ahead, *asked)}

    @property
    def totals_are_behind(self) -> bool:
        return self.run.summary.rates["pass_rate"].ungraded != self.population

    def apply_grades(self, item: Item, settings: Settings) -> None:
        """`settings` name the file of grades, which outranks the store as in any later run."""
        self._regrader.apply_grades(item.case, settings)

    def labels(self, kind: str) -> list[tuple[Item, "Label"]]:
        found = self.store.labels.about(kind, run_ids=[self.run.id])
        return [(Item(each.case_id, each.trial or 0), each) for each in found if each.case_id]

    def _waiting(self, most_trials: int) -> Iterator[Item]:
        seen = {""}
        for skip in range(0, min(self.population, most_trials), _TRIALS_AT_ONCE):
            for trial in find_trials(self.run, _UNGRADED, skip, _TRIALS_AT_ONCE)[1]:
                if (answer := self._fingerprint(trial)) not in seen:
                    seen.add(answer)
                    yield Item(trial.case, trial.trial)

    def _fingerprint(self, trial: Trial) -> str:
        """Empty where no grade would settle the trial."""
        key = self.run.id, trial.case, trial.trial
        return _fingerprints.get([], lambda: self._regrader.answer_to_grade(trial) or "", *key)
