"""A LangGraph tool loop, with none of our decorators. See docs/traces.md.

`fault` plants a mistake in one layer: routing, rewrite, retrieval or generation.
"""

import json
import re
import sys
from pathlib import Path

from langchain_core.documents import Document
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import create_retriever_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

POLICIES = json.loads((Path(__file__).parent / "shop" / "policies.json").read_text())


class Policies(BaseRetriever):
    texts: dict[str, str]

    def _get_relevant_documents(self, query: str, **_: object) -> list[Document]:
        return [Document(text, id=topic) for topic, text in self.texts.items() if topic in query]


def scripted_reply(last: BaseMessage, fault: str) -> AIMessage:
    """What the test model says: it searches, then quotes what it found."""
    if isinstance(last, HumanMessage) and fault != "routing":
        query = "shop rules" if fault == "rewrite" else last.text
        return AIMessage("", tool_calls=[{"name": "policies", "args": {"query": query}, "id": "1"}])
    if isinstance(last, ToolMessage) and last.text:
        return AIMessage(re.sub(r"\d+", "99", last.text) if fault == "generation" else last.text)
    return AIMessage("I don't have that information.")


def answer(question: str, fault: str = "") -> str:
    retriever = Policies(texts={} if fault == "retrieval" else POLICIES)
    tools = [create_retriever_tool(retriever, "policies", "Search the shop's policies.")]

    def call_model(state: MessagesState) -> MessagesState:
        model = GenericFakeChatModel(messages=iter([scripted_reply(state["messages"][-1], fault)]))
        offered = [{"name": tool.name, "parameters": tool.args} for tool in tools]
        return {"messages": [model.bind(tools=offered).invoke(state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("model", call_model).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)
    final = graph.compile().invoke({"messages": [HumanMessage(question)]})
    return str(final["messages"][-1].text)


if __name__ == "__main__":
    # `whichlayer run` needs none of this. It is for sending traces to a collector.
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    for fault in sys.argv[2:] or [""]:
        print(answer(sys.argv[1], fault))
