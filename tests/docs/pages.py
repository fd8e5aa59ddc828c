"""The examples of a page, which a test takes one by one in the order that a reader meets them."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/*.md")),
]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)

INSTALLS = "it installs packages"
SUITE = "it runs these tests"
DIAGRAM = "it is a diagram"
# By page, how each example that cannot run here starts, and why it cannot.
EXEMPT = {
    "README.md": {"make demo": INSTALLS, "make test": SUITE, "pip install": INSTALLS},
    "CONTRIBUTING.md": {"agent ─spans→": DIAGRAM},
}


@dataclass(frozen=True)
class Example:
    language: str
    text: str


def path_of(name):
    return next(page for page in PAGES if page.name == name)


def missing_from(name, words, under=None):
    """The words that the page, or its section `under`, nowhere gives as code."""
    text = path_of(name).read_text("utf-8")
    if under:
        text = text.partition(f"\n## {under}\n")[2].partition("\n## ")[0]
    code = " ".join(re.findall(r"`([^`\n]+)`", FENCE.sub("", text)))
    return sorted(set(words) - set(re.findall(r"[\w-]+", code)))


def examples_of(name):
    """A block of shell gives one example for each command. Any other block is one."""
    for language, text in FENCE.findall(path_of(name).read_text("utf-8")):
        if language not in ("sh", "console"):
            yield Example(language, text)
            continue
        for line in text.replace("\\\n", " ").splitlines():
            if line.strip() and not line.startswith("#"):
                yield from (Example("sh", each) for each in line.removeprefix("$ ").split(" && "))


def runnable(name):
    exempt = tuple(EXEMPT.get(name, ()))
    return [example for example in examples_of(name) if not example.text.startswith(exempt)]


def follows(name):
    """Gives a test this `page`. It fails unless it takes every example that is not exempt."""
    return pytest.mark.parametrize("page", [name], indirect=True)


class Page:
    """Each method takes the next example, which must hold `cue`."""

    def __init__(self, name, terminal):
        self.name, self.left, self._terminal = name, runnable(name), terminal
        self.stand_ins = {}
        """What takes the place of an address, or of a word that the reader is to fill in."""

    def take(self, language, cue=""):
        assert self.left, f"{self.name} has no further example, with {cue!r}"
        example = self.left.pop(0)
        assert example.language == language and cue in example.text, (
            f"{self.name}: expected {language} with {cue!r}, but the next example is:\n"
            f"{example.text}"
        )
        return self._localised(example.text)

    def save(self, file, language, cue=""):
        Path(file).write_text(self.take(language, cue), "utf-8")

    def settings(self, cue, beside=""):
        Path("whichlayer.toml").write_text(f"{self.take('toml', cue)}\n{beside}", "utf-8")

    def run(self, cue, code=0):
        return self._terminal.run(self.take("sh", cue), code)

    def start(self, cue, more=""):
        """For a command that goes on until it is stopped."""
        line = re.sub(r"\s+(#.*|&)$", "", self.take("sh", cue))
        return self._terminal.start(f"{line} {more}")

    def serve(self, cue="whichlayer serve", more=""):
        """On a free port of loopback, whose address then stands in for the usual one."""
        self.stand_ins["0.0.0.0"] = "127.0.0.1"
        server = self.start(cue, f"--port 0 {more}")
        url = server.says(r"(http://[\d.]+:\d+)\s")[1]
        self.stand_ins["http://127.0.0.1:4318"] = url
        return server, url

    def shows(self, printed):
        """The next example is this output, cut at each `…`. Spacing may differ."""
        rest = " ".join(printed.split())
        for part in re.split(r"(?m)^…$", self.take("text")):
            if part := " ".join(part.split()):
                assert part in rest, f"{self.name} shows:\n{part}\nbut this was printed:\n{printed}"
                rest = rest.partition(part)[2]

    def quotes(self, text):
        """Code that the page gives in a sentence or a table, outside the order of its examples."""
        assert f"`{text}`" in path_of(self.name).read_text("utf-8")
        return self._localised(text)

    def _localised(self, text):
        for written, real in self.stand_ins.items():
            text = text.replace(written, real)
        assert not re.search(r"://\S*\.example", text), f"an address needs a stand-in:\n{text}"
        return text
