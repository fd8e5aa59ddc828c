"""A Pydantic AI agent, with none of our decorators. See docs/traces.md.

`fault` plants a mistake in one layer: routing, rewrite, retrieval, tool or generation.
"""

import asyncio
import json
import re
import sys
from functools import partial
from pathlib import Path

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel
from pydantic_ai.tools import ToolAnnotations

POLICIES = json.loads((Path(__file__).parent / "shop" / "policies.json").read_text())


def scripted_reply(fault: str, messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    """What the test model says: it searches, then quotes what it found."""
    last = messages[-1].parts[-1]
    text = "I don't have that information."
    if last.part_kind == "user-prompt" and fault != "routing":
        query = "shop rules" if fault == "rewrite" else last.content
        return ModelResponse([ToolCallPart("policies", {"query": query})])
    if last.part_kind == "tool-return" and isinstance(last.content, list) and last.content:
        text = json.loads(last.model_response_str())[0]["text"]
    return ModelResponse([TextPart(re.sub(r"\d+", "99", text) if fault == "generation" else text)])


async def answer(question: str, fault: str = "") -> str:
    model = FunctionModel(partial(scripted_reply, fault), model_name="scripted")
    agent = Agent(model, name="support")

    @agent.tool_plain(annotations=ToolAnnotations(read_only=True))
    def policies(query: str) -> list[dict[str, str]]:
        """Search the shop's policies."""
        if fault == "tool":
            raise ModelRetry("the index is down")
        texts = {} if fault == "retrieval" else POLICIES
        return [{"id": topic, "text": text} for topic, text in texts.items() if topic in query]

    return (await agent.run(question)).output


if __name__ == "__main__":
    # `whichlayer run` needs none of this. It is for sending traces to a collector.
    Agent.instrument_all()
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    for fault in sys.argv[2:] or [""]:
        print(asyncio.run(answer(sys.argv[1], fault)))
