"""Files and folders for their owner alone, since they hold what users asked."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def owner_only(path: str, flags: int) -> int:
    """An `opener` for `open`. A file that it creates is never readable by others."""
    return os.open(path, flags, 0o600)


def write_private(path: Path, data: bytes) -> None:
    with open(path, "wb", opener=owner_only) as file:
        file.write(data)


def close_to_others(path: Path) -> None:
    """Make it the owner's if anyone can read it. One that was opened to a group alone stays so."""
    with suppress(OSError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & stat.S_IROTH:
            path.chmod(mode & ~0o077)
