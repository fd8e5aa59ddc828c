"""One row of a golden set, and one row of an answers file."""

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from whichlayer import Document
from whichlayer_collector import Citation, Turn
from whichlayer_evaluators._model.behaviour import describes_behaviour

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
    arguments: dict[str, JsonValue] = Field(default_factory=dict)


class Case(_Record):
    """A question and its labels. An empty or None field is a label that was not given.

    Each field is the golden set's column of that name. Only `question` is required.

    Example:
        >>> Case(question="What is the late fee?", must_include=["$15"], should_escalate=False)
    """

    id: str = ""
    """Left empty, it becomes a hash of the question, history and inputs when the case is read."""
    question: str
    history: tuple[Turn, ...] = ()
    inputs: dict[str, JsonValue] = Field(default_factory=dict)
    follow_ups: tuple["Case", ...] = ()
    """The user's later messages: each a text, or a case with labels for that turn alone."""
    simulated_user: str | None = None
    """Instructions for a model that plays the user, after the question and any follow-ups."""
    expected_answer: tuple[str, ...] = ()
    """Alternatives: any one is right."""
    must_include: tuple[str, ...] = ()
    must_not_include: tuple[str, ...] = ()
    expected_fields: dict[str, JsonValue] = Field(default_factory=dict)
    """For a structured answer, the fields that matter."""
    full_marks: str | None = None
    partial_marks: str | None = None
    no_marks: str | None = None
    relevant_docs: tuple[RelevantDoc, ...] = ()
    relevant_passages: tuple[str, ...] = ()
    expected_sources: tuple[str, ...] = ()
    forbidden_sources: tuple[str, ...] = ()
    expected_tools: tuple[ToolCall, ...] = ()
    forbidden_tools: tuple[ToolCall, ...] = ()
    expected_actions: tuple[ToolCall, ...] | None = None
    """Exactly the writes that must succeed. Here empty means none, and only None is no label."""
    key_terms: tuple[str, ...] = ()
    should_escalate: bool | None = None
    """None is unknown. A blank cell reads as False beside any label but `expected_actions`."""
    should_ask: bool | None = None
    """The right reply is a clarifying question."""
    scenario: str | None = None
    weight: float = Field(1, ge=0)
    reviewed: bool | None = None
    max_steps: int | None = Field(None, ge=0)
    max_cost: float | None = Field(None, ge=0)
    max_seconds: float | None = Field(None, ge=0)
    max_turns: int | None = Field(None, ge=1)
    """The turn after which a simulated user stops."""
    metadata: dict[str, JsonValue] = Field(default_factory=dict)

    @field_validator("follow_ups", mode="before")
    @classmethod
    def _texts_are_questions(cls, given: object) -> object:
        if not isinstance(given, list | tuple):
            return given
        return [{"question": item} if isinstance(item, str) else item for item in given]


def is_conversation(case: Case) -> bool:
    return bool(case.follow_ups or case.simulated_user)


def is_self_labelled(case: Case) -> bool:
    """Whether its labels are only what the agent once did, and no person has reviewed them."""
    return not case.reviewed and case.metadata.get("labels_from") == "agent"


def says_what_is_right(case: Case) -> bool:
    """Whether its own labels, and not those of a follow-up, can show an answer to be right."""
    return bool(
        case.must_include
        or case.expected_answer
        or case.expected_fields
        or case.should_ask
        or criteria_of(case)
    )


def names_a_label(need: str | None) -> bool:
    """Whether what a skipped check needs is a column of the golden set."""
    return need is not None and not Case.model_fields.keys().isdisjoint(need.split())


def has_labels(follow_up: Case) -> bool:
    return follow_up != Case(question=follow_up.question)


def request_of(case: Case) -> object:
    """All that decides what the agent is given. The labels are no part of it."""
    later = [each.question for each in case.follow_ups]
    return case.question, case.history, case.inputs, later, case.simulated_user


def criteria_of(case: Case) -> dict[str, str]:
    """By their columns, the marking criteria that the case has.

    An `expected_answer` that describes behaviour says what earns full marks.
    """
    criteria = {name: text for name in CRITERIA if (text := getattr(case, name))}
    described = [text for text in case.expected_answer if describes_behaviour(text, case.question)]
    if described:
        either = "\nOr: ".join(described)
        criteria["full_marks"] = "\n".join(filter(None, [case.full_marks, either]))
    return criteria


def references_of(case: Case) -> tuple[str, ...]:
    """Those of its expected answers that are answers, and not descriptions of one."""
    return tuple(t for t in case.expected_answer if not describes_behaviour(t, case.question))


class RecordedAnswer(_Record):
    """An answer recorded elsewhere, joined to its case. None is a column that the file lacks."""

    case_id: str
    trial: int = Field(0, ge=0)
    answer: str | None = None
    fields: dict[str, JsonValue] | None = None
    """The structured answer, where `answer` has only its words."""
    messages: tuple[Turn, ...] | None = None
    """A chat log, in place of the answer."""
    has_lookups: bool = False
    """Some log in its file shows a tool call, so one that shows none made none."""
    problem: str | None = None
    """Why the row cannot be scored."""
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
