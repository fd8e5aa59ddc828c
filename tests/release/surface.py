"""What an outside program may rely on: the part of the public surface that the docs show.

`surface.txt` holds it, one fact a line. A line stays once it is there, since users have read it.
To add what the docs now show too: python tests/release/surface.py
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
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

SNAPSHOT = Path(__file__).with_name("surface.txt")
REPOSITORY = SNAPSHOT.parents[2]
_RESULTS = [getattr(whichlayer_evaluators, n) for n in ("Trial", "Summary", "Comparison", "Gate")]


def surface():
    """Each fact that holds, with the words that the docs must use to count as showing it."""
    checks = (
        (f"check {name} {layer}", [name.partition("@")[0]])
        for name, layer in Scorer(Settings()).layers.items()
    )
    commands = _commands(get_command(app), "whichlayer")
    return dict([*_names(), *commands, *_routes(), *_settings(Settings, []), *checks, *_switches()])


def manual():
    pages = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
    return [page.read_text(encoding="utf-8") for page in pages]


def shown(facts, pages):
    """Those whose words are all in the code blocks and code spans of one page."""
    vocabularies = []
    for page in pages:
        code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", page, re.S))
        words = {*re.findall(r"\w+", code), *re.findall(r"--[\w-]+|\w+\(", code)}
        vocabularies.append(words | {_about(word) for word in re.findall(r"\w+", page)})
    return {fact for fact, words in facts.items() if any(v.issuperset(words) for v in vocabularies)}


def _about(subject):
    """A word that may be in a page's prose too, as a field's record is."""
    return f"about {subject.lower().removesuffix('s')}"


def _names():
    for package in whichlayer, whichlayer_collector, whichlayer_evaluators:
        for name in package.__all__:
            thing = getattr(package, name)
            words = [_about(name) if inspect.isclass(thing) else name]
            yield f"{package.__name__}.{name}", [name]
            yield from _parts(f"{package.__name__}.{name}", thing, words)
    yield from _parts("with block", Block, [])
    for kind in _RESULTS:
        yield from _nested(f"whichlayer_evaluators.{kind.__name__}", kind, [_about(kind.__name__)])


def _nested(path, kind, words):
    """Fields by their paths, as Python and JSON give them. The inner classes' names are private."""
    for field, hint in typing.get_type_hints(kind).items():
        yield f"{path}.{field}", [*words, field]
        for inner in _within(hint, _is_private_record):
            yield from _nested(f"{path}.{field}", inner, [*words, field])


def _is_private_record(kind):
    is_ours = dataclasses.is_dataclass(kind) and kind.__module__.startswith("whichlayer_evaluators")
    return is_ours and kind.__name__ not in whichlayer_evaluators.__all__


def _parts(name, thing, words):
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        parameters = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
        for place, each in enumerate(parameters):
            where = "keyword" if each.kind is each.KEYWORD_ONLY else f"place {place}"
            # Whether it is required is left out: to make one optional breaks no program.
            yield f"{name}({each.name}: {where})", [*words, each.name]
    elif inspect.isclass(thing) and issubclass(thing, Enum):
        yield from ((f"{name}.{m.name} = {m.value}", m.value.split()) for m in thing)
    elif inspect.isclass(thing):
        fields = getattr(thing, "model_fields", ())
        if dataclasses.is_dataclass(thing):
            fields = [field.name for field in dataclasses.fields(thing)]
            for place, field in enumerate(thing.__match_args__):
                yield f"{name}({field}: place {place})", [f"{thing.__name__}(", field]
        yield from (
            (f"{name}.{field}", [*words, field]) for field in fields if not field.startswith("_")
        )
        for member in vars(thing):
            if not member.startswith(("_", "model_")):
                yield f"{name}.{member}", [*words, member]
                yield from _parts(f"{name}.{member}", getattr(thing, member), [member])


def _switches():
    parser = pytest.Parser(_ispytest=True)
    pytest_addoption(parser)
    for option in parser.getgroup("whichlayer").options:
        yield f"pytest {option.names()[0]}", option.names()[:1]
    for folder in "sdk", "collector", "evaluators", "app":
        for file in (REPOSITORY / folder).rglob("*.py"):
            names = re.findall(r"WHICHLAYER_[A-Z_]+", file.read_text(encoding="utf-8"))
            yield from ((f"variable {name}", [name]) for name in names)


def _commands(command, name):
    yield name, name.split()
    for parameter in (each for each in command.params if not getattr(each, "hidden", False)):
        flags = (f for f in [*parameter.opts, *parameter.secondary_opts] if f.startswith("--"))
        yield from ((f"{name} {flag}", [name.split()[-1], flag]) for flag in flags)
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{name} {word}")


def _routes():
    """Those for programs, and the pages' addresses, which people keep. Their forms may change."""
    with Store.open("sqlite://") as store, Receiver(store, 2**20) as receiver:
        server, pages = FastAPI(openapi_url=None), FastAPI()
        add_collector_routes(server, store, receiver)
        add_pages(pages, store)
    routes = [(method, route.path) for route in server.routes for method in route.methods]
    routes += (("page", path) for path, each in pages.openapi()["paths"].items() if "get" in each)
    for method, path in routes:
        yield f"{method} {path}", re.findall(r"\w+", re.sub(r"\{.*?\}", "", path))


def _settings(model, path):
    for name, field in model.model_fields.items():
        if name != "root":
            yield f"setting {'.'.join([*path, name])}", [*path, name]
            for section in _within(field.annotation, lambda kind: issubclass(kind, BaseModel)):
                yield from _settings(section, [*path, name])


def _within(annotation, wanted):
    if inspect.isclass(annotation) and wanted(annotation):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from _within(inner, wanted)


if __name__ == "__main__":
    promised = set(SNAPSHOT.read_text().splitlines()) | shown(surface(), manual())
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(promised)))
