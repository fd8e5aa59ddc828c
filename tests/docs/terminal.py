"""A reader's terminal, in the current folder."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from typer.testing import CliRunner

from docs.forks import LOOPBACK_ONLY
from whichlayer_app._cli.commands import app

SCRIPTS = Path(sys.executable).parent
PYTHON_SCRIPTS = "whichlayer", "pytest", "dask"
PATIENCE = 180


def until(found, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := found()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


class Job:
    def __init__(self, line, forks, env, logs):
        self.line, self._forks, self._code = line, forks, None
        self._out, self._err = logs.with_suffix(".out"), logs.with_suffix(".err")
        self._out.touch()
        self._err.touch()
        program, *arguments = shlex.split(line, comments=True)
        script = [] if program == "python" else [str(SCRIPTS / program)]
        self._pid = forks.start([*script, *arguments], env, self._out, self._err)

    @property
    def out(self):
        return self._out.read_text("utf-8")

    @property
    def err(self):
        return self._err.read_text("utf-8")

    @property
    def ended(self):
        if self._code is None:
            self._code = self._forks.poll(self._pid)
        return self._code is not None

    def says(self, pattern):
        """Waits for a match on standard error."""
        until(lambda: re.search(pattern, self.err) or self.ended, f"{self.line}: {pattern}")
        found = re.search(pattern, self.err)
        assert found, f"{self.line}\n{self.err}"
        return found

    def wait(self, code=0):
        until(lambda: self.ended, self.line)
        assert self._code == code, f"{self.line}\n{self.out}\n{self.err}"
        return self.out

    def interrupt(self, code=0):
        os.kill(self._pid, signal.SIGINT)
        return self.wait(code)

    def kill(self):
        """With the processes that it started."""
        if not self.ended:
            with suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGKILL)
            until(lambda: self.ended, self.line)


class Terminal:
    def __init__(self, forks, logs):
        self.forks, self._logs, self._jobs = forks, logs, []
        self.env = os.environ | {"PYTHONPATH": LOOPBACK_ONLY}

    def start(self, line):
        job = Job(line, self.forks, self.env, self._logs / str(len(self._jobs)))
        self._jobs.append(job)
        return job

    def run(self, line, code=0):
        """Gives standard output, once the exit code is the one expected."""
        if line.startswith(("python ", *PYTHON_SCRIPTS)):
            return self.start(line).wait(code)
        exports = line.startswith("export ")
        command = ["bash", "-ec", f"{line}\nenv -0" if exports else line]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert done.returncode == code, f"{line}\n{done.stderr}"
        if exports:
            self.env = dict(each.split("=", 1) for each in done.stdout.split("\0") if each)
        return done.stdout

    def python(self, code):
        Path("example.py").write_text(code, "utf-8")
        return self.run("python example.py")

    def report(self, run="latest"):
        store = {"WHICHLAYER_DB": self.env.get("WHICHLAYER_DB")}
        arguments = ["report", run, "--format", "json"]
        done = CliRunner().invoke(app, arguments, env=store, catch_exceptions=False)
        return json.loads(done.stdout)

    def close(self):
        for job in reversed(self._jobs):
            job.kill()
