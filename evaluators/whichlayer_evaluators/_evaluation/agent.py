"""Running an agent over a golden set, and finishing a run that was stopped."""

import re
from asyncio import AbstractEventLoop
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import JsonValue

from whichlayer_evaluators._agents.replay import Player
from whichlayer_evaluators._agents.runner import Attempt, Runner
from whichlayer_evaluators._agents.users import Users
from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.endpoint import endpoint_trials
from whichlayer_evaluators._evaluation.overrides import with_judges
from whichlayer_evaluators._evaluation.replaying import players
from whichlayer_evaluators._evaluation.scenarios import in_scenarios, scenarios_of
from whichlayer_evaluators._evaluation.starting import choose_name, create_run
from whichlayer_evaluators._evaluation.writer import OnStart, OnTrial, RunWriter
from whichlayer_evaluators._model import Case, InputError, KeptTurn, listed
from whichlayer_evaluators._runs import (
    Details,
    Run,
    all_runs,
    current_commit,
    find_run,
    given_grades,
    true_cases,
    true_values,
)
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.checks import Check
from whichlayer_evaluators._settings import Settings, load

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

Agent = Callable[..., Any]


def load_agent(target: str, folder: Path) -> Agent:
    agent = load(target, folder)
    if not callable(agent):
        raise InputError(
            f"{target} is a {type(agent).__name__}, which cannot be called."
            " Name a function that takes the question."
        )
    return agent


def run_agent(
    agent: Agent | None,
    golden: GoldenSet,
    settings: Settings,
    store: "Store",
    *,
    name: str | None,
    target: str,
    target_folder: Path | None = None,
    kind: Literal["target", "python"] = "target",
    values: Mapping[str, JsonValue] | None = None,
    scenarios: Sequence[str] = (),
    allow_writes: bool = False,
    replay: str | None = None,
    strict: bool = False,
    checks: Iterable[Check] = (),
    loop: AbstractEventLoop | None = None,
    on_start: OnStart | None = None,
    on_trial: OnTrial | None = None,
) -> Run:
    """Make a run. `target`, read from `target_folder`, is how a resumed run loads the agent.

    With no agent, `target` names an HTTP endpoint of the settings.
    """
    stem = target if agent is None else re.split(r"[:.]", target)[-1].strip("<>")
    named = choose_name(name, stem)
    cases = in_scenarios(golden.cases, scenarios)
    scorer = Scorer(settings, checks, grades=given_grades(store, settings, cases))
    details = Details(
        kind=kind,
        target=target,
        values=dict(values or {}),
        allow_writes=allow_writes and replay is None,
        replay_of=None if replay is None else find_run(store, replay).id,
        strict=strict,
        scenarios=tuple(scenarios),
        all_scenarios=scenarios_of(golden.cases),
        commit=current_commit(target_folder or Path.cwd()),
        golden_set=golden.fingerprint,
        golden_file=golden.file,
        cases=len(cases),
        planned_trials=len(cases) * settings.trials,
        layers=tuple(scorer.layers.items()),
        settings=settings,
        settings_folder=settings.root.resolve(),
        target_folder=(target_folder or Path.cwd()).resolve(),
    )
    player = players(store, details, cases)
    if agent is None:
        make = endpoint_trials(details, cases, scorer, store)
        run = create_run(store, named, details, cases, scorer)
        return make(run, _work(run, cases), on_start, on_trial)
    with _runner(agent, details, loop, player, _users(details, cases, scorer)) as runner:
        runner.check(cases)
        run = create_run(store, named, details, cases, scorer)
        return _complete(run, runner, scorer, cases, on_start, on_trial)


def unfinished_run(store: "Store", reference: str | None) -> Run:
    """The run to resume: the one named, or the newest that can be."""
    if reference is None:
        for run in all_runs(store):
            if not run.finished and run._details.resumable:
                return run
        raise InputError("there is no unfinished run to resume. `whichlayer runs` lists them all.")
    run = find_run(store, reference)
    if run.finished:
        raise InputError(f"run '{run.name}' is finished. `whichlayer report` shows it.")
    if not run._details.resumable:
        raise InputError(
            f"run '{run.name}' was not started by `whichlayer run`, so it cannot be resumed."
            " Make it again in the way it was made."
        )
    return run


def resume(
    run: Run,
    *,
    max_cost: float | None = None,
    on_start: OnStart | None = None,
    on_trial: OnTrial | None = None,
) -> Run:
    """Make the trials that a run lacks, with the target, cases and settings that it recorded."""
    details = run._details.model_copy(update={"values": true_values(run)})
    settings = details.settings.model_copy(update={"root": details.settings_folder})
    cases = tuple(true_cases(run))
    grades = given_grades(run._store, settings, cases)
    scorer = Scorer(with_judges(settings, max_cost=max_cost), as_in=details.layers, grades=grades)
    if scorer.verifier != details.verifier:
        raise InputError(
            f"run '{run.name}' began with verifier {details.verifier}, and the rest would be graded"
            f" by verifier {scorer.verifier}. Start a new run, or finish this one with the"
            " whichlayer and the verifier that it began with."
        )
    for judge in scorer.judges:
        if judge.url != (then := details.judge_urls.get(judge.name)):
            raise InputError(
                f"run '{run.name}' began with its judge at {then}, and now it is at {judge.url}."
                " Set OPENAI_BASE_URL as it was, or start a new run."
            )
    if changed := set(scorer.layers.items()) ^ set(details.layers):
        raise InputError(
            f"the checks have changed since run '{run.name}' began:"
            f" {listed(sorted({name for name, _ in changed}))}. Put them back, or start a new run."
        )
    if settings.endpoint(details.target):
        make = endpoint_trials(details, cases, scorer, run._store)
        return make(run, _work(run, cases), on_start, on_trial)
    agent = load_agent(details.target, details.target_folder)
    player, users = players(run._store, details, cases), _users(details, cases, scorer)
    with _runner(agent, details, None, player, users) as runner:
        runner.check(cases)
        return _complete(run, runner, scorer, cases, on_start, on_trial)


def _users(details: Details, cases: Sequence[Case], scorer: Scorer) -> Users:
    users = Users(scorer.settings, scorer.judges)
    users.prepare(cases, recorded=details.replay_of is not None)
    return users


def _runner(
    agent: Agent,
    details: Details,
    loop: AbstractEventLoop | None,
    player: Callable[[Case, int], Player] | None,
    users: Users,
) -> Runner:
    settings, folder = details.settings, details.settings_folder
    return Runner(
        agent,
        concurrency=settings.concurrency,
        timeout=settings.timeout,
        values=details.values,
        setup=load(settings.setup, folder) if settings.setup else None,
        trial_setup=load(settings.trial_setup, folder) if settings.trial_setup else None,
        users=users,
        allow_writes=details.allow_writes,
        loop=loop,
        hints=settings.hints,
        player=player,
        strict=details.strict,
    )


def _work(run: Run, cases: Sequence[Case]) -> Iterable[tuple[Case, int]]:
    done = run._store.runs.done(run.id)
    # Round by round, so that a stopped run has seen as many cases as it could.
    return (
        (case, number)
        for number in range(run._details.settings.trials)
        for case in cases
        if (case.id, number) not in done
    )


def _complete(
    run: Run,
    runner: Runner,
    scorer: Scorer,
    cases: Sequence[Case],
    on_start: OnStart | None,
    on_trial: OnTrial | None,
) -> Run:
    if on_start is not None:
        on_start(run)
    work = _work(run, cases)
    strays = 0
    with RunWriter(run, scorer, on_trial) as writer, closing(runner.attempts(work)) as attempts:
        for attempt in attempts:
            new = runner.strays - strays
            strays += new
            _add(attempt, new, writer)
    return writer.finish(strays=runner.strays - strays, undeclared_tools=runner.undeclared_tools)


def _add(attempt: Attempt, strays: int, writer: RunWriter) -> None:
    user = attempt.user
    if not attempt.turns:
        writer.add_missing(attempt.case, attempt.trial, user.cut_short or "")
        return
    turns = zip(user.said, attempt.turns, strict=False)
    kept = [KeptTurn(question=said, trace_id=t.id, span_id=t.span_id) for said, t in turns]
    writer.add(
        attempt.case,
        attempt.trial,
        attempt.trace,
        spans=attempt.spans,
        strays=strays,
        later_turns=kept[1:],
        cut_short=user.cut_short,
        simulator=user.usage,
        secrets=attempt.secrets,
    )
