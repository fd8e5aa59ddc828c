"""From a target, as the user names it, to the agent that it stands for."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from whichlayer_evaluators._model import InputError, listed
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._settings import Settings, load

Agent = Callable[..., Any]


class Target:
    """What a run asks: a Python function, or an HTTP endpoint of the settings."""

    def __init__(
        self, reference: str, folder: Path, is_endpoint: bool = False, agent: Agent | None = None
    ) -> None:
        self.reference = reference
        """`file.py:function`, or an endpoint's name. A resumed run finds the target by it."""
        self.folder = folder.resolve()
        self.is_endpoint = is_endpoint
        self._agent = agent

    @classmethod
    def find(cls, given: str | None, settings: Settings) -> Self:
        """`given` is a reference or a name under [targets]. A lone target need not be named."""
        if given is None and len(settings.targets) == 1:
            (given,) = settings.targets
        if given in settings.targets:
            if isinstance(found := settings.targets[given], str):
                return cls(found, settings.root)
            return cls(given, settings.root, is_endpoint=True)
        if given is None or (settings.targets and ":" not in given):
            problem = "no target" if given is None else f"the settings have no target '{given}'"
            named = f", or one of {listed(settings.targets)}" if settings.targets else ""
            raise InputError(f"{problem}. Name the agent as file.py:function{named}.")
        return cls(given, Path.cwd())

    @classmethod
    def of(cls, agent: Agent) -> Self:
        if not callable(agent):
            raise InputError(f"the agent is a {type(agent).__name__}. Pass the function itself.")
        named = agent if hasattr(agent, "__qualname__") else type(agent)
        return cls(f"{named.__module__}:{named.__qualname__}", Path.cwd(), agent=agent)

    @classmethod
    def of_run(cls, run: Run) -> Self:
        details = run._details
        is_endpoint = details.settings.endpoint(details.target) is not None
        return cls(details.target, details.target_folder, is_endpoint)

    @property
    def stem(self) -> str:
        """What its runs are called, before their number."""
        name = self.reference
        return name if self.is_endpoint else re.split(r"[:.]", name)[-1].strip("<>")

    def load(self) -> Agent | None:
        """Import the agent, which runs the user's code. None for an endpoint."""
        if self._agent is None and not self.is_endpoint:
            self._agent = load_agent(self.reference, self.folder)
        return self._agent


def load_agent(target: str, folder: Path) -> Agent:
    agent = load(target, folder)
    if not callable(agent):
        raise InputError(
            f"{target} is a {type(agent).__name__}, which cannot be called."
            " Name a function that takes the question."
        )
    return agent
