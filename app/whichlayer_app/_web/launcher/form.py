"""Holding what a page asks for to what the settings allow."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from pydantic import JsonValue

from whichlayer_app._web.launcher.choices import LoadedGoldenSet, RunChoices
from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import GoldenSet, golden_set
from whichlayer_evaluators._evaluation import choose_name, in_scenarios, with_judges
from whichlayer_evaluators._model import listed, shortened
from whichlayer_evaluators._scoring.judges import instructions_for
from whichlayer_evaluators._settings import OwnPrompt, PromptName, Settings

LONGEST_PROMPT = 20_000


@dataclass(frozen=True, slots=True, kw_only=True)
class RunForm:
    """A form as it was sent. None of it is trusted."""

    target: str
    scope: str
    """all, picked, or scenario:NAME."""
    cases: Sequence[str]
    judge: str
    """all, none, or judge:NAME."""
    values: Mapping[str, str]
    prompts: Mapping[str, str]
    name: str
    fingerprint: str
    """That of the golden set which the page showed."""
    visit: str
    """Differs each time that the page is shown."""

    @property
    def run_id(self) -> str:
        """The same form, sent twice by a double click, means one run."""
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:12]


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRequest:
    """A run to make. It has no way to allow writes."""

    id: str
    name: str
    target: str
    """A key of the settings' targets."""
    settings: Settings
    golden: GoldenSet
    scenarios: tuple[str, ...]
    values: dict[str, JsonValue]

    @property
    def judges(self) -> list[str]:
        return [judge.label for judge in self.settings.judges]


def request_for(form: RunForm, choices: RunChoices, store: Store, starting: set[str]) -> RunRequest:
    """`starting` has the names of runs that may not be in the store yet."""
    settings = choices.settings
    if choices.loaded is None:
        raise InputError("there is no golden set to run.")
    if form.fingerprint != choices.loaded.golden.fingerprint:
        raise InputError("the golden set has changed. Look it over, and start the run again.")
    if form.target not in settings.targets:
        raise InputError(f"the settings have no target '{shortened(form.target)}'.")
    if unknown := form.values.keys() - settings.adjustable.keys():
        raise InputError(f"the settings do not let a page set {listed(sorted(unknown))}.")
    golden, scenarios = _cases(form, choices.loaded)
    return RunRequest(
        id=form.run_id,
        name=_name(form, settings, store, starting),
        target=form.target,
        settings=_judged(form, settings),
        golden=golden,
        scenarios=scenarios,
        values={
            name: settings.adjustable[name].value(name, text)
            for name, text in form.values.items()
            if text
        },
    )


def prompts_of(settings: Settings) -> dict[PromptName, str]:
    """The instructions that a page may adjust."""
    names = get_args(PromptName) if settings.judges else ()
    return {
        name: instructions_for(name, settings).strip()
        for name in names
        if name != "rubric" or settings.rubrics
    }


def _cases(form: RunForm, loaded: LoadedGoldenSet) -> tuple[GoldenSet, tuple[str, ...]]:
    golden = loaded.golden
    ids = Counter(case.id for case in golden.cases)
    if repeated := [id for id, count in ids.items() if count > 1]:
        raise InputError(f"several cases have the id {listed(repeated)}. Give each its own.")
    kind, _, scenario = form.scope.partition(":")
    if kind == "scenario":
        in_scenarios(golden.cases, [scenario])
        return golden, (scenario,)
    if form.scope == "all":
        return golden, ()
    if form.scope != "picked":
        raise InputError("choose all cases, the ticked ones, or a scenario.")
    if not (picked := set(form.cases)):
        raise InputError("no case is ticked. Tick some, or choose all cases.")
    if unknown := picked - ids.keys():
        raise InputError(f"the golden set has no case {listed(sorted(unknown))}.")
    # With a fingerprint of its own, a few cases are never taken for the whole set.
    return golden_set(case for case in golden.cases if case.id in picked), ()


def _judged(form: RunForm, settings: Settings) -> Settings:
    panels = {f"judge:{judge.label}": [judge.label] for judge in settings.judges}
    panels |= {"all": [judge.label for judge in settings.judges], "none": []}
    if form.judge not in panels:
        unknown = shortened(form.judge.removeprefix("judge:"))
        raise InputError(f"the settings have no judge '{unknown}'.")
    usual, prompts = prompts_of(settings), dict(settings.prompts)
    if others := form.prompts.keys() - set(usual):
        raise InputError(f"there is no prompt {listed(sorted(others))} to adjust.")
    for name, before in usual.items():
        text = form.prompts.get(name, "").replace("\r\n", "\n").strip()
        if not text or text == before:
            continue
        if len(text) > LONGEST_PROMPT:
            raise InputError(f"the prompt '{name}' is over {LONGEST_PROMPT:,} characters.")
        if not panels[form.judge]:
            raise InputError(f"the prompt '{name}' is changed, and no judge is chosen to read it.")
        prompts[name] = OwnPrompt(text=text, version="page")
    return with_judges(settings, panels[form.judge]).model_copy(update={"prompts": prompts})


def _name(form: RunForm, settings: Settings, store: Store, starting: set[str]) -> str:
    """A name means its newest run, so a second use would replace a baseline that a gate reads."""

    def taken(name: str) -> bool:
        return name in {*starting, settings.gate.baseline} or store.runs.find(name) is not None

    if wanted := form.name.strip():
        if wanted == settings.gate.baseline:
            raise InputError(
                f"the name '{shortened(wanted)}' is kept for the gate's baseline, which only"
                " `whichlayer run --name` may set. Choose another."
            )
        if taken(choose_name(wanted, "").text):
            raise InputError(f"the name '{shortened(wanted)}' is taken. Choose another.")
        return wanted
    number = 1
    while taken(name := f"{form.target}-{number}"):
        number += 1
    return name
