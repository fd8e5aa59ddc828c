"""Calling a model on any OpenAI-compatible endpoint."""

from whichlayer_evaluators._scoring.judges.client.errors import JudgeError, JudgeStopped
from whichlayer_evaluators._scoring.judges.client.judge import (
    TYPICAL_REPLY_TOKENS,
    Judge,
    open_judges,
)
from whichlayer_evaluators._scoring.judges.client.metering import metered
from whichlayer_evaluators._scoring.judges.client.wire import complaint_in, retry_after

__all__ = [
    "TYPICAL_REPLY_TOKENS",
    "Judge",
    "JudgeError",
    "JudgeStopped",
    "complaint_in",
    "metered",
    "open_judges",
    "retry_after",
]
