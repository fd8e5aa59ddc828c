"""What masks all that an evaluation keeps."""

from collections.abc import Callable, Mapping
from functools import partial

from whichlayer._content import ALTERED, Masker, has_mark
from whichlayer._tracing import state


def run_masker(*given: Mapping[str, object]) -> Masker:
    """It applies the `redact=` of `wl.init`, and knows the secrets among the `given` arguments."""
    redact = state.setup.privacy.redact if state.setup else None
    masker = Masker(redact and partial(_marking, redact))
    for arguments in given:
        masker.note(dict(arguments))
    return masker


def _marking(redact: Callable[[str], str], text: str) -> str:
    """A function may put anything in place of what it removes, and checks must know that it did."""
    redacted = redact(text)
    return redacted if redacted == text or has_mark(redacted) else f"{redacted} {ALTERED}"
