"""Everything that an outside program may rely on, one fact a line.

To hold new names, flags or routes to the promise too: python tests/release/surface.py
"""

import dataclasses
import inspect
import typing
from enum import Enum
from pathlib import Path

from fastapi import FastAPI
from pydantic import BaseModel
from typer.main import get_command

import whichlayer
import whichlayer_collector
import whichlayer_evaluators
from whichlayer_app._cli._main import app
from whichlayer_app._server._routes import add_collector_routes
from whichlayer_collector._receiver import Receiver
from whichlayer_collector._store import Store
from whichlayer_evaluators._runs import Summary, Trial
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings

SNAPSHOT = Path(__file__).with_name("surface.txt")
UNPROMISED = {
    f"whichlayer_evaluators.Result.{field}"
    for field in ("verdicts", "opinions", "prompt_version", "disagreement", "warning", "raw_reply")
}
"""Named as in stored results, which the JSON report gives. As attributes they may change."""


def surface():
    checks = (f"check {name} {layer}" for name, layer in Scorer(Settings()).layers.items())
    commands = _commands(get_command(app), "whichlayer")
    return {*_names(), *commands, *_routes(), *_settings(Settings, ""), *checks} - UNPROMISED


def _names():
    for package in whichlayer, whichlayer_collector, whichlayer_evaluators:
        for name in package.__all__:
            yield from _described(f"{package.__name__}.{name}", getattr(package, name))
    yield from _described("Run.trials()[]", Trial)
    yield from _described("Run.summary", Summary)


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
    """Those for programs. The pages are for people, and may change."""
    with Store.open("sqlite://") as store, Receiver(store, 2**20) as receiver:
        server = FastAPI(openapi_url=None)
        add_collector_routes(server, store, receiver)
        for route in server.routes:
            yield from (f"{method} {route.path}" for method in getattr(route, "methods", ()))


def _settings(model, prefix):
    for name, field in model.model_fields.items():
        if name != "root":
            yield f"setting {prefix}{name}"
            for section in _sections(field.annotation):
                yield from _settings(section, f"{prefix}{name}.")


def _sections(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from _sections(inner)


if __name__ == "__main__":
    promised = set(SNAPSHOT.read_text().splitlines()) if SNAPSHOT.exists() else set()
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(promised | surface())))
