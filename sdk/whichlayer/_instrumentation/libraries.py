"""Each library whose tracing can be turned on, and how.

Strands and MCP are not here, since they always write to the global tracer provider.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from opentelemetry.metrics import NoOpMeterProvider
from opentelemetry.trace import ProxyTracerProvider, TracerProvider, get_tracer_provider

from whichlayer._patching import Patches

TurnOff = Callable[[], object]
TurnOn = Callable[[TracerProvider, bool], TurnOff | None]
"""It is also told whether this is for good. It gives None where the tracing is on already."""


class NotInstalledError(Exception):
    """Its text is the requirement to install."""


@dataclass(frozen=True, kw_only=True)
class Library:
    name: str
    """As OTEL_PYTHON_DISABLED_INSTRUMENTATIONS spells it."""
    distributions: tuple[str, ...]
    """An instrumentor that requires one of these traces this library."""
    module: str
    """It is turned on when this is imported, or else with `waits_for_use` when it is used."""
    turn_on: TurnOn
    used_at: str | None = None
    """`module:function`, which each use of the library calls."""
    waits_for_use: bool = False
    """Its instrumentation imports much of it, which fails while it is being imported itself."""
    is_client: bool = False
    """Frameworks call their models through it."""
    own_scope: str | None = None
    """The tracer with which a client records its calls itself, though with no text."""
    model_modules: tuple[str, ...] = ()
    """Where it calls a model, if it does not make that call's span the current one."""
    other_tracers: tuple[str, ...] = ()
    """Modules that trace it, and are no instrumentor of OpenTelemetry's."""


def _openinference(name: str, instrumentor: str, **in_evaluation: bool) -> TurnOn:
    """Each option of `in_evaluation` has the opposite value in production."""
    module = f"openinference.instrumentation.{name}"

    def turn_on(provider: TracerProvider, for_good: bool) -> TurnOff | None:
        try:
            kind = getattr(import_module(module), instrumentor, None)
        except ModuleNotFoundError as error:
            if not module.startswith(error.name or "?"):
                raise
            raise NotInstalledError(module.replace(".", "-").replace("_", "-")) from None
        if kind is None:
            # The application is halfway through importing it, and so means to turn it on.
            return None
        options = {option: value != for_good for option, value in in_evaluation.items()}
        dependencies = import_module("opentelemetry.instrumentation.dependencies")
        conflict = dependencies.get_dependency_conflicts(kind().instrumentation_dependencies())
        if conflict is not None:
            raise NotInstalledError(conflict.required or next(iter(conflict.required_any)))
        kind().instrument(tracer_provider=provider, skip_dep_check=True, **options)
        return lambda: kind().is_instrumented_by_opentelemetry and kind().uninstrument()

    return turn_on


def _pydantic_ai(provider: TracerProvider, for_good: bool) -> TurnOff | None:
    agent = import_module("pydantic_ai.agent").Agent
    if agent._instrument_default:
        return None
    settings = import_module("pydantic_ai.models.instrumented").InstrumentationSettings(
        tracer_provider=provider, meter_provider=NoOpMeterProvider()
    )
    agent.instrument_all(settings)
    return lambda: agent._instrument_default is settings and agent.instrument_all(False)


def _google_adk(provider: TracerProvider, for_good: bool) -> TurnOff:
    """ADK always writes to the global provider, but leaves out the text unless it is asked.

    We ask only while the application has no provider, whose exporter would get the text too.
    """
    module = import_module("google.adk.telemetry.context")
    resolve = module.TelemetryConfig.resolved_content_capturing_mode.fget

    def mode(config: Any) -> Any:
        is_chosen = config.capture_message_content is not None or os.environ.get(
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
        )
        if is_chosen or not isinstance(get_tracer_provider(), ProxyTracerProvider):
            return resolve(config)
        return module.ContentCapturingMode.SPAN_ONLY

    patches = Patches()
    patches.replace(module.TelemetryConfig, "resolved_content_capturing_mode", property(mode))
    return patches.undo


LIBRARIES = (
    Library(
        name="openai",
        distributions=("openai",),
        module="openai",
        turn_on=_openinference("openai", "OpenAIInstrumentor"),
        used_at="openai._base_client:BaseClient._build_request",
        is_client=True,
        other_tracers=("langfuse.openai",),
    ),
    Library(
        name="anthropic",
        distributions=("anthropic",),
        module="anthropic",
        turn_on=_openinference("anthropic", "AnthropicInstrumentor"),
        used_at="anthropic._base_client:BaseClient._build_request",
        is_client=True,
        own_scope="com.anthropic.sdk.python",
    ),
    Library(
        name="openai_agents",
        distributions=("openai-agents",),
        module="agents.tracing.traces",
        # In an evaluation it replaces the SDK's own processor, which sends each trace to OpenAI.
        turn_on=_openinference(
            "openai_agents", "OpenAIAgentsInstrumentor", exclusive_processor=True
        ),
        used_at="agents.tracing.traces:TraceImpl.start",
        waits_for_use=True,
        other_tracers=("logfire._internal.integrations.openai_agents",),
    ),
    Library(
        name="langchain",
        distributions=("langchain", "langchain-core"),
        module="langchain_core.callbacks.manager",
        turn_on=_openinference("langchain", "LangChainInstrumentor"),
        used_at="langchain_core.callbacks.manager:_configure",
        waits_for_use=True,
        model_modules=(
            "langchain_core.language_models",
            "langchain_openai.chat_models",
            "langchain_anthropic.chat_models",
        ),
        other_tracers=("langfuse.langchain",),
    ),
    Library(
        name="llama_index",
        distributions=("llama-index", "llama-index-core"),
        module="llama_index.core",
        turn_on=_openinference("llama_index", "LlamaIndexInstrumentor"),
        used_at="llama_index_instrumentation.dispatcher:Dispatcher.span_enter",
        waits_for_use=True,
        model_modules=("llama_index.core.llms", "llama_index.llms", "llama_index.embeddings"),
        other_tracers=("llama_index.observability.otel",),
    ),
    Library(
        name="pydantic_ai",
        distributions=("pydantic-ai", "pydantic-ai-slim"),
        module="pydantic_ai",
        turn_on=_pydantic_ai,
    ),
    Library(
        name="google_adk",
        distributions=("google-adk",),
        module="google.adk.telemetry.context",
        turn_on=_google_adk,
    ),
    Library(
        name="smolagents",
        distributions=("smolagents",),
        module="smolagents",
        turn_on=_openinference("smolagents", "SmolagentsInstrumentor"),
        used_at="smolagents.agents:MultiStepAgent.run",
    ),
    Library(
        name="crewai",
        distributions=("crewai",),
        module="crewai",
        turn_on=_openinference("crewai", "CrewAIInstrumentor"),
        used_at="crewai.crew:Crew.kickoff",
    ),
)
