"""The dialect of Langfuse's SDKs, from version 3."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichlayer_collector._dialects.reading import (
    Reading,
    count,
    first_count,
    mapping,
    money,
    number,
    read_call,
    string,
    tags_under,
    with_all_tokens,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind

_KINDS = {"retriever": StepKind.RETRIEVAL, "tool": StepKind.TOOL, "generation": StepKind.MODEL}
_SWITCH = "leave capture_input and capture_output on in Langfuse's @observe"


def read_langfuse(span: Span) -> Reading | None:
    attributes = span.attributes
    if (type_ := string(attributes.get("langfuse.observation.type"))) is None:
        return None
    kind = _KINDS.get(type_.lower(), StepKind.STEP)
    is_top = span.parent_id is None or attributes.get("langfuse.internal.is_app_root") is True
    is_agent = type_.lower() == "agent" or (is_top and kind is StepKind.STEP)
    given, returned = (
        attributes.get(
            f"langfuse.observation.{part}",
            attributes.get(f"langfuse.trace.{part}") if is_agent else None,
        )
        for part in ("input", "output")
    )
    reading = read_call(kind, span.name, given, returned, is_agent=is_agent)
    tags = tags_under(attributes, "langfuse.trace.metadata.")
    step = _with_usage(reading.step, attributes)
    return replace(reading, step=step, tags=tags, content_switch=_SWITCH)


def with_langfuse_failure(span: Span) -> Span:
    """Some of its SDKs mark a failure by its level alone, and leave the span's status unset."""
    if span.failed or span.attributes.get("langfuse.observation.level") != "ERROR":
        return span
    message = string(span.attributes.get("langfuse.observation.status_message"))
    return replace(span, failed=True, status_message=message or "")


def _with_usage(step: Step, attributes: Mapping[str, Any]) -> Step:
    usage = mapping(attributes.get("langfuse.observation.usage_details"))
    details = mapping(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    read = first_count(usage, "input_cached_tokens", "input_cache_read", "cache_read_input_tokens")
    written = first_count(usage, "input_cache_creation", "cache_creation_input_tokens")
    if "input" in usage or "output" in usage:
        # In Langfuse's own names, each token is counted under one key only.
        tokens_in, tokens_out = _sum_of(usage, "input"), _sum_of(usage, "output")
    else:
        tokens_in = first_count(usage, "prompt_tokens", "input_tokens", "promptTokens")
        tokens_out = first_count(usage, "completion_tokens", "output_tokens", "completionTokens")
        if tokens_in is not None:
            tokens_in += (read or 0) + (written or 0)
    costs = mapping(attributes.get("langfuse.observation.cost_details"))
    parts = [amount for value in costs.values() if (amount := number(value)) is not None]
    step = replace(
        step,
        model=string(attributes.get("langfuse.observation.model.name")),
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cache_read_tokens=read or count(details.get("cached_tokens")),
        cache_write_tokens=written,
        cost=money(costs.get("total", sum(parts) if parts else None)),
    )
    return with_all_tokens(step, total=first_count(usage, "total", "total_tokens", "totalTokens"))


def _sum_of(usage: Mapping[str, Any], side: str) -> int | None:
    # The priority tier's keys repeat tokens that another key counts.
    keys = (key for key in usage if side in key and "priority" not in key)
    counts = [n for key in keys if (n := count(usage[key])) is not None]
    return sum(counts) if counts else None
