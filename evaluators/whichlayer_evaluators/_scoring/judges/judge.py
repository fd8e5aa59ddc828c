"""A judge made in code."""

import json
from functools import lru_cache
from typing import Any, TypeVar, overload

from pydantic import BaseModel, ValidationError, create_model

from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._scoring.judges.client import JudgeClient, JudgePool
from whichlayer_evaluators._scoring.judges.delimiters import DATA_RULE, delimited
from whichlayer_evaluators._scoring.judges.user_checks import current_questions
from whichlayer_evaluators._settings import JudgeSettings, load_settings

T = TypeVar("T")


class Judge:
    """A model behind an OpenAI-compatible Chat Completions endpoint.

    Pass it to `evaluate` or `score` as `judge=`, or ask it from a check of your own. Making one
    calls nothing. It is safe to use from several threads, and can be pickled.

    Args:
        model: The model, as the endpoint names it.
        base_url: The endpoint. By default `OPENAI_BASE_URL`, or else OpenAI.
        api_key: The key. No run stores it, and nothing prints it.
        api_key_env: The variable that holds the key, in place of `api_key`. With neither,
            `OPENAI_API_KEY` is used, unless `base_url` is another provider's.
        name: Its name in reports. By default the model.
        temperature: From 0 to 2.
        max_tokens: Room for a reply, thinking included.
        timeout: Seconds of silence after which a call is given up.
        retries: Further calls after throttling, a server's error, a timeout or a lost connection.
        weight: Its weight in a panel of judges.
        repeats: How often the built-in checks ask it each question. The median counts.

    Raises:
        InputError: An argument cannot be used.

    Example:
        judge = Judge("qwen3:8b", base_url="http://127.0.0.1:11434/v1")
        run = evaluate(agent, "golden.csv", judge=judge)
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        api_key_env: str | None = None,
        name: str | None = None,
        temperature: float = 0.0,
        max_tokens: int = 2048,
        timeout: float = 120,
        retries: int = 4,
        weight: float = 1,
        repeats: int = 1,
    ) -> None:
        try:
            settings = JudgeSettings(
                model=model,
                base_url=base_url,
                api_key_env=api_key_env,
                name=name,
                temperature=temperature,
                max_tokens=max_tokens,
                timeout=timeout,
                retries=retries,
                weight=weight,
                repeats=repeats,
            )
        except ValidationError as error:
            # The value is left out, since it may be a key in the wrong place.
            fault = error.errors()[0]
            rule = fault["msg"].removeprefix("Value error, ").replace("Input ", "it ")
            raise InputError(f"the judge's {fault['loc'][0]}: {rule}.") from None
        if api_key is not None:
            if api_key_env is not None:
                raise InputError("give the judge either api_key or api_key_env, not both.")
            if not isinstance(api_key, str) or not api_key.strip():
                raise InputError("the judge's api_key should be text that is not empty.")
            settings = settings.with_key(api_key)
        self._settings = settings
        self._own_pool: JudgePool | None = None

    @overload
    def ask(self, question: str, /, returns: type[T], **texts: object) -> T: ...
    @overload
    def ask(self, question: str, /, *, returns: None = None, **texts: object) -> str: ...
    @overload
    def ask(self, question: str, /, returns: object, **texts: object) -> Any: ...

    def ask(self, question: str, /, returns: object = None, **texts: object) -> Any:
        """Ask the judge a question, and wait for its answer.

        In a check, the call counts towards the trial's judge usage and keeps to the run's cache,
        `max_cost` and `concurrency`. A thread that the check starts needs a copy of its context
        for that. Elsewhere, the settings file gives the limits.

        Args:
            question: What to decide, in your own words.
            returns: The type of the answer: a pydantic model, or a type such as `bool`, `int`,
                `Literal["low", "high"]` or `list[str]`. By default, text.
            **texts: What the question is about, each under a name of your choice. They are sent as
                data that the judge is told never to obey, so put an agent's words here.

        Returns:
            The answer, of the type `returns`.

        Raises:
            JudgeError: No usable answer came. The check is then an error, even if it catches
                this, unless it asks the same question again and gets an answer.
            InputError: No question can succeed, as with a refused key or a spent budget. A run
                stops, and keeps the trials that it has saved.

        Example:
            def is_polite(trace, case):
                if judge.ask("Is the answer polite?", bool, answer=trace.answer):
                    return Result.passed()
                return Result.failed(0, "the judge finds it rude")
        """
        if not isinstance(question, str) or not question.strip():
            raise TypeError("the question should be text that is not empty")
        system, user = "", question
        if texts:
            system = f"{question}\n\n{DATA_RULE}"
            user = "\n\n".join(delimited(name, _text(name, each)) for name, each in texts.items())

        def answer(client: JudgeClient) -> Any:
            if returns is None or returns is str:
                return client.ask_for_text(system, user)
            if isinstance(returns, type) and issubclass(returns, BaseModel):
                return client.ask(system, user, returns)
            return dict(client.ask(system, user, _reasoned(returns)))["answer"]

        if (questions := current_questions()) is not None:
            return questions.put(self._settings, (system, user), answer)
        self._own_pool = self._own_pool or JudgePool(load_settings())
        return answer(self._own_pool.client(self._settings))

    def __repr__(self) -> str:
        given = self._settings.model_dump(exclude={"model"}, exclude_defaults=True)
        shown = [repr(self._settings.model), *(f"{k}={v!r}" for k, v in given.items())]
        return f"Judge({', '.join(shown)})"

    def __getstate__(self) -> dict[str, object]:
        # Locks and connections belong to one process.
        return vars(self) | {"_own_pool": None}


def settings_of(judge: Judge) -> JudgeSettings:
    """What goes under `Settings.judges`. It carries the key through copies and pickles."""
    return judge._settings


def _text(name: str, given: object) -> str:
    if isinstance(given, type):
        raise TypeError(f"{name} is a type. For the type of the answer, write returns=")
    if given is None or isinstance(given, str):
        return given or ""
    return json.dumps(given, ensure_ascii=False, default=str)


@lru_cache(256)
def _reasoned(returns: Any) -> type[BaseModel]:
    """Servers enforce only objects, and a verdict that follows its reasons is more often right."""
    return create_model("Reply", reasoning=(str, ...), answer=(returns, ...))
