"""How a run was made, as far as its JSON report says too."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, JsonValue

from whichlayer_evaluators._runs.git import Commit


class Origin(BaseModel):
    """Enough to find the run in a store, or to make it again."""

    model_config = ConfigDict(frozen=True)

    id: str = ""
    created_at: datetime | None = None
    kind: str = ""
    target: str = ""
    values: dict[str, JsonValue] = {}
    only_scenarios: tuple[str, ...] = ()
    commit: Commit | None = None
    golden_file: str | None = None
    report: str | None = None
    """The file that it was read from, if any."""
    is_stored: bool | None = None
    """Whether the store has the run. None where no store was opened."""
