"""The trials that a stopped run lacks, made with the target, cases and settings it recorded."""

import logging
from typing import TYPE_CHECKING

from whichlayer_evaluators._evaluation.agent import Target
from whichlayer_evaluators._evaluation.agent_files import changed_since
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.plan import Plan
from whichlayer_evaluators._evaluation.sources.source import Source, changed_checks
from whichlayer_evaluators._evaluation.sources.target import ResumableDetails, Values, live_trials
from whichlayer_evaluators._evaluation.workers import Workers
from whichlayer_evaluators._model import InputError, listed
from whichlayer_evaluators._runs import (
    Run,
    all_runs,
    current_commit,
    find_run,
    give_again,
    true_cases,
    true_values,
)
from whichlayer_evaluators._scoring import Scorer

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


class UnfinishedRunSource(Source):
    def __init__(
        self, run: Run, *, values: Values | None = None, allow_changes: bool = False
    ) -> None:
        """`values` are those that the run kept masked."""
        self._run, self._values = run, values or {}
        details = run._details
        if change := _change_to_agent(run):
            if not allow_changes:
                raise InputError(
                    f"{change} since run '{run.name}' began, so the rest of its trials could be"
                    " another agent's. Put that back, or start a new run. If the change cannot"
                    " affect the answers, add --allow-changes."
                )
            logging.getLogger("whichlayer").warning(
                "warning: %s since run '%s' began, so it may mix two agents", change, run.name
            )
        self.settings = details.settings.model_copy(update={"root": details.settings_folder})
        """For the run's options, in which the cap on cost may be changed."""
        self.target = Target.of_run(run)
        self.cases = tuple(true_cases(run))

    def plan(self, options: RunOptions, workers: Workers) -> Plan:
        run, agent = self._run, self.target.load()
        give_again(run, self._values(agent) if callable(self._values) else self._values)
        changes = {"values": true_values(run), "settings": options.settings}
        details = run._details.model_copy(update=changes)
        trials, outside = live_trials(agent, details, self.cases, options.store)
        return Plan(
            stem=run.name,
            details=details,
            trials=trials,
            outside=outside,
            continues=run,
            require_same_grading=self._require_same_grading,
        )

    def _require_same_grading(self, scorer: Scorer) -> None:
        name, details = self._run.name, self._run._details
        if scorer.verifier != details.verifier:
            raise InputError(
                f"run '{name}' began with verifier {details.verifier}, and the rest would be graded"
                f" by verifier {scorer.verifier}. Start a new run, or finish this one with the"
                " whichlayer and the verifier that it began with."
            )
        for judge in scorer.judges:
            if judge.url != (then := details.judge_urls.get(judge.name)):
                raise InputError(
                    f"run '{name}' began with its judge at {then}, and now it is at {judge.url}."
                    " Set OPENAI_BASE_URL as it was, or start a new run."
                )
        if changed := changed_checks(scorer, details):
            raise InputError(
                f"the checks have changed since run '{name}' began: {listed(changed)}."
                " Put them back, or start a new run."
            )


def _change_to_agent(run: Run) -> str | None:
    details = ResumableDetails.model_validate(run._record.settings)
    if details.agent_files is not None:
        changed = changed_since(details.agent_files, details.target_folder)
        return f"{listed(changed)} changed" if changed else None
    # An endpoint's code is out of sight, and a run of release 0.1.0 has no fingerprints.
    then, now = details.commit, current_commit(details.target_folder)
    if then is None or now == then:
        return None
    if now is None or now.id != then.id:
        return f"the git commit changed from {then.id[:7]}"
    return "files in the git repository changed"


def find_unfinished(store: "Store", reference: str | None) -> Run:
    """The run to resume: the one named, or the newest that can be."""
    if reference is None:
        unfinished = [run for run in all_runs(store) if not run.finished and run._details.resumable]
        if not unfinished:
            raise InputError("there is no stopped run to resume. `whichlayer runs` lists them all.")
        reference = min(unfinished, key=lambda run: run.state == "running").id
    run = find_run(store, reference)
    if run.finished:
        raise InputError(f"run '{run.name}' is finished. `whichlayer report` shows it.")
    if run.state == "running":
        raise InputError(
            f"run '{run.name}' is still running, so it cannot be resumed. Wait for it, or stop it"
            f" with `whichlayer runs --stop {run.id}`. If it was killed on another machine, that"
            " shows within a minute."
        )
    if not run._details.resumable:
        raise InputError(
            f"run '{run.name}' was not started by `whichlayer run`, so it cannot be resumed."
            " Make it again in the way it was made."
        )
    return run
