"""What an entailment model gains and costs, beside the offline verifier on the same rows."""

from collections.abc import Sequence
from pathlib import Path

from labelled.rows import Row, read_rows
from labelled.support import accuracy, always, checked
from whichlayer_evaluators._model.errors import InputError
from whichlayer_evaluators._scoring.verifier import OfflineVerifier, Verifier, with_local_model

_SETS = {"faithfulness": "ragtruth_qa", "citations": "wice"}


def compare_local(data: Path, model: bool | str, only: str | None, every: int) -> None:
    if only and only not in _SETS:
        raise InputError("--local measures only faithfulness and citations")
    local = with_local_model(OfflineVerifier(), model, Path())
    for part in [only] if only else _SETS:
        rows = read_rows(data / "support" / f"{_SETS[part]}.jsonl.gz", every)
        _side_by_side(_SETS[part], rows, local, cited=part == "citations")


def _side_by_side(name: str, rows: Sequence[Row], local: Verifier, *, cited: bool) -> None:
    print(f"{name}, {len(rows)} rows: {local.name}")
    print("Verifier  Errors  Balanced  Sound flagged  Unsound passed  AUROC  CPU s/answer")
    for label, verifier in (("offline", OfflineVerifier()), ("local", local)):
        found = checked(rows, always(verifier), cited=cited)
        flagged = found.flagged()
        balanced, false_alarms = accuracy(found.sound, flagged)
        unsound = [flag for ok, flag in zip(found.sound, flagged, strict=True) if not ok]
        passed = f"{unsound.count(False)} of {len(unsound)}"
        print(
            f"{label:<8}{found.errors:>8}{balanced:>10.3f}{false_alarms:>15.1%}{passed:>16}"
            f"{found.ranking()[0]:>7.3f}{found.cpu_seconds / len(rows):>14.3f}"
        )
