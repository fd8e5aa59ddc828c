"""Starts Python programs by forking a process that has already imported what they need.

Each is a real process, with its own streams, signals and exit code, and costs a fraction of a new
interpreter. Run as a script, this file is the process that forks.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

LOOPBACK_ONLY = str(Path(__file__).parent / "loopback_only")
LIBRARIES = "alembic.command", "genai_prices", "httpx", "rich.progress", "scipy.special"


class Forks:
    def __init__(self, parent):
        self._parent = parent

    def start(self, arguments, env, stdout, stderr):
        """Runs a script with its arguments in the current folder, and gives its pid."""
        return self._ask(["start", arguments, env, str(Path.cwd()), str(stdout), str(stderr)])

    def poll(self, pid):
        """The exit code, given once, or None while it runs."""
        return self._ask(["poll", pid])

    def _ask(self, request):
        print(json.dumps(request), file=self._parent.stdin, flush=True)
        return json.loads(self._parent.stdout.readline())


@contextmanager
def forks(*modules):
    """`modules` are imported too, beside whichlayer's own."""
    own = {k: v for k, v in os.environ.items() if not k.startswith(("WHICHLAYER_", "OTEL_"))}
    with subprocess.Popen(
        [sys.executable, "-P", __file__, *modules],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=own | {"PYTHONPATH": LOOPBACK_ONLY},
    ) as parent:
        yield Forks(parent)


def _load(modules):
    gc.disable()
    for name in "whichlayer_evaluators", "whichlayer_app":
        for found in pkgutil.iter_modules(importlib.import_module(name).__path__, f"{name}."):
            # The demo declares searches, which would count as those of every agent.
            if not found.name.endswith("._demo"):
                importlib.import_module(found.name)
    for name in *LIBRARIES, *modules:
        importlib.import_module(name)
    importlib.import_module("whichlayer_evaluators._scoring.text.content_words").rarity("refund")
    gc.freeze()
    gc.enable()


def _serve():
    """Returns in each child with what it is to run, and in the parent when requests end."""
    for line in sys.stdin:
        verb, *details = json.loads(line)
        if verb == "poll":
            pid, status = os.waitpid(details[0], os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if pid else None
        elif not (reply := os.fork()):
            return details
        print(json.dumps(reply), flush=True)
    return None


def _leave(codes):
    """The last exit handler. Taking the modules apart would cost as much as most commands."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(codes[-1])


def _become(arguments, env, folder, stdout, stderr):
    os.setsid()
    for number, file in enumerate((os.devnull, stdout, stderr)):
        os.dup2(os.open(file, os.O_RDWR), number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = arguments
    sys.path.insert(0, str(Path(arguments[0]).absolute().parent))
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


if __name__ == "__main__":
    codes = [1]
    atexit.register(_leave, codes)
    _load(sys.argv[1:])
    codes.append(_become(*request) if (request := _serve()) else 0)
