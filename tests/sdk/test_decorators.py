import asyncio
import inspect
from enum import Enum

import pytest

import whichlayer as wl

HIT = {"id": "d1", "text": "Fees are 2%."}
# The decorator, one item of its result, and how that shows in the trace.
KINDS = {
    "agent": ("Yes.", lambda t: t.answer == "Yes." and t.question == "fees?"),
    "router": ("policies", lambda t: t.steps[0].chosen == ("policies",)),
    "rewriter": ("fee rates", lambda t: t.steps[0].rewrites == ("fee rates",)),
    "retriever": (HIT, lambda t: t.documents[0].id == "d1" and t.steps[0].query == "fees?"),
    "tool": (HIT, lambda t: t.documents[0].id == "d1" and t.sources == {t.steps[0].name}),
    "reranker": (HIT, lambda t: t.context[0].text == "Fees are 2%."),
    "step": ("done", lambda t: t.steps[0].output == "done"),
}
SHAPES = ["plain", "coroutine", "generator", "async_generator"]


def functions(item):
    def plain(question):
        """Doc."""
        return item

    async def coroutine(question):
        """Doc."""
        return item

    def generator(question):
        """Doc."""
        yield item

    async def async_generator(question):
        """Doc."""
        yield item

    return locals()


def methods(item):
    def plain(self, question):
        return item

    async def coroutine(self, question):
        return item

    def generator(self, question):
        yield item

    async def async_generator(self, question):
        yield item

    return locals()


def outcome(result):
    async def only(stream):
        [item] = [item async for item in stream]
        return item

    if inspect.isasyncgen(result):
        return asyncio.run(only(result))
    if inspect.isgenerator(result):
        [item] = result
        return item
    return asyncio.run(result) if inspect.iscoroutine(result) else result


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_decorator_records_every_kind_of_function_and_method(traces, kind, shape):
    item, shows = KINDS[kind]
    bare = getattr(wl, kind)
    for decorator in (bare, bare(), bare(name="named")):
        owner = type("Owner", (), {"ask": decorator(methods(item)[shape])})()
        assert outcome(decorator(functions(item)[shape])("fees?")) is item
        assert outcome(owner.ask(question="fees?")) is item
    found = traces()
    assert [trace.name for trace in found] == [shape] * 4 + ["named"] * 2
    assert all(shows(trace) and trace.gap is None for trace in found)
    assert not any("self" in (step.arguments or {}) for trace in found for step in trace.steps)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_function_keeps_its_signature_docstring_and_kind(shape):
    function = functions("x")[shape]
    wrapped = wl.tool(function)
    assert (wrapped.__name__, wrapped.__doc__) == (shape, "Doc.")
    assert inspect.signature(wrapped) == inspect.signature(function)
    for test in (inspect.iscoroutinefunction, inspect.isgeneratorfunction):
        assert test(wrapped) == test(function)
    assert inspect.isasyncgenfunction(wrapped) == inspect.isasyncgenfunction(function)
    assert outcome(wrapped("q")) == "x"


@pytest.mark.parametrize("shape", SHAPES)
def test_class_and_static_methods_work_in_either_order(traces, shape):
    method, function = methods("x")[shape], functions("x")[shape]

    class Owner:
        a = wl.step(classmethod(method))
        b = classmethod(wl.step(method))
        c = wl.step(staticmethod(function))
        d = staticmethod(wl.step(function))

    for holder in (Owner, Owner()):
        assert [outcome(getattr(holder, name)("q")) for name in "abcd"] == ["x"] * 4
    assert [trace.steps[0].arguments for trace in traces()] == [{"question": "q"}] * 8


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_a_with_form(traces, kind):
    item, shows = KINDS[kind]
    options = {"agent": {"question": "fees?"}, "retriever": {"query": "fees?"}}.get(kind, {})

    async def asynchronously():
        async with getattr(wl, kind)("block", **options) as block:
            block.record(item)

    with getattr(wl, kind)("block", **options) as block:
        assert block.record(item) is item
    assert wl.trace_id() is None
    asyncio.run(asynchronously())
    assert [(trace.name, shows(trace)) for trace in traces()] == [("block", True)] * 2


def test_a_search_block_that_records_nothing_is_a_gap_and_not_an_empty_search(traces):
    with wl.agent(question="q"), wl.retriever(source="policies"):
        pass
    assert "record() was not called" in traces()[0].gap


def test_the_source_is_the_declared_one_else_the_argument_else_the_name(traces):
    def search(query, source=None):
        return []

    wl.retriever(source="policies")(search)("q", source="tickets")
    wl.retriever(search)("q", "tickets")
    wl.retriever(search)("q", Enum("Source", {"LIVE": "live"}).LIVE)
    wl.retriever(search)("q")
    assert [t.steps[0].source for t in traces()] == ["policies", "tickets", "live", "search"]


@pytest.mark.parametrize(
    "question",
    [lambda request: request["q"], lambda self, r: r["q"], lambda request, **_: request["q"]],
)
def test_functions_map_a_methods_question_and_answer(traces, question):
    class Bot:
        @wl.agent(question=question, answer=lambda result: result[1])
        def ask(self, request):
            return 200, "Yes."

    assert Bot().ask({"q": "fees?"}) == (200, "Yes.")
    assert [(t.question, t.answer, t.gap) for t in traces()] == [("fees?", "Yes.", None)]


def test_a_named_parameter_is_the_question_and_history_is_the_earlier_turns(traces):
    agent = wl.agent(question="said")(lambda user, said, history: {"answer": "Yes."})
    agent("u1", "fees?", [{"role": "user", "content": "hello"}])
    [trace] = traces()
    assert (trace.question, trace.answer, trace.history[0].content) == ("fees?", "Yes.", "hello")


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize("shape", SHAPES)
def test_the_caller_gets_the_very_exception_even_one_that_cannot_print(traces, shape):
    error = Unprintable()

    def plain():
        raise error

    async def coroutine():
        plain()

    def generator():
        yield plain()

    async def async_generator():
        yield plain()

    function = wl.agent(locals()[shape])
    with pytest.raises(Unprintable) as caught:
        outcome(function())
    assert caught.value is error
    with pytest.raises(TypeError, match=rf"{shape}\(\) takes 0 positional arguments"):
        outcome(function(1))
    assert [(t.ending, t.error.split(":")[0]) for t in traces()] == [
        ("error", "Unprintable"),
        ("error", "TypeError"),
    ]


def test_a_mapper_that_raises_leaves_the_result_alone_and_marks_a_gap(traces):
    assert wl.retriever(documents=lambda hits: hits["nope"])(lambda query: {})("q") == {}
    assert "documents=" in traces()[0].gap


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: wl.agent(question="nope")(lambda q: q), "names no parameter"),
        (lambda: wl.tool(stub=1), "needs read_only=False"),
        (lambda: wl.tool(read_only="no"), "True or False"),
        (lambda: wl.retriever(documents="hits"), "takes a function"),
        (lambda: wl.step(dict), "functions and methods"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(declare, message):
    with pytest.raises(TypeError, match=message):
        declare()
