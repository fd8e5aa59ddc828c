import warnings

import pytest

import whichlayer as wl
from whichlayer_evaluators import evaluate

TEXT = "Express shipping costs 12 euros."


def langchain_documents():
    from langchain_core.documents import Document

    yield [Document(TEXT, id="shipping")]
    yield [Document(TEXT, metadata={"id": "shipping"})]
    yield [Document(TEXT, metadata={"source": "shipping"})]
    yield [(Document(TEXT, id="shipping"), 0.8)]


def llamaindex_nodes():
    from llama_index.core.schema import Document, NodeRelationship, NodeWithScore, TextNode

    whole = Document(id_="shipping", text=TEXT)
    source = {NodeRelationship.SOURCE: whole.as_related_node_info()}
    yield [whole]
    yield [TextNode(id_="shipping", text=TEXT)]
    yield [NodeWithScore(node=TextNode(text=TEXT, relationships=source), score=0.8)]


@pytest.mark.parametrize("shapes", [langchain_documents, llamaindex_nodes])
def test_a_retriever_may_return_a_frameworks_own_objects(shapes):
    with warnings.catch_warnings(action="ignore"):
        results = list(shapes())

    @wl.retriever
    def search(query, shape):
        return results[shape]

    def agent(question, shape):
        assert search(question, shape) is results[shape]
        return TEXT

    case = {"question": "Shipping?", "must_include": "12", "relevant_docs": "shipping"}
    run = evaluate(agent, [case | {"inputs": {"shape": n}} for n in range(len(results))])
    found = [(trial.bucket, trial.checks["recall"].score) for trial in run.trials()]
    assert found == [("correct", 1)] * len(results)
