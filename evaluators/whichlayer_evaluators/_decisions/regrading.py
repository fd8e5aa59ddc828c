"""Finds runs that different verifiers graded, and gives the commands that grade them alike."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from whichlayer_evaluators._runs import judge_options, score_again_command
from whichlayer_evaluators._runs.scores import Scores


@dataclass(frozen=True, slots=True)
class Regrading:
    detail: str
    commands: tuple[str, ...]


def regrading(runs: Sequence[Scores]) -> Regrading | None:
    """None where one verifier graded them all. That of the newest run is taken to be in use."""
    newest = max(reversed(runs), key=_made_at)
    stale = [run for run in runs if run.verifier != newest.verifier]
    if not stale:
        return None
    each = "; ".join(f"'{run.name}' was graded by verifier {run.verifier}" for run in runs)
    said = [f"{each}. A change may be the verifier's, and not the agent's."]
    commands: list[str] = []
    for run in stale:
        how, own = _remedy(run, newest)
        said.append(how)
        commands += own
    if commands:
        said.append(f"Run it with the [verifier] settings that '{newest.name}' had.")
        said.append("That makes a new 'latest', so afterwards give each run by its name.")
    return Regrading(" ".join(said), tuple(commands))


def _made_at(run: Scores) -> float:
    return run.origin.created_at.timestamp() if run.origin.created_at else 0


def _remedy(run: Scores, newest: Scores) -> tuple[str, list[str]]:
    origin, judges = run.origin, _judges(newest)
    if not run.finished:
        return f"'{run.name}' is unfinished, so it has to be run again.", []
    name = f"regraded-{origin.id}"
    if origin.report is None:
        # The newest run with a name has it, so whatever names this run then finds the new one.
        name = run.reference if run.reference and run.reference != origin.id else name
        how = f"The command below grades '{run.name}' again under the name '{name}', with no agent."
        return how, [score_again_command(origin.id, judges, name)]
    rewrite = shlex.join(["whichlayer", "report", name, "--output", origin.report])
    if not origin.report.lower().endswith(".json"):
        rewrite += " --format json"
    from_store = f"{score_again_command(origin.id, judges, name)} && {rewrite}"
    if origin.is_stored:
        how = f"The command below grades the run of {origin.report} again, and rewrites the file."
        return how, [from_store]
    lacks = f"{origin.report} holds no traces, so it cannot be graded again by itself."
    if (making := _making(run, newest)) is None:
        return (
            f"{lacks} Use the command below where its run is stored, or else evaluate that agent"
            " again and write its report to the file.",
            [from_store],
        )
    anew = f"{shlex.join([*making, *judge_options(judges), '--name', name])} && {rewrite}"
    when = f"at commit {origin.commit.id[:12]}" if origin.commit else "for that report"
    needs = f"with {origin.target} as it was {when}"
    if origin.is_stored is None:
        return (
            f"{lacks} Use the first command below where its run is stored, or else the second"
            f" {needs}.",
            [from_store, anew],
        )
    return f"{lacks} Nor is its run in this store. Use the command below {needs}.", [anew]


def _making(run: Scores, newest: Scores) -> list[str] | None:
    """The command that made the run, or None where no command would make it again."""
    origin = run.origin
    golden = origin.golden_file or newest.origin.golden_file
    cases = ["--cases", golden] if golden else []
    if origin.kind == "answers":
        return ["whichlayer", "score", "--answers", origin.target, *cases]
    if origin.kind == "traces" and origin.target != "store":
        return ["whichlayer", "score", "--traces", origin.target, *cases]
    if origin.kind != "target":
        return None
    words = ["whichlayer", "run", origin.target, *cases]
    words += ["--trials", str(run.settings.get("trials", 1))]
    for scenario in origin.only_scenarios:
        words += ["--scenario", scenario]
    for key, value in origin.values.items():
        words += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return words


def _judges(run: Scores) -> list[str]:
    """By the names that --judge knows them by."""
    judges = run.settings.get("judges")
    return [
        str(judge.get("name") or judge.get("model"))
        for judge in (judges if isinstance(judges, list) else [])
        if isinstance(judge, dict)
    ]
