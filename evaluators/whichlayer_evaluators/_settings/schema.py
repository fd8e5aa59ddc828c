"""What whichlayer.toml may hold."""

# Pydantic copies a default, which ruff cannot see through a base in another module.
# ruff: noqa: RUF012

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, FiniteFloat, JsonValue, model_validator

from whichlayer_collector._dialects import MOST_TURNS, Hints, Price
from whichlayer_evaluators._cases.tables import is_url
from whichlayer_evaluators._model import Bucket
from whichlayer_evaluators._settings.adjustable import Adjustable
from whichlayer_evaluators._settings.alerts import AlertSettings, WebhookSettings
from whichlayer_evaluators._settings.endpoint import EndpointSettings, Target
from whichlayer_evaluators._settings.fields import SettingsSection
from whichlayer_evaluators._settings.gate import GateSettings
from whichlayer_evaluators._settings.judge import (
    JudgeSettings,
    ModelSettings,
    SynthesisSettings,
    as_panel,
)
from whichlayer_evaluators._settings.monitor import MonitorSettings
from whichlayer_evaluators._settings.rubrics import OwnPrompt, PromptName, RelevanceSettings, Rubric

DEFAULT_THRESHOLD = 1.3
Share = Annotated[float, Field(ge=0, le=1)]


class Limits(SettingsSection):
    """Ceilings for the cases that state none."""

    max_steps: int = Field(8, ge=0)
    max_cost: float | None = Field(None, ge=0)
    max_seconds: float | None = Field(None, ge=0)
    max_turns: int = Field(30, ge=1, le=MOST_TURNS)
    """The turn after which a simulated user stops."""


class Constraint(SettingsSection):
    """Rules on the route. A name is a source's, a retriever's or a tool's."""

    scenario: str | None = Field(None, min_length=1)
    must_consult: tuple[str, ...] = ()
    never_call: tuple[str, ...] = ()
    at_most: dict[str, Annotated[int, Field(ge=0)]] = {}
    order: tuple[str, ...] = ()
    """No name here is called until the one before it has been."""
    not_alone: tuple[str, ...] = ()
    """No claim may rest on these sources alone."""
    max_age: timedelta | None = None
    """No evidence is older than this, by the date under `date_key` in its metadata."""
    date_key: str = "date"

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        if len(self.order) == 1:
            raise ValueError("order needs at least two names")
        rules = self.must_consult, self.never_call, self.at_most, self.order, self.not_alone
        if not any(rules) and self.max_age is None:
            raise ValueError("this constraint has no rule")
        return self


class Traces(SettingsSection):
    """What spans and logs do not say. The last three lists of tools may use `*`."""

    sources: dict[str, Annotated[str, Field(min_length=1)]] = {}
    """By a span's or tool's name, the source that it consults."""
    retrievers: tuple[str, ...] = ()
    """The tools that are searches."""
    read_only: tuple[str, ...] = ()
    """The tools that change nothing, so that an evaluation may let them run."""
    writes: tuple[str, ...] = ()
    """The tools that change something. Their calls are the agent's actions."""
    hand_offs: tuple[str, ...] = ()
    """The tools that pass the conversation to a person."""
    case_key: str | None = Field(None, min_length=1)
    """The attribute or tag that holds a trace's case id, in place of the usual ones."""


class ModelPrice(SettingsSection):
    """For a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


class Verifying(SettingsSection):
    threshold: float = Field(DEFAULT_THRESHOLD, ge=0)
    """How much a claim may add to its evidence. Twice as much takes twice the odds to fail it."""
    weights: dict[str, FiniteFloat] = {}
    """Weights of the verifier's model to use in place of its own, as `calibrate` prints them."""
    local: bool | Annotated[str, Field(min_length=1)] = False
    """An entailment model for unsure claims: its name, its folder, or true for the default."""


class Judging(SettingsSection):
    concurrency: int = Field(4, ge=1, le=256)
    """How many calls to judges are open at once."""
    max_cost: float | None = Field(None, ge=0)
    """The most that one command may spend on judges."""
    cache: bool = True
    claims: Literal["all", "unsure", "none"] = "all"
    """Which claims go to the judges. With "unsure", that holds for correctness too."""
    agent_models: tuple[str, ...] = ()
    """The models that the agent uses, for when its traces do not say."""


def _graded(costs: dict[Bucket, float]) -> dict[Bucket, float]:
    if Bucket.UNGRADED in costs:
        raise ValueError("an ungraded trial has no cost. Limit them with max_ungraded under [gate]")
    return costs


class Settings(SettingsSection):
    root: Path = Field(Path(), exclude=True)
    """The folder that relative paths start from: that of the settings file."""
    cases: str | None = None
    corpus: str | None = None
    """A file or folder of the documents that the agent searches."""
    grades: str | None = Field(None, min_length=1)
    """The file of people's grades, in place of the usual one."""
    targets: dict[str, Target] = {}
    adjustable: dict[str, Adjustable] = {}
    """The agent's arguments that a page may set, and to what."""
    synthesis: SynthesisSettings | None = None
    simulator: ModelSettings | None = None
    """The model that plays simulated users, in place of the first judge's."""
    setup: str | None = None
    trial_setup: str | None = None
    trials: int = Field(1, ge=1)
    concurrency: int = Field(4, ge=1)
    timeout: float = Field(120, gt=0)
    max_replays: int = Field(5000, ge=0)
    """The most that confirming one run's causes may make."""
    checks: tuple[str, ...] = ()
    """The user's own checks, each as `file.py:name` or `package.module:name`."""
    cutoffs: tuple[Annotated[int, Field(ge=1)], ...] = (10,)
    """Each k adds precision@k, recall@k, mrr@k and ndcg@k."""
    thresholds: dict[str, Share] = {}
    require_citations: bool = False
    id_key: str | None = None
    """The metadata key that identifies documents with no id."""
    verifier: Verifying = Verifying()
    judges: Annotated[tuple[JudgeSettings, ...], AfterValidator(as_panel)] = ()
    judging: Judging = Judging()
    rubrics: tuple[Rubric, ...] = ()
    relevance: RelevanceSettings = RelevanceSettings()
    prompts: dict[PromptName, OwnPrompt] = {}
    limits: Limits = Limits()
    constraints: tuple[Constraint, ...] = ()
    costs: Annotated[dict[Bucket, Annotated[float, Field(ge=0)]], AfterValidator(_graded)] = {}
    gate: GateSettings = GateSettings()
    traces: Traces = Traces()
    stubs: dict[str, JsonValue] = {}
    """By a tool's name, what it gives in an evaluation in place of writing."""
    prices: dict[str, ModelPrice] = {}
    # The rest are about live traffic. A run neither keeps nor reports them.
    monitor: MonitorSettings = Field(MonitorSettings(), exclude=True)
    alerts: tuple[AlertSettings, ...] = Field((), max_length=100, exclude=True)
    webhooks: tuple[WebhookSettings, ...] = Field((), max_length=20, exclude=True)
    topics: dict[Annotated[str, Field(pattern=r"\S", max_length=100)], tuple[str, ...]] = Field(
        {}, max_length=200, exclude=True
    )
    """By a topic's name, questions that belong to it."""

    def endpoint(self, target: str) -> EndpointSettings | None:
        """None where the target is not reached over HTTP."""
        found = self.targets.get(target)
        return found if isinstance(found, EndpointSettings) else None

    def rubric(self, check: str) -> Rubric | None:
        return next((rubric for rubric in self.rubrics if rubric.name == check), None)

    @property
    def golden_source(self) -> str | Path | None:
        """Where `cases` leads: a URL as it is, or a path from the settings' folder."""
        return self.cases if self.cases is None or is_url(self.cases) else self.root / self.cases

    @property
    def hints(self) -> Hints:
        return Hints(
            sources=self.traces.sources,
            retrievers=frozenset(self.traces.retrievers),
            id_key=self.id_key,
            read_only=self.traces.read_only,
            writes=self.traces.writes,
            hand_offs=self.traces.hand_offs,
            stubs=self.stubs,
            prices={model: Price(**price.model_dump()) for model, price in self.prices.items()},
        )
