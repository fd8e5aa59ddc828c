"""What the settings file may tell judges: rubrics, examples and prompts."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from whichlayer_evaluators._result import Layer

PromptName = Literal["criteria", "reference", "unanswerable", "claims", "relevance", "rubric"]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Rubric(_Section):
    """A check of the user's own, which judges grade 2, 1 or 0."""

    name: _Text
    layer: Layer = Layer.GENERATION
    criteria: _Text
    fully_meets: _Text | None = None
    partly_meets: _Text | None = None
    does_not_meet: _Text | None = None
    show: tuple[Literal["evidence", "steps", "expected_answer"], ...] = ()
    """What judges see besides the question and the answer."""
    scenario: _Text | None = None
    version: _Text | None = None

    @model_validator(mode="after")
    def _has_a_plain_name(self) -> Self:
        if not self.name.replace("-", "_").isidentifier():
            raise ValueError("a rubric's name is one word of letters, digits, '_' and '-'")
        return self


class RelevanceExample(_Section):
    question: _Text
    text: _Text
    grade: int = Field(ge=0, le=4, strict=True)
    reason: _Text | None = None


class RelevanceSettings(_Section):
    when: Literal["unlabelled", "always", "never"] = "unlabelled"
    examples: tuple[RelevanceExample, ...] = ()


class OwnPrompt(_Section):
    text: _Text | None = None
    file: _Text | None = None
    version: _Text | None = None

    @model_validator(mode="after")
    def _has_one_text(self) -> Self:
        if (self.text is None) == (self.file is None):
            raise ValueError("give a prompt either text or file")
        return self
