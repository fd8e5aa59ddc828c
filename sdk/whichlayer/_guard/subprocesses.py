"""Telling a process of the guard, even one that is started with an environment of its own."""

import os
from pathlib import Path
from typing import Any

from whichlayer._guard.patches import patch
from whichlayer._tracing import FOLDER_VARIABLE, GUARDED_VARIABLE, REPLAY_VARIABLE

STARTUP = str(Path(__file__).with_name("startup"))


def _hook(module: Any) -> None:
    patch(module.Popen, "__init__", _start)


def _start(start: Any, *args: Any, **kwargs: Any) -> Any:
    own = kwargs.get("env")
    if own is not None and FOLDER_VARIABLE in os.environ:
        names = FOLDER_VARIABLE, GUARDED_VARIABLE, REPLAY_VARIABLE
        env = {os.fsdecode(name): value for name, value in own.items()}
        env |= {name: os.environ[name] for name in names if name in os.environ}
        path = os.fsdecode(env.get("PYTHONPATH", ""))
        if STARTUP not in path.split(os.pathsep):
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [STARTUP, path]))
        kwargs["env"] = env
    return start(*args, **kwargs)


HOOKS = {"subprocess": _hook}
