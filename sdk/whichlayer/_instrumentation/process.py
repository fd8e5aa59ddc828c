"""Which libraries of this process are traced by us, which by the application, and which not."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial, reduce
from types import ModuleType
from typing import Any

from opentelemetry.context import Context
from opentelemetry.trace import TracerProvider, get_current_span

from whichlayer._instrumentation.libraries import LIBRARIES, Library, NotInstalledError, TurnOff
from whichlayer._otel_internals import active_instrumentors
from whichlayer._patching import ImportWatcher, Patches, is_called_by
from whichlayer._providers import DeferringProvider, provider_for_instrumentation
from whichlayer._tracing import current_trial, is_model_call, state, warn_once

_INSTRUMENTORS = "opentelemetry.instrumentation.instrumentor"
_DISABLED = "OTEL_PYTHON_DISABLED_INSTRUMENTATIONS"


class Instrumentation:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._locks = {library.name: threading.RLock() for library in LIBRARIES}
        self._evaluations = 0
        self._for_good = False
        self._settled: set[str] = set()
        self._ours: dict[str, TurnOff] = {}
        self._theirs: set[str] = set()
        self._missing: dict[str, str] = {}
        """By library, the requirement to install."""
        self._turning_on = threading.local()
        self._patches = Patches()
        watched = [_INSTRUMENTORS, *(library.module for library in LIBRARIES)]
        watched += [library.used_at.partition(":")[0] for library in LIBRARIES if library.used_at]
        self._watcher = ImportWatcher(dict.fromkeys(watched), self._imported)

    @contextmanager
    def in_evaluation(self) -> Iterator[None]:
        with self._lock:
            self._evaluations += 1
            if self._evaluations == 1 and not self._for_good:
                self._start()
        try:
            yield
        finally:
            with self._lock:
                self._evaluations -= 1
                if not self._is_wanted:
                    self._stop()

    def in_production(self, wanted: bool) -> None:
        with self._lock:
            if wanted != self._for_good:
                self._for_good = wanted
                self._stop()
                if self._is_wanted:
                    self._start()

    @property
    def _is_wanted(self) -> bool:
        return self._for_good or self._evaluations > 0

    def _start(self) -> None:
        state.is_second_span = self._is_second_span
        self._watcher.start()
        # Now where we can, so that no trial's time includes it.
        for library in LIBRARIES:
            if library.module in sys.modules:
                self._settle(library)

    def _stop(self) -> None:
        state.is_second_span = None
        self._watcher.stop()
        for name in reversed(list(self._ours)):
            self._turn_off(name)
        self._patches.undo()
        for each in self._settled, self._theirs, self._missing:
            each.clear()

    def _imported(self, name: str, module: ModuleType) -> None:
        if name == _INSTRUMENTORS:
            self._patches.patch(module.BaseInstrumentor, "instrument", self._give_way)
        for library in LIBRARIES:
            if library.used_at and library.used_at.startswith(f"{name}:"):
                *path, function = library.used_at.partition(":")[2].split(".")
                with suppress(AttributeError, KeyError):
                    owner = reduce(getattr, path, module)
                    self._patches.patch(owner, function, partial(self._used, library))
            if library.module == name and not library.waits_for_use:
                # A thread that is settling it may be waiting for this very import.
                self._settle(library, wait=False)

    def _used(self, library: Library, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if library.name not in self._settled and library.module in sys.modules:
            self._settle(library)
        requirement = self._missing.get(library.name)
        if requirement is not None and not self._is_traced_by_another(library, None):
            if (trial := current_trial()) is not None:
                trial.run.missing_packages.add(requirement)
            elif self._for_good and not state.runs:
                warn_once(f"to trace {library.distributions[0]}: pip install '{requirement}'")
        return function(*args, **kwargs)

    def _settle(self, library: Library, *, wait: bool = True) -> None:
        lock = self._locks[library.name]
        if getattr(self._turning_on, library.name, False) or not lock.acquire(blocking=wait):
            return
        setattr(self._turning_on, library.name, True)
        try:
            if self._is_wanted and library.name not in self._settled:
                self._turn_on(library)
                self._settled.add(library.name)
        finally:
            setattr(self._turning_on, library.name, False)
            lock.release()

    def _turn_on(self, library: Library) -> None:
        disabled = set(re.split(r"[\s,]+", os.environ.get(_DISABLED, "")))
        try:
            if any(_traces(each, library) for each in active_instrumentors()):
                self._theirs.add(library.name)
            elif disabled.isdisjoint([library.name, "*"]):
                provider = DeferringProvider(partial(self._provider, library))
                if turn_off := library.turn_on(provider, self._for_good):
                    self._ours[library.name] = turn_off
        except NotInstalledError as error:
            self._missing[library.name] = str(error)
        except Exception as fault:
            warn_once(
                f"{library.distributions[0]} is not traced, since its instrumentation raised"
                f" {type(fault).__name__}: {fault}. Upgrade both"
            )

    def _turn_off(self, name: str) -> None:
        try:
            self._ours.pop(name, lambda: None)()
        except Exception as fault:
            warn_once(f"the tracing of {name} stays on, since ending it raised {fault!r}")

    def _give_way(self, instrument: Any, instrumentor: Any, /, **options: Any) -> Any:
        """The application's own call would else be ignored, with what it says to hide."""
        is_ours = isinstance(options.get("tracer_provider"), DeferringProvider)
        for library in LIBRARIES if self._is_wanted and not is_ours else ():
            if _traces(instrumentor, library):
                with self._locks[library.name]:
                    self._settled.add(library.name)
                    self._theirs.add(library.name)
                    self._missing.pop(library.name, None)
                    self._turn_off(library.name)
        return instrument(instrumentor, **options)

    def _provider(self, library: Library, context: Context | None) -> TracerProvider | None:
        if library.name not in self._ours or self._is_traced_by_another(library, context):
            return None
        return provider_for_instrumentation(context)

    def _is_second_span(self, scope: str, context: Context | None) -> bool:
        clients = (library for library in LIBRARIES if library.own_scope == scope)
        return any(self._is_traced_by_another(library, context) for library in clients)

    def _is_traced_by_another(self, library: Library, context: Context | None) -> bool:
        """Whether the call that is starting has a span already, which would be counted twice."""
        if _has_other_tracer(library):
            return True
        if not library.is_client:
            return False
        above: Any = get_current_span(context)
        trial = current_trial()
        ids = above.get_span_context()
        # A trial does not see the spans of a provider that is neither ours nor the global one.
        is_seen = trial is None or (ids.trace_id, ids.span_id) in trial.open_foreign
        if library.own_scope and library.own_scope == _scope_of(above):
            return not is_seen
        if is_model_call(above) and is_seen:
            return True
        traced = (each for each in LIBRARIES if self._is_traced(each))
        modules = tuple(module for each in traced for module in each.model_modules)
        return (trial is None or bool(trial.open_foreign)) and is_called_by(modules)

    def _is_traced(self, library: Library) -> bool:
        name = library.name
        return name in self._ours or name in self._theirs or _has_other_tracer(library)


def _scope_of(span: object) -> str | None:
    return getattr(getattr(span, "instrumentation_scope", None), "name", None)


def _has_other_tracer(library: Library) -> bool:
    return any(module in sys.modules for module in library.other_tracers)


def _traces(instrumentor: Any, library: Library) -> bool:
    required = (
        re.split(r"[^\w.-]", each)[0] for each in instrumentor.instrumentation_dependencies()
    )
    return any(name.lower().replace("_", "-") in library.distributions for name in required)


instrumentation = Instrumentation()
