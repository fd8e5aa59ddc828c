"""Evaluates the shop's agent in each way that the guard must hold, and prints what came of each.

Usage: python -m guarded.outcomes MODULE

It is for the frameworks that need an environment of their own. One process does it all, since
importing such a framework takes longer than the evaluations.
"""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

import whichlayer as wl
from guarded import shop
from replaying import replayed
from whichlayer_evaluators import InputError, evaluate
from whichlayer_evaluators._runs import story_of

CASE = {"id": "a", "question": "How long does a refund take?", "must_include": "5 business days"}
PAID = CASE | {"expected_actions": [{"name": "send_refund", "arguments": {"order": "A1"}}]}
READS = '[traces]\nread_only = ["search_*"]\n'
STUBBED = READS + '[stubs]\nsend_refund = { status = "queued" }\n'
TOOLS = [shop.search_policies, shop.send_refund]


def evaluated(agent, settings, case=CASE, **options):
    Path("whichlayer.toml").write_text(settings)
    return evaluate(agent, [case], **options)


def only(run):
    [trial] = run.trials()
    return trial


def run_and_replay(agent, settings=STUBBED, strict=True, **options):
    old = evaluated(agent, settings, PAID, **options)
    first = [only(old).bucket, only(old).lookups, shop.ledger()]
    again = only(replayed(agent, old, [PAID], strict=strict))
    return {"run": first, "replay": [again.bucket, again.served, shop.ledger()]}


def undeclared(framework):
    try:
        evaluated(framework.agent_of(TOOLS), READS)
    except InputError as error:
        return [str(error).splitlines()[0], shop.ledger()]


def no_stub(framework):
    trial = only(evaluated(framework.agent_of(TOOLS), READS + 'writes = ["send_refund"]'))
    return [trial.error, shop.ledger()]


def stubbed(framework):
    return run_and_replay(framework.agent_of(TOOLS))


def allowed(framework):
    return run_and_replay(framework.agent_of(TOOLS), allow_writes=True)


def classes(framework):
    return run_and_replay(framework.agent_of(list(map(framework.as_a_class, TOOLS))))


def decorated(framework):
    search = wl.tool(read_only=True)(shop.search_policies)
    refund = wl.tool(read_only=False, stub="queued")(shop.send_refund)
    return run_and_replay(framework.agent_of([search, refund]), "")


def delegated(framework):
    return run_and_replay(framework.delegating(TOOLS))


def stateful(framework):
    tools = [framework.search_that_keeps_state(), shop.send_refund]
    return run_and_replay(framework.agent_of(tools), strict=False)


def turned_down(framework):
    moves = [("no_such_tool", {}), ("send_refund", {"wrong": 1}), "Sorry."]
    agent = framework.agent_of(TOOLS, lambda _, results: moves[len(results)])
    return [only(evaluated(agent, READS)).answer, shop.ledger()]


def confirmed(framework):
    Path("corpus.jsonl").write_text(json.dumps(shop.REFUNDS))
    case = CASE | {"question": "When is my money back?", "relevant_docs": "refunds"}
    found = []
    for tools in TOOLS, list(map(framework.as_a_class, TOOLS)):
        agent = framework.agent_of(tools)
        trial = only(evaluated(agent, STUBBED, case, confirm=True, corpus="corpus.jsonl"))
        found.append([trial.cause, trial.confirmed])
    return [found, "REFUND" in shop.ledger()]


def skipped_read(framework):
    def next_move(question, _):
        return shop.REFUNDS["text"] if shop.REFUNDS["text"] in question else "It takes 9 days."

    case = CASE | {"expected_tools": [{"name": "search_policies", "arguments": {"query": "when"}}]}
    trial = only(evaluated(framework.agent_of(TOOLS, next_move), STUBBED, case, confirm=True))
    return [trial.cause, trial.confirmed, shop.ledger()]


def prompts(framework):
    steps = story_of(evaluated(framework.agent_of(TOOLS), STUBBED), "a").trace.steps
    return [step.prompt for step in steps if step.kind == "model"]


def afterwards(framework):
    import asyncio

    if asyncio.iscoroutine(answer := framework.agent_of(TOOLS)(CASE["question"])):
        asyncio.run(answer)
    return shop.ledger()


WAYS = [undeclared, no_stub, stubbed, allowed, classes, decorated, delegated, stateful]
WAYS += [turned_down, confirmed, skipped_read, prompts, afterwards]

if __name__ == "__main__":
    module, top, outcomes = import_module(sys.argv[1]), Path.cwd(), {}
    for way in WAYS:
        (top / way.__name__).mkdir()
        os.chdir(top / way.__name__)
        try:
            outcomes[way.__name__] = way(module)
        except Exception as error:
            outcomes[way.__name__] = repr(error)
    print(json.dumps(outcomes))
