"""A service that uses each part of the SDK and nothing else. test_alone.py runs it.

Its arguments are the collector's URL, and "joined" if it sets a tracer provider of its own.
"""

import asyncio
import pkgutil
import sys
import threading
from importlib import import_module
from typing import TYPE_CHECKING

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider

import whichlayer as wl
from whichlayer._runtime import Capture

if TYPE_CHECKING:
    from decimal import Decimal

for module in pkgutil.walk_packages(wl.__path__, "whichlayer."):
    import_module(module.name)

url, joined = sys.argv[1], "joined" in sys.argv
wl.init(endpoint=url, sample_rate=1 - 1e-12)
if joined:
    trace.set_tracer_provider(TracerProvider())

if sys.version_info >= (3, 14):

    @wl.tool(read_only=False, stub="queued")
    def refund(amount: Decimal, api_key: str) -> Decimal:
        return amount
else:

    @wl.tool(read_only=False, stub="queued")
    def refund(amount: "Decimal", api_key: str) -> "Decimal":
        return amount


@wl.retriever(source="policies")
def search(query):
    yield {"id": "login", "text": "Cookie: session=a1b2c3d4e5f6; password='hunter2hunter2'"}


@wl.step
def fail():
    raise KeyError("missing")


@wl.agent
async def support(question):
    list(search(question))
    refund(5, api_key="hunter2hunter2")
    wl.usage(model="m", input_tokens=3)
    with trace.get_tracer("library").start_as_current_span("GET") as span:
        span.set_attribute("sizes", [1, 2])
        span.add_event("sent", {"authorization": "Bearer hunter2hunter2"})
        try:
            fail()
        except KeyError:
            yield "Größe "
    yield "東京"


async def main():
    return "".join([piece async for piece in support("Refund?")])


assert asyncio.run(main()) == "Größe 東京"
assert wl.flush()

over, outcomes = threading.Event(), []
late = threading.Thread(target=lambda: over.wait() and outcomes.append(refund(1, "")))
with Capture() as capture:
    recording = capture.trial("Refund?", [], {})
    recording.context().run(late.start)
    recording.finish(result="Soon.")
over.set()
late.join()
assert (outcomes, refund(1, "")) == (["queued"], 1)
