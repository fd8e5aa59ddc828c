"""Several targets in one command. Each has a process, since an agent takes over its own."""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any, NoReturn

import typer

from whichlayer_app._cli.exit_codes import COULD_NOT, INTERRUPTED
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import emit, emit_bytes, tell

if TYPE_CHECKING:
    from whichlayer_evaluators._cases import GoldenSet
    from whichlayer_evaluators._settings import Settings

_MOST_TARGETS = 32
_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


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
    children: dict[str, subprocess.Popen[bytes]] = {}
    reports: dict[str, IO[bytes]] = {}
    speaking = threading.Lock()

    def relay(name: str) -> int:
        for line in children[name].stderr or ():
            with speaking:
                tell(f"{name}: {line.decode(errors='replace').rstrip()}")
        return children[name].wait()

    def pass_on(number: int, _: object) -> None:
        for child in children.values():
            child.send_signal(number)

    with ExitStack() as stack:
        for number in _SIGNALS if os.name == "posix" else ():
            if signal.getsignal(number) is not signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, pass_on))
        for name, arguments in commands.items():
            reports[name] = stack.enter_context(TemporaryFile())
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "whichlayer_app", "run", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=reports[name],
                stderr=subprocess.PIPE,
                # Ctrl-C must reach it once, not from the terminal too: a second drops trials.
                start_new_session=True,
            )
            children[name] = stack.enter_context(child)
        with ThreadPoolExecutor(len(children)) as threads:
            codes = dict(zip(children, threads.map(relay, children), strict=True))
        for report in reports.values():
            report.seek(0)
            if text := report.read():
                emit_bytes([text, b"\n"])
    return codes
