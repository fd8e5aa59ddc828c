# mypy: ignore-errors
"""The entry points that some tests and a benchmark still call."""

from pathlib import Path

from whichlayer_evaluators._evaluation import sources
from whichlayer_evaluators._evaluation.agent import Target
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.pipeline import make_run


def run_agent(agent, golden, settings, store, *, name, target, on_trial=None, **more):
    source = sources.TargetSource(Target(target, Path.cwd(), agent is None, agent), golden, **more)
    hook = {"on_progress": lambda progress: progress.saved and on_trial(None)} if on_trial else {}
    return make_run(source, RunOptions(settings=settings, store=store, name=name, **hook))


def unfinished_run(store, reference):
    return sources.find_unfinished(store, reference)


def resume(run):
    source = sources.UnfinishedRunSource(run)
    return make_run(source, RunOptions(settings=source.settings, store=run._store))


def score_again(old, golden, settings, *, name):
    options = RunOptions(settings=settings, store=old._store, name=name)
    return make_run(sources.StoredRunSource(old, golden), options)


def score_answers(file, settings, store, *, name: str | None, source: str):
    options = RunOptions(settings=settings, store=store, name=name)
    return make_run(sources.AnswersSource(file, source), options)


def score_traces(ids, golden, settings, store, *, name, source):
    options = RunOptions(settings=settings, store=store, name=name)
    return make_run(sources.TracesSource("store", golden), options)
