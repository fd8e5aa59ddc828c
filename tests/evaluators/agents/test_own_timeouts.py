"""A time limit of the agent's own is not the run's."""

import asyncio

import whichlayer as wl
from whichlayer_evaluators import evaluate


def outcome(agent):
    [trial] = evaluate(wl.agent(agent), [{"question": "What is my balance?"}]).trials()
    return trial.bucket, trial.cause


def test_a_tool_that_raises_a_timeout_is_blamed():
    @wl.tool(read_only=True)
    def ledger():
        raise TimeoutError("ledger down")

    assert outcome(lambda question: ledger()) == ("crashed", "tool")


def test_a_tool_that_the_agent_gave_up_on_is_blamed():
    @wl.tool(read_only=True)
    async def ledger():
        await asyncio.Event().wait()

    async def impatient(question):
        return await asyncio.wait_for(ledger(), 0.01)

    assert outcome(impatient) == ("crashed", "tool")
