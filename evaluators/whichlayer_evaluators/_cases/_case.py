"""One row of a golden set, and one row of an answers file."""

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from whichlayer import Document
from whichlayer_collector import Citation, Turn

CRITERIA = ("full_marks", "partial_marks", "no_marks")


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class RelevantDoc(_Record):
    """One piece of needed evidence. Any of its ids will do; grade 0 marks it as not relevant."""

    ids: tuple[str, ...] = Field(min_length=1)
    grade: float = Field(1, ge=0)


class ToolCall(_Record):
    """A tool, and those of its arguments that matter."""

    name: str
    arguments: dict[str, JsonValue] = {}


class Case(_Record):
    """A question and its labels. An empty or None field is a label that was not given."""

    id: str = ""
    """Left empty, it becomes a hash of the question, history and inputs when the case is read."""
    question: str
    history: tuple[Turn, ...] = ()
    inputs: dict[str, JsonValue] = {}
    expected_answer: tuple[str, ...] = ()
    """Alternatives: any one is right."""
    must_include: tuple[str, ...] = ()
    must_not_include: tuple[str, ...] = ()
    full_marks: str | None = None
    partial_marks: str | None = None
    no_marks: str | None = None
    relevant_docs: tuple[RelevantDoc, ...] = ()
    relevant_passages: tuple[str, ...] = ()
    expected_sources: tuple[str, ...] = ()
    forbidden_sources: tuple[str, ...] = ()
    expected_tools: tuple[ToolCall, ...] = ()
    forbidden_tools: tuple[ToolCall, ...] = ()
    key_terms: tuple[str, ...] = ()
    should_escalate: bool | None = None
    """None is unknown. A blank cell reads as False where the case has any other label."""
    scenario: str | None = None
    weight: float = Field(1, ge=0)
    reviewed: bool | None = None
    max_steps: int | None = Field(None, ge=0)
    max_cost: float | None = Field(None, ge=0)
    max_seconds: float | None = Field(None, ge=0)
    metadata: dict[str, JsonValue] = {}


def criteria_of(case: Case) -> dict[str, str]:
    """By their columns, the marking criteria that the case has."""
    return {name: text for name in CRITERIA if (text := getattr(case, name))}


class RecordedAnswer(_Record):
    """An answer recorded elsewhere, joined to its case. None is a column that the file lacks."""

    case_id: str
    trial: int = Field(0, ge=0)
    answer: str | None = None
    documents: tuple[Document, ...] | None = None
    citations: tuple[Citation, ...] | None = None
    escalated: bool | None = None
    seconds: float | None = Field(None, ge=0)
    cost: float | None = Field(None, ge=0)


def scenario_key(name: str) -> str:
    """A slip of case or spacing must not let a trial escape its scenario's rules."""
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").split())


def in_scope(case: Case, scenario: str | None) -> bool:
    """Whether a rule for this scenario, or with None for all, applies to the case."""
    return scenario is None or scenario_key(scenario) == scenario_key(case.scenario or "")
