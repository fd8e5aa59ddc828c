"""Everything that an outside program may rely on, one fact a line.

To hold new names, flags or routes to the promise too: python tests/release/surface.py
"""

import dataclasses
import inspect
import re
import typing
from enum import Enum
from pathlib import Path

import pytest
from fastapi import FastAPI
from pydantic import BaseModel
from typer.main import get_command

import whichlayer
import whichlayer_collector
import whichlayer_evaluators
from whichlayer._decorators.declaration import Block
from whichlayer_app._cli.commands import app
from whichlayer_app._pytest_plugin import pytest_addoption
from whichlayer_app._web.pages import add_pages
from whichlayer_app._web.server.routes import add_collector_routes
from whichlayer_collector._receiver import Receiver
from whichlayer_collector._store import Store
from whichlayer_evaluators._decisions.comparison import Comparison
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs.totals import Summary
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

SNAPSHOT = Path(__file__).with_name("surface.txt")


def surface():
    checks = (f"check {name} {layer}" for name, layer in Scorer(Settings()).layers.items())
    commands = _commands(get_command(app), "whichlayer")
    return {*_names(), *commands, *_routes(), *_settings(Settings, ""), *checks, *_switches()}


def _names():
    for package in whichlayer, whichlayer_collector, whichlayer_evaluators:
        for name in package.__all__:
            yield from _described(f"{package.__name__}.{name}", getattr(package, name))
    yield from _described("Run.trials()[]", Trial)
    yield from _described("Run.summary", Summary)
    yield from _described("with block", Block)
    yield from _records({Trial, Summary, Comparison}, set())


def _records(kinds, seen):
    """The fields of all that a run or a comparison holds, which are stored or printed as JSON."""
    for kind in kinds - seen:
        seen.add(kind)
        hints = typing.get_type_hints(kind)
        if kind not in (Trial, Summary) and kind.__name__ not in whichlayer_evaluators.__all__:
            yield from (f"record {kind.__name__}.{field}" for field in hints)
        yield from _records({k for hint in hints.values() for k in _within(hint, _is_record)}, seen)


def _is_record(kind):
    return dataclasses.is_dataclass(kind) and kind.__module__.startswith("whichlayer_evaluators")


def _switches():
    parser = pytest.Parser(_ispytest=True)
    pytest_addoption(parser)
    yield from (f"pytest {each.names()[0]}" for each in parser.getgroup("whichlayer").options)
    for folder in "sdk", "collector", "evaluators", "app":
        for file in (SNAPSHOT.parents[2] / folder).rglob("*.py"):
            names = re.findall(r"WHICHLAYER_[A-Z_]+", file.read_text(encoding="utf-8"))
            yield from (f"variable {name}" for name in names)


def _described(name, thing):
    yield name
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        for place, each in enumerate(inspect.signature(thing).parameters.values()):
            where = "keyword" if each.kind is each.KEYWORD_ONLY else f"place {place}"
            yield f"{name}({each.name}: {where}{', required' * (each.default is each.empty)})"
    elif inspect.isclass(thing) and issubclass(thing, Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in thing)
    elif inspect.isclass(thing):
        fields = getattr(thing, "model_fields", ())
        if dataclasses.is_dataclass(thing):
            fields = [field.name for field in dataclasses.fields(thing)]
            places = enumerate(thing.__match_args__)
            yield from (f"{name}({field}: place {place})" for place, field in places)
        yield from (f"{name}.{field}" for field in fields if not field.startswith("_"))
        for member in vars(thing):
            if not member.startswith(("_", "model_")):
                yield from _described(f"{name}.{member}", getattr(thing, member))


def _commands(command, name):
    yield name
    for parameter in (each for each in command.params if not getattr(each, "hidden", False)):
        yield from (f"{name} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{name} {word}")


def _routes():
    """Those for programs, and the pages' addresses, which people keep. Their forms may change."""
    with Store.open("sqlite://") as store, Receiver(store, 2**20) as receiver:
        server, pages = FastAPI(openapi_url=None), FastAPI()
        add_collector_routes(server, store, receiver)
        add_pages(pages, store)
    yield from (f"{method} {route.path}" for route in server.routes for method in route.methods)
    yield from (f"page {path}" for path, each in pages.openapi()["paths"].items() if "get" in each)


def _settings(model, prefix):
    for name, field in model.model_fields.items():
        if name != "root":
            yield f"setting {prefix}{name}"
            for section in _within(field.annotation, lambda kind: issubclass(kind, BaseModel)):
                yield from _settings(section, f"{prefix}{name}.")


def _within(annotation, wanted):
    if inspect.isclass(annotation) and wanted(annotation):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from _within(inner, wanted)


if __name__ == "__main__":
    promised = set(SNAPSHOT.read_text().splitlines()) if SNAPSHOT.exists() else set()
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(promised | surface())))
