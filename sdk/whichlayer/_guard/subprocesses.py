"""Telling a process of the guard, even one that is started with an environment of its own."""

import os
from pathlib import Path
from typing import Any

from whichlayer._guard.patches import patch
from whichlayer._tracing import FOLDER_VARIABLE, GUARDED_VARIABLE, REPLAY_VARIABLE, started_by

_VARIABLES = FOLDER_VARIABLE, GUARDED_VARIABLE, REPLAY_VARIABLE
_PLACE_OF_ENV = 11

STARTUP = str(Path(__file__).with_name("startup"))


def _hook(module: Any) -> None:
    patch(module.Popen, "__init__", _start)


def _start(start: Any, *args: Any, **kwargs: Any) -> Any:
    own = kwargs.get("env")
    told = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    if (run := started_by()) is not None and run.folder is not None:
        # The run may be over, and its variables gone from the environment.
        told = {FOLDER_VARIABLE: run.folder, GUARDED_VARIABLE: "1"} | told
        told |= {REPLAY_VARIABLE: "1"} if run.replays else {}
        own = os.environ if own is None else own
    if own is not None and FOLDER_VARIABLE in told and len(args) <= _PLACE_OF_ENV:
        env = {os.fsdecode(name): value for name, value in own.items()} | told
        path = os.fsdecode(env.get("PYTHONPATH", ""))
        if STARTUP not in path.split(os.pathsep):
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [STARTUP, path]))
        kwargs["env"] = env
    return start(*args, **kwargs)


HOOKS = {"subprocess": _hook}
