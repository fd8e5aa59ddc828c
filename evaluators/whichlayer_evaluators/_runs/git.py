"""Which commit a run was made from."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    dirty: bool
    """Tracked files had changes that were not committed."""


def current_commit(folder: Path) -> Commit | None:
    """None outside a repository, before its first commit, or with no git."""
    options = ["--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        status = subprocess.run(
            ["git", "--no-optional-locks", "status", *options],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=10,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    lines = status.stdout.decode(errors="replace").splitlines()
    head = next((line.split()[-1] for line in lines if line.startswith("# branch.oid ")), None)
    if head is None or head == "(initial)":
        return None
    return Commit(head, dirty=any(not line.startswith("#") for line in lines))
