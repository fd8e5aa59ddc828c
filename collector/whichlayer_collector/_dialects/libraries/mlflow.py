"""The dialect of MLflow Tracing, which writes every value as JSON."""

from dataclasses import replace

from whichlayer_collector._dialects.reading import (
    Reading,
    count,
    mapping,
    money,
    read_call,
    string,
    tags_under,
    unquoted,
    with_all_tokens,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind

_KINDS = {
    "RETRIEVER": StepKind.RETRIEVAL,
    "RERANKER": StepKind.RERANK,
    "TOOL": StepKind.TOOL,
    "LLM": StepKind.MODEL,
    "CHAT_MODEL": StepKind.MODEL,
}


def read_mlflow(span: Span) -> Reading | None:
    attributes = span.attributes
    if (type_ := string(unquoted(attributes.get("mlflow.spanType")))) is None:
        return None
    kind = _KINDS.get(type_.upper(), StepKind.STEP)
    is_agent = type_.upper() == "AGENT" or (span.parent_id is None and kind is StepKind.STEP)
    given, returned = attributes.get("mlflow.spanInputs"), attributes.get("mlflow.spanOutputs")
    reading = read_call(kind, span.name, given, returned, is_agent=is_agent, is_json=True)
    usage = mapping(attributes.get("mlflow.chat.tokenUsage"))
    cost = money(mapping(attributes.get("mlflow.llm.cost")).get("total_cost"))
    step = replace(
        reading.step,
        model=string(unquoted(attributes.get("mlflow.llm.model"))),
        provider=string(unquoted(attributes.get("mlflow.llm.provider"))),
        input_tokens=count(usage.get("input_tokens")),
        output_tokens=count(usage.get("output_tokens")),
        cache_read_tokens=count(usage.get("cache_read_input_tokens")),
        cache_write_tokens=count(usage.get("cache_creation_input_tokens")),
        # MLflow estimates this, so zero may mean that it knew no price.
        cost=cost or None,
    )
    step = with_all_tokens(step, total=count(usage.get("total_tokens")))
    return replace(reading, step=step, tags=tags_under(attributes, "mlflow.traceTag."))
