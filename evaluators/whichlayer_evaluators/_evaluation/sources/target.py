"""A target that is asked every case now: an agent in this process, or an endpoint."""

import sys
from asyncio import AbstractEventLoop
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import JsonValue

from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.agent import Agent, Target
from whichlayer_evaluators._evaluation.agent_files import file_of, fingerprints
from whichlayer_evaluators._evaluation.estimate import Estimate, estimate_target
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.plan import Live, OutsideTrials, Plan
from whichlayer_evaluators._evaluation.scenarios import in_scenarios, scenarios_of
from whichlayer_evaluators._evaluation.sources.agent import open_agent
from whichlayer_evaluators._evaluation.sources.endpoint import open_endpoint
from whichlayer_evaluators._evaluation.sources.source import Source, new_details
from whichlayer_evaluators._evaluation.user_modules import user_modules
from whichlayer_evaluators._evaluation.workers import Workers
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._runs import Details, find_run
from whichlayer_evaluators._settings import load

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

Values = Mapping[str, JsonValue] | Callable[[Agent | None], Mapping[str, JsonValue]]
"""The agent's arguments, or a function that reads them once the agent is loaded."""


class ResumableDetails(Details):
    agent_files: dict[str, str] | None = None
    """The fingerprints of what the agent was made of. None where they are not known."""


class TargetSource(Source):
    def __init__(
        self,
        target: Target,
        golden: GoldenSet,
        *,
        kind: Literal["target", "python"] = "target",
        values: Values | None = None,
        scenarios: Sequence[str] = (),
        allow_writes: bool = False,
        replay: str | None = None,
        strict: bool = False,
        loop: AbstractEventLoop | None = None,
    ) -> None:
        """Only a run of the kind "target" can be resumed. An async agent runs on `loop`."""
        self.cases = in_scenarios(golden.cases, scenarios)
        self._target, self._golden, self._kind = target, golden, kind
        self._values, self._scenarios = values or {}, tuple(scenarios)
        self._allow_writes = allow_writes and replay is None
        self._replay, self._strict, self._loop = replay, strict, loop

    def plan(self, options: RunOptions, workers: Workers) -> Plan:
        target, settings = self._target, options.settings
        golden_file = Path(self._golden.file or "").resolve()
        loaded_before = set(sys.modules)
        agent = target.load()
        details = new_details(
            self._golden,
            settings,
            target.folder,
            kind=self._kind,
            target=target.reference,
            values=dict(self._values(agent) if callable(self._values) else self._values),
            allow_writes=self._allow_writes,
            replay_of=None if self._replay is None else find_run(options.store, self._replay).id,
            strict=self._strict,
            scenarios=self._scenarios,
            all_scenarios=scenarios_of(self._golden.cases),
            cases=len(self.cases),
            planned_trials=len(self.cases) * settings.trials,
        )
        if agent is not None and details.resumable:
            files = _agent_files(details, loaded_before, golden_file)
            details = ResumableDetails(**dict(details), agent_files=files)
        trials, outside = live_trials(agent, details, self.cases, options.store, self._loop)
        return Plan(stem=target.stem, details=details, trials=trials, outside=outside)

    def estimate(self, options: RunOptions) -> Estimate:
        return estimate_target(self._target.reference, self.cases, options.settings, options.store)


def _agent_files(details: Details, loaded_before: set[str], golden_file: Path) -> dict[str, str]:
    settings, root = details.settings, details.settings_folder
    files = [file_of(details.target, details.target_folder)]
    for reference in filter(None, [settings.setup, settings.trial_setup]):
        load(reference, root)
        files.append(file_of(reference, root))
    # These include the modules that no import statement names, such as plugins.
    files += (Path(m.__file__ or "") for m in user_modules() if m.__name__ not in loaded_before)
    # The run has its own copy of the cases and the settings.
    copied = golden_file, root / "whichlayer.toml"
    return fingerprints(files, details.target_folder, leave_out=copied)


def live_trials(
    agent: Agent | None,
    details: Details,
    cases: Sequence[Case],
    store: "Store",
    loop: AbstractEventLoop | None = None,
) -> tuple[Live, OutsideTrials]:
    """With no agent, `details` names an endpoint."""
    outside = OutsideTrials()
    if agent is None:
        return Live(partial(open_endpoint, details, cases, store)), outside
    return Live(partial(open_agent, agent, loop, outside, details, cases, store)), outside
