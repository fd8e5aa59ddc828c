"""The report for programs. Its writer is beside its reader, since Python users need both."""

from whichlayer_evaluators._runs.scores import json_report

__all__ = ["json_report"]
