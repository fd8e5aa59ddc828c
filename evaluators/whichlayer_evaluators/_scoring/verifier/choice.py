"""Which verifier the settings ask for."""

from functools import lru_cache
from pathlib import Path

from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._scoring.verifier.entailment import EntailmentVerifier
from whichlayer_evaluators._scoring.verifier.entailment_model import DEFAULT_MODEL, EntailmentModel
from whichlayer_evaluators._scoring.verifier.offline import OfflineVerifier
from whichlayer_evaluators._scoring.verifier.protocol import Verifier


def with_local_model(offline: OfflineVerifier, local: bool | str, root: Path) -> Verifier:
    """`local` is the setting: off, the default model, a folder under `root` or a model's name."""
    if local is False:
        return offline
    name = DEFAULT_MODEL if local is True else local
    return EntailmentVerifier(offline, _model(_source(name, root)), name)


def _source(name: str, root: Path) -> str:
    try:
        folder = root / Path(name).expanduser()
        if folder.is_dir():
            return str(folder.resolve())
    except (OSError, RuntimeError) as error:
        raise InputError(f"[verifier] local names no folder that can be read: {error}") from error
    if name.startswith((".", "~")) or Path(name).is_absolute() or folder.exists():
        raise InputError(f"[verifier] local names {folder}, which is not a folder.")
    return name


@lru_cache(maxsize=1)
def _model(source: str) -> EntailmentModel:
    """Loading takes seconds and much memory, so the runs of one process share a model."""
    return EntailmentModel(source)
