"""Knowing a model call by the span that another library made for it."""

from collections.abc import Mapping
from typing import Any

from opentelemetry.trace import NonRecordingSpan, Span

from whichlayer import _attributes as names
from whichlayer._tracing.trial import TrialTrace, span_key

_OPERATIONS = ("chat", "text_completion", "generate_content")


def is_model_call(span: object) -> bool:
    attributes: Mapping[str, Any] = getattr(span, "attributes", None) or {}
    return (
        attributes.get("openinference.span.kind") == "LLM"
        or attributes.get(names.OPERATION) in _OPERATIONS
    )


def calls_told_again(trial: TrialTrace, model: str | None, input_tokens: float) -> list[Span]:
    """The traced calls that the agent now reports by hand: one, or several that it added up."""
    with trial.lock:
        spans = [*trial.foreign_spans, *trial.open_foreign.values()]
        untold = [s for s in spans if span_key(s) not in trial.told_again and is_model_call(s)]
        found = [span for span in untold if _input_tokens(span) == input_tokens][-1:]
        if not found:
            found = [span for span in untold if model is None or _is_of(span, model)]
            if sum(_input_tokens(span) or 0 for span in found) != input_tokens:
                # With no model's name and other counts, nothing shows that it is the same call.
                found = [s for s in found if model is not None or not _input_tokens(s)][-1:]
        trial.told_again.update(map(span_key, found))
    return [NonRecordingSpan(span.context) for span in found]


def _input_tokens(span: Any) -> Any:
    return span.attributes.get("llm.token_count.prompt", span.attributes.get(names.INPUT_TOKENS))


def _is_of(span: Any, model: str) -> bool:
    """A reply names the model with its date, and a request may name it with its provider."""
    traced = str(span.attributes.get("llm.model_name") or span.attributes.get(names.MODEL) or "")
    return bool(traced) and (model in traced or traced in model)
