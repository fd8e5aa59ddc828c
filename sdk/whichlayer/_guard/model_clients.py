"""The `openai` and `anthropic` clients, in a loop that calls its tools itself.

No hook stands between such a loop and its functions. So the trial stops before the model is
offered a tool that may write, unless a decorator or a framework guards a tool of that name.
"""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from types import FunctionType, ModuleType
from typing import Any

from whichlayer._guard.patches import patch
from whichlayer._patching import is_called_by
from whichlayer._tracing import (
    ActiveRun,
    current_trial,
    declared_for,
    refuse_unguardable,
    started_by,
    state,
)

_FRAMEWORKS = (
    "agents.run_internal.",
    "agents.models.",
    "google.adk.",
    "langchain_core.language_models.",
    "llama_index.",
    "pydantic_ai.",
    "strands.",
)
"""They guard their tools themselves, and also offer hand-offs and answers as if they were tools."""
_ON_THE_PROVIDERS_SIDE = (
    "code_execution",
    "code_interpreter",
    "file_search",
    "image_generation",
    "programmatic_tool_calling",
    "tool_search",
    "web_fetch",
    "web_search",
)
"""How the types start of the tools that only read, or that work in the provider's own sandbox."""
_THEIR_OWN = {
    "final_answer": ("smolagents.",),
    "ask_question_to_coworker": ("crewai.",),
    "delegate_work_to_coworker": ("crewai.",),
}
"""Tools with which a framework that has no hook gives its answer, or asks another agent."""

KnownTools = Callable[[], Mapping[str, bool | None]]


def hooks(known_tools: KnownTools) -> dict[str, Callable[[Any], None]]:
    def hook(module: Any) -> None:
        # It is private, and without it the runner still sees each call afterwards.
        if "_build_request" in vars(getattr(module, "BaseClient", object)):
            patch(module.BaseClient, "_build_request", partial(_build_request, known_tools))

    return {"openai._base_client": hook, "anthropic._base_client": hook}


def _build_request(
    known_tools: KnownTools, build: Any, client: Any, options: Any, *args: Any, **kwargs: Any
) -> Any:
    body = getattr(options, "json_data", None)
    run = started_by()
    if run is not None and isinstance(body, Mapping) and "_tokens" not in str(options.url):
        tools = {name for name in _offered(body) if not _is_safe(name, run)}
        if tools and not is_called_by(_FRAMEWORKS):
            # Each of these walks the heap, so its answer is kept.
            known = known_tools()
            run.safe_to_offer.update(
                name for name in tools if _is_one_of(name, known) or _calls_no_function(name, body)
            )
            refuse_unguardable(*sorted(tools - run.safe_to_offer))
    return build(client, options, *args, **kwargs)


def _offered(body: Mapping[str, Any]) -> Iterator[str]:
    if _choice(body).get("type") == "none":
        return
    listed = [*_rows(body, "tools"), *_rows(body, "functions"), *_rows(body, "mcp_servers")]
    for tool in listed:
        kind = str(tool.get("type") or "")
        if kind == "namespace":
            listed += _rows(tool, "tools")
        elif not kind.startswith(_ON_THE_PROVIDERS_SIDE):
            yield _name(tool) or kind


def _rows(holder: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    rows = holder.get(key)
    return [r for r in rows if isinstance(r, Mapping)] if isinstance(rows, list | tuple) else []


def _name(tool: Mapping[str, Any]) -> str:
    inner = tool.get(str(tool.get("type")))
    named = inner if isinstance(inner, Mapping) else tool
    return str(named.get("name") or named.get("server_label") or named.get("mcp_server_name") or "")


def _choice(body: Mapping[str, Any]) -> Mapping[str, Any]:
    choice = body.get("tool_choice") or body.get("function_call")
    return choice if isinstance(choice, Mapping) else {"type": choice}


def _is_safe(tool: str, run: ActiveRun) -> bool:
    trial = current_trial()
    return (
        tool in run.safe_to_offer
        or tool in state.lookup_names
        or (trial is not None and tool in trial.guarded)
        or declared_for(tool, None) is True
    )


def _is_one_of(tool: str, known: Mapping[str, object]) -> bool:
    """A client of several MCP servers puts a server's name before that of its tool."""
    return tool in known or any(tool.endswith(f"__{name}") for name in known)


def _calls_no_function(tool: str, body: Mapping[str, Any]) -> bool:
    """A tool that the model must call, and that no function is named after, shapes its reply."""
    if declared_for(tool, None) is False:
        return False
    if is_called_by(_THEIR_OWN.get(tool, ())):
        return True
    return _name(_choice(body)) == tool and not _has_function(tool)


def _has_function(name: str) -> bool:
    # The collector does not list what a server has frozen before it forks.
    modules = (module for module in list(sys.modules.values()) if type(module) is ModuleType)
    found = chain((vars(module).get(name) for module in modules), gc.get_objects())
    return any(type(each) is FunctionType and each.__name__ == name for each in found)
