"""Calling a model on any OpenAI-compatible endpoint."""

from whichlayer_evaluators._scoring.judges.client.asking import TYPICAL_REPLY_TOKENS, JudgeClient
from whichlayer_evaluators._scoring.judges.client.complaints import complaint_in
from whichlayer_evaluators._scoring.judges.client.errors import JudgeError, JudgeStopped
from whichlayer_evaluators._scoring.judges.client.metering import metered
from whichlayer_evaluators._scoring.judges.client.pool import JudgePool, open_judges
from whichlayer_evaluators._scoring.judges.client.retries import (
    LONGEST_WAIT,
    retry_after,
    with_retries,
)

__all__ = [
    "LONGEST_WAIT",
    "TYPICAL_REPLY_TOKENS",
    "JudgeClient",
    "JudgeError",
    "JudgePool",
    "JudgeStopped",
    "complaint_in",
    "metered",
    "open_judges",
    "retry_after",
    "with_retries",
]
