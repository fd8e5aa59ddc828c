import asyncio
import gc
import time

import pytest

import whichlayer as wl


def search():
    return wl.retriever(name="search")(lambda query: ["hit"])("q")


def test_a_stream_spans_its_work_and_not_its_readers(traces, caplog):
    @wl.step
    async def stream():
        for piece in "abc":
            await asyncio.sleep(0.05)
            search()
            yield piece

    @wl.agent
    async def agent(question):
        async for _ in stream():
            with wl.step("reader"):
                pass

    asyncio.run(agent("q"))
    streamed, *others = traces()[0].steps
    assert streamed.seconds >= 0.1
    assert [(s.name, s.parent_id) for s in others] == [
        ("search", streamed.span_id),
        ("reader", None),
    ] * 3
    assert not caplog.records


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_returned_stream_that_another_task_reads_stays_in_its_trace(traces, asynchronous):
    def pieces():
        yield "Yes"
        search()
        yield "."

    async def async_pieces():
        for piece in pieces():
            yield piece

    async def read(stream):
        return [piece async for piece in stream] if asynchronous else list(stream)

    stream = wl.agent(lambda question: async_pieces() if asynchronous else pieces())("q")
    time.sleep(0.02)
    assert asyncio.run(read(stream)) == ["Yes", "."]
    [trace] = traces()
    assert (trace.answer, len(trace.lookups), trace.gap) == ("Yes.", 1, None)
    assert trace.seconds >= 0.02


def test_a_stream_left_early_is_closed_early_with_the_items_so_far(traces, caplog):
    @wl.agent
    def digits(question):
        yield from "0123456789"

    @wl.agent
    async def async_digits(question):
        for digit in "0123456789":
            yield digit

    async def leave():
        async for digit in async_digits("q"):
            if digit == "1":
                break

    stream = digits("q")
    next(stream), next(stream)
    stream.close()
    asyncio.run(leave())
    assert [(t.ending, t.answer) for t in traces()] == [("closed early", "01")] * 2
    assert not caplog.records


def test_a_returned_stream_that_nobody_reads_still_ends(traces):
    wl.agent(lambda question: (piece for piece in "ab"))("q")
    gc.collect()
    assert traces()[0].ending == "closed early"


def test_send_throw_and_the_return_value_pass_through(traces):
    @wl.step
    def echo():
        try:
            yield (yield "ready")
        except KeyError:
            yield "caught"
        return 7

    stream = echo()
    assert [next(stream), stream.send("a"), stream.throw(KeyError())] == ["ready", "a", "caught"]
    with pytest.raises(StopIteration) as stop:
        next(stream)
    assert (stop.value.value, traces()[0].ending) == (7, "ok")


def test_asend_and_athrow_pass_through(traces):
    @wl.step
    async def echo():
        try:
            yield (yield "ready")
        except KeyError:
            yield "caught"

    async def drive(stream):
        return [await anext(stream), await stream.asend("a"), await stream.athrow(KeyError())]

    assert asyncio.run(drive(echo())) == ["ready", "a", "caught"]


def test_answer_is_given_the_list_of_a_streams_items(traces):
    @wl.agent(answer=lambda items: items[-1])
    def agent(question):
        yield from ["Searching", "Yes."]

    list(agent("q"))
    assert traces()[0].answer == "Yes."


@pytest.mark.parametrize("form", ["coroutine", "stream", "block"])
def test_a_timeout_ends_the_step_as_cancelled(traces, form):
    @wl.tool
    async def coroutine():
        await asyncio.sleep(1)

    @wl.tool
    async def slow_stream():
        yield await asyncio.sleep(1)

    async def stream():
        await anext(slow_stream())

    async def block():
        async with wl.tool("block"):
            await asyncio.sleep(1)

    slow = locals()[form]

    @wl.agent
    async def agent(question):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(slow(), 0.01)

    asyncio.run(agent("q"))
    [trace] = traces()
    assert (trace.ending, trace.steps[0].ending, trace.gap) == ("ok", "cancelled", None)
