"""Several targets in one command. Each has a process, since an agent takes over its own."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from whichlayer_app._cli.exit_codes import COULD_NOT, INTERRUPTED
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import emit, emit_bytes, tell
from whichlayer_app._processes import Child, signals_passed_to

if TYPE_CHECKING:
    from whichlayer_evaluators._cases import GoldenSet
    from whichlayer_evaluators._settings import Settings

_MOST_TARGETS = 32


def run_several(
    context: typer.Context, targets: Sequence[str], golden: "GoldenSet", settings: "Settings"
) -> NoReturn:
    """Run `whichlayer run` on each target, with this command's other options."""
    from whichlayer_app._reports import command_line

    given = dict(context.params)
    _check(targets, golden, settings, given)
    names = _names(targets, given["name"], dry_run=given["dry_run"])
    given |= _runs_by_id(given, settings, names)
    if (cap := settings.judging.max_cost) is not None:
        given["max_cost"] = cap / len(targets)
    commands = {
        name: [*_options(context, given | {"name": name}), "--", target]
        for name, target in zip(names, targets, strict=True)
    }
    earlier = _finished_runs()
    codes = _in_parallel(commands)
    # An exit code does not tell: a run may finish, and its gate be unable to decide.
    new = {name for id, name in _finished_runs().items() if id not in earlier}
    if len(finished := [name for name in names if name in new]) > 1:
        emit([f"To compare them: {command_line('compare', *finished)}\n"])
    if endings := [f"{name} {_ending(code, name in new)}" for name, code in codes.items() if code]:
        tell(f"{'; '.join(endings)}. The reasons are above.")
    if INTERRUPTED in codes.values():
        raise typer.Exit(INTERRUPTED)
    raise typer.Exit(max(code if code in (0, 1) else COULD_NOT for code in codes.values()))


def _runs_by_id(
    given: Mapping[str, Any], settings: "Settings", names: Sequence[str]
) -> dict[str, Any]:
    """The options that name a run. Else `latest` would come to mean that of a quicker target."""
    from whichlayer_evaluators._runs import find_baseline, find_run
    from whichlayer_evaluators._runs.scores import is_report

    pinned: dict[str, Any] = {}
    baselines = given["baseline"] or []
    if not baselines and settings.gate.baseline and (given["gate"] or given["rule"]):
        baselines = [settings.gate.baseline]
    with open_store() as store:
        if given["replay"] is not None:
            pinned["replay"] = find_run(store, given["replay"]).id
        if len(baselines) == 1 and not is_report(baseline := baselines[0]):
            is_file = Path(baseline).is_file()
            own = baseline if baseline in names else None
            pinned["baseline"] = baseline if is_file else find_baseline(store, baseline, own).id
    return pinned


def _finished_runs() -> dict[str, str]:
    """Their names, by id."""
    with open_store() as store:
        return {run.id: run.name for run in store.runs.all() if run.finished_at is not None}


def _ending(code: int, finished: bool) -> str:
    if not finished:
        return "did not finish"
    return "failed its gate" if code == 1 else "finished, and has no verdict"


def _check(
    targets: Sequence[str], golden: "GoldenSet", settings: "Settings", given: Mapping[str, Any]
) -> None:
    """One target's missing secret is found before another has spent anything."""
    from whichlayer_app._cli.values import read_values
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._agents.endpoints import Template
    from whichlayer_evaluators._evaluation import Target, in_scenarios

    if len(targets) > _MOST_TARGETS:
        raise InputError(f"one command runs at most {_MOST_TARGETS} targets, not {len(targets)}.")
    cases = in_scenarios(golden.cases, given["scenario"] or ())
    for target in targets:
        Target.find(target, settings)
        if targets.count(target) > 1:
            raise InputError(f"'{target}' is named twice. To repeat it, give --trials.")
        if (endpoint := settings.endpoint(target)) and not given["dry_run"]:
            Template(target, endpoint, read_values(given["values"] or (), None)).check(cases)


def _names(targets: Sequence[str], prefix: str | None, *, dry_run: bool) -> list[str]:
    from whichlayer_evaluators._evaluation import choose_name

    stems = [re.split(r"[:.]", target)[-1] if ":" in target else target for target in targets]
    if len(set(stems)) < len(stems):
        stems = [re.sub(r"\.py:|[:/\\]", "-", target) for target in targets]
    names = [choose_name(prefix and f"{prefix}-{stem}", stem) for stem in stems]
    with open_store() as store:
        return [
            store.starts.reserve(name.text) if name.numbered and not dry_run else name.text
            for name in names
        ]


def _options(context: typer.Context, given: Mapping[str, Any]) -> Iterator[str]:
    for parameter in context.command.params:
        flag, value = parameter.opts[0], given.get(parameter.name or "")
        if not flag.startswith("--") or value is None or value is False:
            continue
        if value is True:
            yield flag
        else:
            values = value if isinstance(value, list | tuple) else [value]
            yield from (f"{flag}={each}" for each in values)


def _in_parallel(commands: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Messages come as they are written, and the reports afterwards, in order."""
    children: list[Child] = []
    reports: dict[str, list[bytes]] = {name: [] for name in commands}
    speaking = threading.Lock()

    def relay(name: str, line: bytes) -> None:
        with speaking:
            tell(f"{name}: {line.decode(errors='replace').rstrip()}")

    with signals_passed_to(children):
        for name, arguments in commands.items():
            command = "whichlayer_app", "run", *arguments
            children.append(
                Child(*command, on_output=reports[name].append, on_error=partial(relay, name))
            )
        for child in children:
            # Wakes now and then: a signal that lands on another thread is handled only when we run.
            while not child.wait(0.2):
                pass
    for report in filter(None, reports.values()):
        emit_bytes([*report, b"\n"])
    return {name: child.code or 0 for name, child in zip(commands, children, strict=True)}
