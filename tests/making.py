"""Making a run from each source, with settings and a store that the test chooses."""

from pathlib import Path

from whichlayer_evaluators._evaluation import RunOptions, Target, make_run, sources


def run_agent(agent, golden, settings, store, *, name, target, on_progress=None, **more):
    """With no agent, the target is an endpoint of the settings."""
    source = sources.TargetSource(Target(target, Path.cwd(), agent is None, agent), golden, **more)
    hooks = {"on_progress": on_progress} if on_progress else {}
    return make_run(source, RunOptions(settings=settings, store=store, name=name, **hooks))


def resume(run):
    source = sources.UnfinishedRunSource(run)
    return make_run(source, RunOptions(settings=source.settings, store=run._store))


def score_again(old, golden, settings, *, name):
    options = RunOptions(settings=settings, store=old._store, name=name)
    return make_run(sources.StoredRunSource(old, golden), options)


def score_answers(file, settings, store, *, name, source):
    options = RunOptions(settings=settings, store=store, name=name)
    return make_run(sources.AnswersSource(file, source), options)
