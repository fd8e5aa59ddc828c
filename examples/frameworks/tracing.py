"""What makes each library record its steps with their text, with none of whichlayer's code.

Call one before importing its agent. `whichlayer run` and `wl.init(instrument=True)` need none.
"""
# mypy: disable-error-code="import-not-found"

import os


def openai() -> None:
    from openinference.instrumentation.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument()


def openai_agents() -> None:
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    # This replaces the SDK's own processor, which sends each trace to OpenAI.
    OpenAIAgentsInstrumentor().instrument(exclusive_processor=True)


def google_adk() -> None:
    os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")


def google_adk_by_openinference() -> None:
    from openinference.instrumentation.google_adk import GoogleADKInstrumentor

    GoogleADKInstrumentor().instrument()


def strands() -> None:
    """Strands needs nothing: it writes to the global tracer provider."""


def smolagents() -> None:
    from openinference.instrumentation.smolagents import SmolagentsInstrumentor

    SmolagentsInstrumentor().instrument()


def crewai() -> None:
    # These stop what CrewAI itself sends to its makers, and its look for a newer version.
    os.environ["CREWAI_DISABLE_TELEMETRY"] = "true"
    os.environ["CREWAI_TRACING_ENABLED"] = "false"
    os.environ["CREWAI_DISABLE_VERSION_CHECK"] = "true"
    from openinference.instrumentation.crewai import CrewAIInstrumentor

    CrewAIInstrumentor().instrument()
    # That records no model calls, so the model's client is traced too.
    openai()
