"""Golden sets and answers files."""

from whichlayer_evaluators._cases._case import Case, RecordedAnswer, RelevantDoc, ToolCall

__all__ = ["Case", "RecordedAnswer", "RelevantDoc", "ToolCall"]
