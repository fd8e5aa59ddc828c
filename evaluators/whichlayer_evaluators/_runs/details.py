"""How a run was made: enough to finish it, and to tell it from another."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from whichlayer_evaluators._model import Layer
from whichlayer_evaluators._runs.git import Commit
from whichlayer_evaluators._settings import Settings

FIRST_VERIFIER = "1"
"""The version that graded the runs and reports which name none."""


class Details(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Literal["target", "python", "answers", "traces"]
    """What answered: an agent loaded by name, one handed to evaluate(), an answers file, traces."""
    target: str
    values: dict[str, JsonValue] = {}
    allow_writes: bool = False
    replay_of: str | None = None
    """The id of the run whose searches and tool calls were served again."""
    strict: bool = False
    scenarios: tuple[str, ...] = ()
    """Those that the golden set was narrowed to."""
    all_scenarios: tuple[str, ...] | None = None
    """Those of the whole golden set, where they are known."""
    declared_tools: tuple[str, ...] = ()
    """The tools and retrievers that were decorated when the run began."""
    scored_from: str | None = None
    """The id of the run whose trials were scored again."""
    searching_agents: tuple[str, ...] = ()
    """Of collected traces: the agents that some trace shows a search or tool call of."""
    unmatched_traces: dict[str, int] = {}
    """By the reason, how many of the traces that were offered match no case."""
    commit: Commit | None = None
    golden_set: str
    """Its fingerprint."""
    golden_file: str | None = None
    """Its path, where it is a file."""
    cases: int
    masked_cases: tuple[str, ...] = ()
    """The ids of those whose stored copies are masked or redacted."""
    unreviewed_cases: int = 0
    """Those with reviewed=no, such as drafts."""
    self_labelled_cases: tuple[str, ...] = ()
    """The ids of those whose labels are what the agent once did, and that nobody has reviewed."""
    planned_trials: int
    layers: tuple[tuple[str, Layer], ...]
    """Each check with its layer, in report order."""
    verifier: str = FIRST_VERIFIER
    """The version of the verifier that graded it."""
    judge_urls: dict[str, str] = {}
    """Where each judge was reached, which the environment may have decided."""
    settings: Settings
    settings_folder: Path
    target_folder: Path

    @property
    def made_elsewhere(self) -> bool:
        """Its trials are logs, answers or traces, so neither the agent nor a user was run here."""
        return self.kind in ("answers", "traces")

    @property
    def resumable(self) -> bool:
        return self.kind == "target" and self.scored_from is None
