"""The two ways in which asking a judge fails."""

from whichlayer_evaluators._model import InputError


class JudgeError(Exception):
    """One question got no usable reply. That result is an error, and the run goes on."""

    def __init__(self, cause: str, message: str, raw: str = "") -> None:
        super().__init__(cause, message, raw)
        self.cause = cause
        """unparseable, invalid, truncated, refused, too_long, throttled, timeout,
        unreachable, server, rejected or dry_run."""
        self.raw = raw
        """What the judge sent, if anything."""

    def __str__(self) -> str:
        return f"{self.cause}: {self.args[1]}"


class JudgeStopped(InputError):
    """No further question can succeed, so the run stops with what it has saved."""
