"""What a page may choose from: the settings, and the golden set that they name."""

import gc
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from whichlayer._export import home
from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import GoldenSet, golden_set, read_cases
from whichlayer_evaluators._cases.tables import is_url
from whichlayer_evaluators._curation.audit import Audit, AuditFinding, audit_cases
from whichlayer_evaluators._live.topics import TopicCoverage
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._settings import Settings, load_settings


@dataclass(frozen=True, slots=True)
class LoadedGoldenSet:
    golden: GoldenSet
    audit: Audit
    scenarios: dict[str, int]
    at: datetime
    findings: list[list[AuditFinding]]
    """The audit's findings, in groups of one severity and kind."""
    coverage: TopicCoverage
    texts: list[str]
    """Each case's id and question, folded once so that a search need not do it."""

    def matching(self, words: str, scenario: str) -> Sequence[Case]:
        cases, texts = self.golden.cases, self.texts
        wanted = set(words.casefold().split())
        if not wanted and not scenario:
            return cases
        places: Sequence[int] = range(len(cases))
        for word in wanted:
            places = [place for place in places if word in texts[place]]
        return [cases[p] for p in places if not scenario or cases[p].scenario == scenario]


@dataclass(frozen=True, slots=True)
class RunChoices:
    settings: Settings
    demo: bool = False
    source: str | None = None
    """Where the golden set is, in words that are safe to show."""
    loaded: LoadedGoldenSet | None = None
    problem: str | None = None
    """Why the settings or the golden set cannot be read."""


class ChoicesCache:
    """Keeps the golden set. A file is read again once it changes, and a URL only on request."""

    def __init__(self, folder: Path, store: Store) -> None:
        self._folder, self._store = folder, store
        self._reading = threading.Lock()
        self._kept: tuple[object, LoadedGoldenSet | str] | None = None

    def read_ahead(self) -> None:
        """A large file takes seconds, which are best spent before its page is asked for."""
        bare = self._without_cases()
        if not is_url(bare.settings.cases or ""):
            threading.Thread(target=self._with_cases, args=(bare, False), daemon=True).start()

    def get(self, *, reload: bool = False) -> RunChoices:
        return self._with_cases(self._without_cases(), reload)

    def _without_cases(self) -> RunChoices:
        try:
            settings = load_settings(self._folder)
        except InputError as error:
            return RunChoices(Settings(root=self._folder), problem=str(error))
        demo = settings.model_fields_set == {"root"} and bool(self._store.runs.find("demo-after"))
        return RunChoices(_demo_settings(settings.root) if demo else settings, demo)

    def _with_cases(self, bare: RunChoices, reload: bool) -> RunChoices:
        settings, demo = bare.settings, bare.demo
        if (cases := settings.cases) is None:
            return bare
        if "://" in cases and not is_url(cases):
            return RunChoices(
                settings, problem="cases should be a file, or an http or https address."
            )
        source = cases if is_url(cases) else settings.root / cases
        key = source, _stamp(source), settings.id_key, settings.topics
        # Read without the lock, so that a slow download holds up no page that has a copy.
        kept = self._kept
        if reload or kept is None or kept[0] != key:
            with self._reading:
                if self._kept is None or self._kept is kept or self._kept[0] != key:
                    self._kept = key, _load(source, settings)
                    _freeze_what_is_loaded()
                kept = self._kept
        shown = _host_only(cases) if is_url(cases) else cases
        if isinstance(kept[1], str):
            return RunChoices(settings, demo, shown, problem=kept[1])
        return RunChoices(settings, demo, shown, loaded=kept[1])


def _freeze_what_is_loaded() -> None:
    """Each full collection of garbage would walk every case, and stall a page or a batch of spans.

    Only a server does this, which has frozen its own code. A frozen case is still freed.
    """
    if gc.get_freeze_count():
        gc.collect()
        gc.freeze()


def _demo_settings(root: Path) -> Settings:
    from whichlayer_app._demo import CASES

    copy = home() / "demo.csv"
    cases = copy if copy.is_file() else CASES
    return Settings.model_validate(
        {
            "root": root,
            "cases": str(cases.relative_to(root) if cases.is_relative_to(root) else cases),
            "targets": {"demo": "whichlayer_app._demo:support"},
            "adjustable": {"scrub_ids": [False, True]},
        }
    )


def _stamp(source: str | Path) -> object:
    try:
        found = source.stat() if isinstance(source, Path) else None
    except (OSError, ValueError):
        return None
    return found and (found.st_mtime_ns, found.st_ctime_ns, found.st_size)


def _load(source: str | Path, settings: Settings) -> LoadedGoldenSet | str:
    try:
        golden = read_cases(source, repeated_ids=True)
    except InputError as error:
        return _without_secrets(str(error), source)
    if isinstance(source, str):
        golden = golden_set(golden.cases, (_without_secrets(w, source) for w in golden.warnings))
    scenarios = Counter(case.scenario for case in golden.cases if case.scenario)
    audit = audit_cases(golden, None, id_key=settings.id_key, hints=settings.hints)
    return LoadedGoldenSet(
        golden,
        audit,
        dict(sorted(scenarios.items())),
        datetime.now(UTC),
        audit.by_kind(),
        TopicCoverage.of(settings, golden),
        [f"{case.id} {case.question}".casefold() for case in golden.cases],
    )


def _host_only(url: str) -> str:
    """A shared sheet's secret is in its path, so that is hidden along with the login and query."""
    try:
        parts = urlsplit(url)
        port = f":{parts.port}" if parts.port else ""
    except ValueError:
        return "the address in the settings"
    return f"{parts.scheme}://{parts.hostname or ''}{port}/…"


def _without_secrets(message: str, source: str | Path) -> str:
    if isinstance(source, Path):
        return message
    try:
        parts = urlsplit(source)
        _ = parts.port
    except ValueError:
        return "cases in the settings is not a valid address. Check it."
    named = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    return message.replace(named, _host_only(source))
