"""Which of a framework's chains are the nodes of a graph."""

from whichlayer_collector._dialects.reading.values import mapping, unquoted
from whichlayer_collector._span import Span

_NODE = "langgraph_node"
_KEYS = (f"traceloop.association.properties.{_NODE}", f"langfuse.observation.metadata.{_NODE}")
_OBJECTS = ("metadata", "langfuse.observation.metadata")


def is_graph_node(span: Span, name: str) -> bool:
    """LangGraph marks all that runs in a node, so the node is the one that has its name."""
    attributes = span.attributes
    marks = [unquoted(attributes.get(key)) for key in (*_KEYS, "graph.node.id")]
    marks += (mapping(attributes.get(key)).get(_NODE) for key in _OBJECTS)
    return name in marks and name != "__start__"
