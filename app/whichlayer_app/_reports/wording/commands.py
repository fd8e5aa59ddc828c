"""Commands that a report suggests."""

import shlex

from whichlayer_evaluators._runs import Run, reference_of


def command_line(verb: str, *arguments: str) -> str:
    """A command to be typed, whatever the names of its runs and cases."""
    dashes = ["--"] if any(argument.startswith("-") for argument in arguments) else []
    return f"whichlayer {verb} {shlex.join([*dashes, *arguments])}"


def resume_command(run: Run) -> str | None:
    if run.state != "stopped" or not run._details.resumable:
        return None
    return command_line("run --resume", reference_of(run))


def explain_command(run: Run, case: str, trial: int) -> str:
    repeated = run._details.planned_trials != run._details.cases
    verb = f"explain --trial {trial}" if repeated else "explain"
    return command_line(verb, reference_of(run), case)
