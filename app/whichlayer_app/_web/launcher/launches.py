"""The runs that pages have started, as the server sees them."""

import atexit
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ValidationError

from whichlayer_app._processes import Child
from whichlayer_app._web.launcher.drafts import Drafts
from whichlayer_app._web.launcher.form import RunRequest
from whichlayer_app._web.launcher.resuming import ResumeRequest
from whichlayer_evaluators import InputError

_MOST_AT_ONCE = 2
SECONDS_TO_STOP = 5
_REMEMBERED = 20


class LaunchProgress(BaseModel):
    """What a child reports, as one line of JSON each time."""

    state: Literal["starting", "running", "finished", "stopped", "failed"] = "starting"
    planned: int = 0
    done: int = 0
    failed: int = 0
    ungraded: int = 0
    error: str | None = None

    @property
    def ended(self) -> bool:
        return self.state not in ("starting", "running")


class Launch:
    """One run's process. Its request goes down a pipe, so no command line has what a page sent."""

    def __init__(self, request: RunRequest | ResumeRequest) -> None:
        self.id = request.id
        """That of its run, which may not be in the store yet."""
        self.name, self.target, self.values = request.name, request.target, request.values
        self.judges = request.judges
        self.progress = self._reported = LaunchProgress()
        self.stopping = False
        try:
            self._child = Child(
                "whichlayer_app._web.launcher.child",
                on_output=self._hear,
                on_end=self._end,
                background=True,
                request=pickle.dumps(request),
            )
        except OSError as error:
            raise InputError(f"the run cannot be started: {error.strerror}.") from None

    def stop(self) -> None:
        """Trials that have ended stay saved. A child that does not stop in time is killed."""
        if not self.stopping and not self.progress.ended:
            self.stopping = True
            self._child.stop(SECONDS_TO_STOP)

    def wait(self, seconds: float) -> bool:
        return self._child.wait(seconds)

    def _hear(self, line: bytes) -> None:
        # Python itself may print as it starts, before the child has claimed the pipe.
        with suppress(ValidationError):
            self._reported = LaunchProgress.model_validate_json(line)
        # The run keeps its place among those in progress until its process is gone.
        if not self._reported.ended and not self.progress.ended:
            self.progress = self._reported

    def _end(self, code: int) -> None:
        last = self._reported
        if not last.ended and self.stopping:
            last = last.model_copy(update={"state": "stopped"})
        elif not last.ended:
            how = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
            error = f"The agent's process {how}. What it printed is in the server's log."
            last = last.model_copy(update={"state": "failed", "error": error})
        self.progress = last


class Launcher:
    def __init__(self) -> None:
        self._launches: list[Launch] = []
        self._starting = threading.Lock()
        self.drafts = Drafts()
        atexit.register(self.close)

    @property
    def launches(self) -> list[Launch]:
        """The newest first."""
        return self._launches[::-1]

    def find(self, id: str) -> Launch | None:
        return next((launch for launch in self.launches if launch.id == id), None)

    def start(
        self, id: str, make_request: Callable[[set[str]], RunRequest | ResumeRequest]
    ) -> Launch:
        """Unless run `id` is in progress. `make_request` is given the names of those that are."""
        with self._starting:
            active = [each for each in self._launches if not each.progress.ended]
            if same := next((each for each in active if each.id == id), None):
                return same
            if len(active) >= _MOST_AT_ONCE:
                raise InputError(
                    f"{_MOST_AT_ONCE} runs are in progress, which is the most at once."
                    " Wait for one to end, or stop it."
                )
            launch = Launch(make_request({each.name for each in active}))
            kept = [*active, *self._launches[-_REMEMBERED:]]
            others = (each for each in self._launches if each in kept and each.id != id)
            self._launches = [*others, launch]
            return launch

    def close(self) -> None:
        for launch in self.launches:
            launch.stop()
        for launch in self.launches:
            launch.wait(2 * SECONDS_TO_STOP)
