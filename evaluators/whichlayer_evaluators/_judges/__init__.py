"""LLM judges."""

from whichlayer_evaluators._judges._client import TYPICAL_REPLY_TOKENS, Judge, open_judges
from whichlayer_evaluators._judges._client_errors import JudgeError, JudgeStopped
from whichlayer_evaluators._judges._client_usage import JudgeUsage, by_judge, metered

__all__ = [
    "TYPICAL_REPLY_TOKENS",
    "Judge",
    "JudgeError",
    "JudgeStopped",
    "JudgeUsage",
    "by_judge",
    "metered",
    "open_judges",
]
