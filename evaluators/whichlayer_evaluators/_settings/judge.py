"""The models of the settings file: the judges, and those for synthesis and simulated users."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PrivateAttr, SecretStr

from whichlayer_evaluators._settings.fields import SettingsSection, VariableName, checked_url

_MOST_JUDGES = 5


def _one_line(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("it should be a name on one line")
    return name.strip()


class ModelSettings(SettingsSection):
    model: Annotated[str, AfterValidator(_one_line)]
    base_url: Annotated[str, AfterValidator(checked_url)] | None = None
    api_key_env: VariableName | None = None
    max_tokens: int = Field(2048, ge=1)
    timeout: float = Field(120, gt=0, le=86_400)
    retries: int = Field(4, ge=0, le=20)


class JudgeSettings(ModelSettings):
    name: Annotated[str, AfterValidator(_one_line)] | None = None
    weight: float = Field(1, gt=0)
    repeats: int = Field(1, ge=1, le=25)
    temperature: float = Field(0.0, ge=0, le=2)
    # Private, so that no file can set it and no dump holds it.
    _key: SecretStr | None = PrivateAttr(None)

    @property
    def label(self) -> str:
        return self.name or self.model

    @property
    def key(self) -> str | None:
        """One that was given in code. The settings of a stored run have none."""
        return None if self._key is None else self._key.get_secret_value()

    def with_key(self, key: str) -> Self:
        keyed = self.model_copy()
        keyed._key = SecretStr(key)
        return keyed

    def with_key_from(self, others: Iterable["JudgeSettings"]) -> Self:
        """If it names no key, that of the first which is the same model at the same address."""
        same = (o for o in others if (o.model, o.base_url) == (self.model, self.base_url))
        key = next(filter(None, (other.key for other in same)), None)
        return self if key is None or self.key or self.api_key_env else self.with_key(key)


class SynthesisSettings(ModelSettings):
    """The model that answers from the results of every search-only target."""

    prompt: str | None = Field(None, min_length=1)

    def as_judge(self) -> JudgeSettings:
        """It is asked once, at temperature 0, so that only the search differs."""
        return JudgeSettings(**self.model_dump(exclude={"prompt"}))


def as_panel(judges: tuple[JudgeSettings, ...]) -> tuple[JudgeSettings, ...]:
    if len(judges) > _MOST_JUDGES:
        raise ValueError(f"a panel has at most {_MOST_JUDGES} judges, not {len(judges)}")
    labels = [judge.label for judge in judges]
    if twice := next((label for label in labels if labels.count(label) > 1), None):
        raise ValueError(f"two judges are called '{twice}'. Give one a name, or use repeats")
    return judges
