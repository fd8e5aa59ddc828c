"""The commands that list and delete stored traces: traces and prune."""

from itertools import islice
from typing import Annotated

import typer

from whichlayer_app._cli import filters
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import emit, show, tell

_SCREENFUL = 20


def traces(
    since: filters.Since = None,
    until: filters.Until = None,
    text: filters.Words = None,
    tag: filters.Tags = None,
    ending: filters.Ended = None,
    name: filters.Name = None,
    id: filters.Id = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**12, metavar="N", help=f"By default {_SCREENFUL} as text, all as JSON."
        ),
    ] = None,
    format: Annotated[str, typer.Option(metavar="text|json", help="JSON has the steps.")] = "text",
) -> None:
    """List stored traces, newest first."""
    from whichlayer_app._reports import render_traces, traces_json
    from whichlayer_collector._dialects import assemble
    from whichlayer_collector._store import Search
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._settings import load_settings

    if format not in ("text", "json"):
        raise InputError(f"there is no format '{format}' for traces. Give --format text|json.")
    search = filters.read_search(since, until, text, tag, ending, name, id)
    with open_store() as store:
        store.summaries.refresh()
        if format == "json":
            hints = load_settings().hints
            found = islice(store.summaries.all(search), limit)
            emit(traces_json((each, assemble(store.spans(each.trace_id), hints)) for each in found))
            return
        limit = limit or _SCREENFUL
        page = store.summaries.newest(limit + 1, search)
    if page:
        show(render_traces(page[:limit]))
    elif search == Search():
        tell("No traces yet. Collect some with `whichlayer serve` or `whichlayer import`.")
    else:
        tell("No trace matches.")
    if len(page) > limit:
        tell("There are more. Raise --limit to see them.")


def prune(
    older_than: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Delete traces that started before: 30d, or a date."),
    ] = None,
    keep: Annotated[
        int | None,
        typer.Option(min=0, max=10**12, metavar="N", help="Keep the newest N, however old."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and delete nothing.")] = False,
) -> None:
    """Delete old traces, but none that a run, a label or a reviewer uses."""
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._model import counted

    if older_than is None and keep is None:
        raise InputError("say which traces to delete, as in --older-than 30d or --keep 10000.")
    before_ns = None if older_than is None else filters.read_time("--older-than", older_than)
    with open_store() as store:
        pruned = store.prune(before_ns=before_ns, keep=keep or 0, dry_run=dry_run)
    said = "Would delete" if dry_run else "Deleted"
    said += f" {counted(pruned.traces, 'trace')} with {counted(pruned.spans, 'span')}"
    said += f", and {counted(pruned.notices, 'alert notice')}." if pruned.notices else "."
    if pruned.spared:
        said += f" {'Would spare' if dry_run else 'Spared'} {pruned.spared:,}"
        said += " that a run, a label or the review queue uses."
    emit([said, "\n"])
