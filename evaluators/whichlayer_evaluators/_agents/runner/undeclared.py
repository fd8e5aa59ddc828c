"""The errors for a tool that nothing declares or guards, with the settings that would mend it."""

import json
import re
from collections.abc import Collection, Iterable

from whichlayer._decorators import step_of
from whichlayer._guard import known_tools
from whichlayer._tracing import state
from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._agents.runner.unguarded import UnguardedError
from whichlayer_evaluators._model import InputError, listed

_READING_VERBS = frozenset({"get", "list", "look", "lookup", "search", "find", "fetch", "read"})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def undeclared_error(called: Collection[str], hints: Hints) -> InputError:
    """It lists the agent's other undeclared tools too, so that one change is enough."""
    decorated = {name: step_of(function) for name, function in state.readers.items()}
    known = known_tools() | {
        name: step.read_only for name, step in decorated.items() if step and step.kind == "tool"
    }
    others = (name for name, own in known.items() if hints.only_reads(name, own) is None)
    tools = sorted({*called, *others})
    reads = [name for name in tools if _sounds_like_a_read(name)]
    writes = [name for name in tools if name not in reads]
    lines = [
        f"the agent called {listed(sorted(called))}, and nothing says whether that only reads or"
        " also writes, so it did not run.",
        "Put this in whichlayer.toml, in place of any read_only and writes that are there. The"
        " tools are sorted by their names alone, so check each: one under read_only really runs,"
        " and one under writes gives its stub. Against a sandbox, --allow-writes lets all run.",
        "",
        "[traces]",
        f"read_only = {_array([*hints.read_only, *map(_pattern, reads)])}",
        f"writes = {_array([*hints.writes, *map(_pattern, writes)])}",
    ]
    if writes:
        lines += ["", "[stubs]", *(f'{_key(_pattern(name))} = "done"' for name in writes)]
    return InputError("\n".join(lines))


def unguardable_error(offered: Collection[str], hints: Hints) -> UnguardedError:
    tools = sorted(offered)
    reads = [t for t in tools if _sounds_like_a_read(t) and hints.only_reads(t) is None]
    lines = [
        f"the run was stopped: the agent offers its model {listed(tools, most=20)}, which"
        " whichlayer cannot keep from running.",
        'On each function of yours that writes, put @wl.tool(read_only=False, stub="done"), with'
        " name= if the model knows it by another name (import whichlayer as wl). Against a"
        " sandbox, --allow-writes lets all run.",
        "List the tools that only read as read_only under [traces] in whichlayer.toml.",
    ]
    if reads:
        lines[-1] += " These are chosen by their names alone, so check each: it will really run."
        lines += [
            "",
            "[traces]",
            f"read_only = {_array([*hints.read_only, *map(_pattern, reads)])}",
        ]
    return UnguardedError("\n".join(lines))


def _sounds_like_a_read(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    return bool(words) and words[0] in _READING_VERBS and {"and", "or", "then"}.isdisjoint(words)


def _pattern(name: str) -> str:
    """One that fits this name alone."""
    return re.sub(r"[*?[]", r"[\g<0>]", name)


def _array(names: Iterable[str]) -> str:
    return json.dumps(list(names), ensure_ascii=False)


def _key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else json.dumps(name, ensure_ascii=False)
