"""`whichlayer init`."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path(),
) -> None:
    """Write whichlayer.toml and a starter golden set. Nothing is overwritten."""
    from whichlayer_app._reports import harmless
    from whichlayer_evaluators._settings import write_starter

    written = write_starter(folder)
    lines = [f"Wrote {path}" for path in written]
    if not any(path.suffix == ".toml" for path in written):
        lines.append("Kept the settings that are already there.")
    golden = next((path.name for path in written if path.suffix == ".csv"), None)
    if golden is None:
        lines.append("Kept the golden set that is already there.")
    # Settings that were there before may not name the golden set.
    named = len(written) == 2 or golden is None
    lines += [
        "",
        "Next:" if folder == Path() else f"Next, in {folder}:",
        f"  1. Put your own questions in {golden or 'the golden set'}. Only `question` is needed.",
        "  2. whichlayer cases check" + ("" if named else f" {golden}"),
        "  3. Mark your agent with @wl.agent and its searches with @wl.retriever",
        "     (import whichlayer as wl).",
        "  4. whichlayer run agent.py:your_function" + ("" if named else f" --cases {golden}"),
    ]
    typer.echo(harmless("\n".join(lines)))
