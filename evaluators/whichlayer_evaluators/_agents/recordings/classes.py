"""Naming a class, and finding it again among those that the agent has already loaded."""

import sys
from dataclasses import fields, is_dataclass
from typing import Any


def name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def loaded_class(name: str) -> Any:
    """None unless it is loaded, and has no finaliser that stored values could steer."""
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        # Not getattr, which a lazy module answers by importing.
        found = getattr(found, "__dict__", {}).get(part)
    return found if isinstance(found, type) and not hasattr(found, "__del__") else None


def declared_fields(kind: Any) -> dict[str, Any] | None:
    """Those of a dataclass or a pydantic model. None for any other class."""
    if is_dataclass(kind):
        return {field.name: field for field in fields(kind)}
    pydantic = sys.modules.get("pydantic.main")
    return dict(kind.model_fields) if pydantic and issubclass(kind, pydantic.BaseModel) else None


def builtin_base(kind: type[BaseException]) -> Any:
    return next(base for base in kind.__mro__ if base.__module__ == "builtins")
