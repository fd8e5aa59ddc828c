"""What the settings declare of tools, by name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolRules:
    retrievers: frozenset[str] = frozenset()
    """The names of the tools that are searches."""
    read_only: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    hand_offs: tuple[str, ...] = ()
    stubs: Mapping[str, object] = field(default_factory=dict)
    """The last four name tools, and may use `*`. A tool that has a stub writes."""

    def hands_off(self, tool: str) -> bool:
        return _names(self.hand_offs, tool)

    def only_reads(self, tool: str, declared: bool | None = None) -> bool | None:
        """With what the tool itself `declared`. Any declaration of writing wins."""
        if declared is False or _names((*self.writes, *self.hand_offs, *self.stubs), tool):
            return False
        return True if tool in self.retrievers or _names(self.read_only, tool) else declared

    def stub(self, tool: str, otherwise: object) -> object:
        """The one under the tool's own name, or else under the first pattern that fits."""
        fitting = (stub for pattern, stub in self.stubs.items() if _names([pattern], tool))
        return self.stubs[tool] if tool in self.stubs else next(fitting, otherwise)


def _names(patterns: Iterable[str], tool: str) -> bool:
    return any(fnmatchcase(tool.casefold(), pattern.casefold()) for pattern in patterns)
