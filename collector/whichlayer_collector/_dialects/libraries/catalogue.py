"""Every dialect, and which of them reads a span."""

from dataclasses import replace

from whichlayer_collector._dialects.libraries.crewai import read_crewai
from whichlayer_collector._dialects.libraries.genai import read_genai
from whichlayer_collector._dialects.libraries.google_adk import read_google_adk
from whichlayer_collector._dialects.libraries.langfuse import read_langfuse
from whichlayer_collector._dialects.libraries.mcp import read_mcp
from whichlayer_collector._dialects.libraries.mlflow import read_mlflow
from whichlayer_collector._dialects.libraries.openai_agents import read_openai_agents
from whichlayer_collector._dialects.libraries.openinference import read_openinference
from whichlayer_collector._dialects.libraries.openllmetry import read_openllmetry
from whichlayer_collector._dialects.libraries.smolagents import read_smolagents
from whichlayer_collector._dialects.libraries.strands import read_strands
from whichlayer_collector._dialects.libraries.vercel import read_vercel
from whichlayer_collector._dialects.libraries.whichlayer import read_whichlayer
from whichlayer_collector._dialects.reading import Dialect, Reading, is_graph_node
from whichlayer_collector._span import Span

# The first that knows a span reads it, so a framework comes before the convention that it bends.
DIALECTS: tuple[Dialect, ...] = (
    read_whichlayer,
    read_mcp,
    read_google_adk,
    read_strands,
    read_openai_agents,
    read_smolagents,
    read_crewai,
    read_langfuse,
    read_mlflow,
    read_vercel,
    read_openllmetry,
    read_openinference,
    read_genai,
)


def read_span(span: Span) -> Reading | None:
    reading = next((reading for dialect in DIALECTS if (reading := dialect(span))), None)
    if reading and reading.is_chain and is_graph_node(span, reading.step.name):
        return replace(reading, is_node=True)
    return reading
