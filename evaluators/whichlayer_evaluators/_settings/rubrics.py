"""What the settings file may tell judges: rubrics, examples and prompts."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from whichlayer_evaluators._model import Layer
from whichlayer_evaluators._settings.fields import SettingsSection

PromptName = Literal["criteria", "reference", "unanswerable", "claims", "relevance", "rubric"]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Worded(SettingsSection):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Rubric(_Worded):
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

    @property
    def wording(self) -> str:
        """The criteria, then what each grade means, as judges and people are shown them."""
        grades = {2: self.fully_meets, 1: self.partly_meets, 0: self.does_not_meet}
        return "\n".join([self.criteria, *(f"{n}: {text}" for n, text in grades.items() if text)])

    @model_validator(mode="after")
    def _has_a_plain_name(self) -> Self:
        if not self.name.replace("-", "_").isidentifier():
            raise ValueError("a rubric's name is one word of letters, digits, '_' and '-'")
        return self


class RelevanceExample(_Worded):
    question: _Text
    text: _Text
    grade: int = Field(ge=0, le=4, strict=True)
    reason: _Text | None = None


class RelevanceSettings(_Worded):
    when: Literal["unlabelled", "always", "never"] = "unlabelled"
    examples: tuple[RelevanceExample, ...] = ()


class OwnPrompt(_Worded):
    text: _Text | None = None
    file: _Text | None = None
    version: _Text | None = None

    @model_validator(mode="after")
    def _has_one_text(self) -> Self:
        if (self.text is None) == (self.file is None):
            raise ValueError("give a prompt either text or file")
        return self
