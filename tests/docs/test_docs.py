"""The manual's examples fit the product, and its links lead somewhere."""

import ast
import importlib
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from docs.pages import EXEMPT, FENCE, PAGES, ROOT, examples_of, runnable
from whichlayer_app._cli.commands import app
from whichlayer_evaluators._settings import Settings, load_settings


def blocks(*languages):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, (language, code) in enumerate(FENCE.findall(page.read_text()))
        if language in languages
    ]


def test_every_page_with_an_example_has_a_test_that_follows_it():
    tests = "".join(file.read_text("utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    followed = set(re.findall(r'(?m)^@follows\("(.*)"\)', tests))
    assert followed == {page.name for page in PAGES if runnable(page.name)}


@pytest.mark.parametrize("text", blocks("toml"))
def test_settings_load_and_come_back_as_a_run_keeps_them(text):
    Path("pyproject.toml" if "[tool." in text else "whichlayer.toml").write_text(text)
    settings = load_settings()
    assert settings.model_fields_set - {"root"}
    kept = settings.model_dump(mode="json")
    assert Settings.model_validate(kept).model_dump(mode="json") == kept


def test_every_exemption_is_of_an_example():
    for name, starts in EXEMPT.items():
        for start in starts:
            assert any(example.text.startswith(start) for example in examples_of(name)), start


def test_the_readme_lists_every_page():
    listed = re.findall(r"\((docs/[\w-]+\.md)\)", (ROOT / "README.md").read_text("utf-8"))
    assert set(listed) == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize("code", blocks("python"))
def test_python_names_only_what_we_offer(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("whichlayer"):
            offered = importlib.import_module(node.module).__all__
            assert {alias.name for alias in node.names} <= set(offered)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "wl":
            assert node.attr in importlib.import_module("whichlayer").__all__


def commands():
    for page in PAGES:
        text = page.read_text().replace("\\\n", " ")
        lines = re.findall(
            r"(?m)^(?:\$ )?whichlayer ([a-z].*)", "".join(b for _, b in FENCE.findall(text))
        )
        for line in lines + re.findall(r"`whichlayer ([a-z][^`]*)`", FENCE.sub("", text)):
            yield from ((page.name, each) for each in line.split(" && whichlayer "))


def test_every_command_and_flag_exists():
    whole = get_command(app)
    for page, line in commands():
        command, words = whole, shlex.split(line.split(" | ")[0], comments=True)
        while words and hasattr(command, "commands"):
            assert words[0] in command.commands, f"{page}: {line}"
            command = command.commands[words.pop(0)]
        flags = {word.strip("[]").partition("=")[0] for word in words if re.match(r"\[?--\w", word)}
        known = {flag for parameter in command.params for flag in parameter.opts}
        assert flags <= known | {"--help"}, f"{page}: {line}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}, link


def test_every_file_that_contributors_are_sent_to_exists():
    tops = "sdk", "collector", "evaluators", "app", "tests", "benchmarks", "examples", "docs", ".ci"
    paths = [*ROOT.iterdir(), *(path for top in tops for path in (ROOT / top).rglob("*"))]
    known = [path.as_posix() for path in paths]
    named = re.findall(r"`([\w./]+(?:\.py|\.md|/))`", (ROOT / "CONTRIBUTING.md").read_text("utf-8"))
    gone = [name for name in named if not any(p.endswith(f"/{name.rstrip('/')}") for p in known)]
    assert named and gone == []
