"""Golden sets, checks, diagnosis and runs."""

from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._outcome import Bucket
from whichlayer_evaluators._result import Layer, Result, Status

__all__ = ["Bucket", "Case", "InputError", "Layer", "Result", "Status"]
