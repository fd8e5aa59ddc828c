"""A LlamaIndex query engine, with none of our decorators. See docs/traces.md.

`fault` plants a mistake in one layer: retrieval, context or generation.
"""

import json
import sys
from pathlib import Path

from llama_index.core import PromptTemplate, QueryBundle, Settings
from llama_index.core.llms import MockLLM
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.response_synthesizers import Refine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

POLICIES = json.loads((Path(__file__).parent / "shop" / "policies.json").read_text())

Settings.tokenizer = str.split


class Policies(BaseRetriever):
    def __init__(self, texts: dict[str, str]) -> None:
        super().__init__()
        self._texts = texts

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [
            NodeWithScore(node=TextNode(id_=topic, text=text), score=0.8)
            for topic, text in self._texts.items()
            if topic in query_bundle.query_str
        ]


class Writer(Refine):
    def __init__(self, template: str) -> None:
        super().__init__(MockLLM(), text_qa_template=PromptTemplate(template))
        self._empty_response = "I don't have that information."


def answer(question: str, fault: str = "") -> str:
    # The test model repeats its prompt, so the template is also the answer.
    template = "{context_str}" + (" Members get 99 days more." if fault == "generation" else "")
    cutoff = 0.9 if fault == "context" else 0.5
    engine = RetrieverQueryEngine(
        Policies({} if fault == "retrieval" else POLICIES),
        response_synthesizer=Writer(template),
        node_postprocessors=[SimilarityPostprocessor(similarity_cutoff=cutoff)],
    )
    return str(engine.query(question))


if __name__ == "__main__":
    # `whichlayer run` needs none of this. It is for sending traces to a collector.
    from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

    LlamaIndexInstrumentor().instrument()
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    for fault in sys.argv[2:] or [""]:
        print(answer(sys.argv[1], fault))
