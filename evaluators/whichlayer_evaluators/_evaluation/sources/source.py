"""What every source of trials has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.estimate import Estimate, estimate
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.plan import Plan, Recorded
from whichlayer_evaluators._evaluation.workers import LocalWorkers, Workers
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._runs import Details, current_commit, doubted
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings


class Source(ABC):
    """Making one is quick, and runs none of the user's code."""

    cases: Sequence[Case]
    """Those of the run. Each must get at least one trial."""

    @abstractmethod
    def plan(self, options: RunOptions, workers: Workers) -> Plan:
        """Say what the run will be, or raise InputError. `workers` can share long reading."""

    def estimate(self, options: RunOptions) -> Estimate:
        """What the run would ask of its judges. A source of live trials has its own."""
        with LocalWorkers(options.store, options.processes) as workers:
            plan = self.plan(options, workers)
        assert isinstance(plan.trials, Recorded)
        settings, searching = plan.details.settings, plan.details.searching_agents
        planned = (
            (each.case, doubted(each.trace, each.case, searching), each.kept or {})
            for each in plan.trials.read_here(options.store, settings.hints)
            if each.trace is not None
        )
        return estimate(planned, settings)


def new_details(
    golden: GoldenSet, settings: Settings, folder: Path | None = None, **own: Any
) -> Details:
    """`own` has at least `kind`, `target` and `planned_trials`. The pipeline adds the checks."""
    folder = (folder or Path.cwd()).resolve()
    usual = {
        "commit": current_commit(folder),
        "golden_set": golden.fingerprint,
        "golden_file": golden.file,
        "cases": len(golden.cases),
        "layers": (),
        "settings": settings,
        "settings_folder": settings.root.resolve(),
        "target_folder": folder,
    }
    return Details(**usual | own)


def changed_checks(scorer: Scorer, details: Details) -> list[str]:
    """The names of those that only one of the two has, or that are in another layer."""
    return sorted({name for name, _ in set(scorer.layers.items()) ^ set(details.layers)})
