"""Which stopped runs a page may resume."""

from dataclasses import dataclass

from pydantic import JsonValue

from whichlayer_evaluators import InputError, Run
from whichlayer_evaluators._settings import load_settings


@dataclass(frozen=True, slots=True, kw_only=True)
class ResumeRequest:
    """The child reads all but the id from the store. The rest is for the page that follows it."""

    id: str
    name: str
    target: str
    values: dict[str, JsonValue]
    judges: list[str]


def why_not_resumable(run: Run) -> str | None:
    """Of a stopped run."""
    details = run._details
    if not details.resumable:
        return "It was not started by `whichlayer run`, so make it again in the way it was made."
    if details.allow_writes:
        return "Its tools may write, and those never run from a page."
    try:
        here = load_settings().root.resolve()
    except InputError:
        return "The server's settings cannot be read."
    if details.settings_folder != here:
        # A shared store names the code of other projects and machines too.
        return "It was started in another folder than the server's."
    return None


def resume_request(run: Run) -> ResumeRequest:
    if run.state != "stopped":
        raise InputError(f"run '{run.name}' is {run.state}, so it cannot be resumed.")
    if why := why_not_resumable(run):
        raise InputError(f"run '{run.name}' cannot be resumed from a page. {why}")
    details = run._details
    judges = [judge.label for judge in details.settings.judges]
    return ResumeRequest(
        id=run.id, name=run.name, target=details.target, values=details.values, judges=judges
    )
