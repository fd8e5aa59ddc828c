"""From a target as it was typed to its agent, for the command line and the pytest plugin."""

from pathlib import Path

from whichlayer_evaluators import InputError
from whichlayer_evaluators._evaluation import Agent, load_agent
from whichlayer_evaluators._model import listed
from whichlayer_evaluators._settings import Settings


def find_target(given: str | None, settings: Settings) -> tuple[str, Path]:
    """The reference to load, and the folder that it is relative to."""
    if given is None and len(settings.targets) == 1:
        (given,) = settings.targets
    if given in settings.targets:
        found = settings.targets[given]
        return found if isinstance(found, str) else given, settings.root.resolve()
    if given is None or (settings.targets and ":" not in given):
        problem = "no target" if given is None else f"the settings have no target '{given}'"
        named = f", or one of {listed(settings.targets)}" if settings.targets else ""
        raise InputError(f"{problem}. Name the agent as file.py:function{named}.")
    return given, Path.cwd()


def agent_of(target: str, folder: Path, settings: Settings) -> Agent | None:
    """None for a target that is reached over HTTP."""
    return None if settings.endpoint(target) else load_agent(target, folder)
