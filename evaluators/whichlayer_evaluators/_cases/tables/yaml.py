"""YAML, read so that `no`, `0042` and `1.10` stay as typed."""

import re
from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any

import yaml
from yaml.composer import Composer

from whichlayer_evaluators._cases.columns import column_for
from whichlayer_evaluators._cases.tables.literals import MOST_DEPTH, Unquoted
from whichlayer_evaluators._cases.tables.table import Warnings
from whichlayer_evaluators._model import InputError, shortened

_MOST_REPEATED = 100_000_000
_WORDED = ("expected_answer", "must_include", "must_not_include", "key_terms")
_TAG = "tag:yaml.org,2002:"


def yaml_values(text: str, name: str, warnings: Warnings) -> list[tuple[int, object]]:
    """Each document, with its line."""
    try:
        return list(_Loader(text, name, warnings).documents())
    except RecursionError:
        raise InputError(
            f"{name}: nested more than {MOST_DEPTH} levels deep. Flatten it."
        ) from None
    except yaml.YAMLError as error:
        # Text copied from a web page has no-break spaces where the syntax needs plain ones.
        if "\xa0" in text:
            return yaml_values(text.replace("\xa0", " "), name, warnings)
        mark = getattr(error, "problem_mark", None)
        where = f"{name}, line {mark.line + 1}, column {mark.column + 1}" if mark else name
        problem = getattr(error, "problem", None) or shortened(str(error))
        raise InputError(
            f"{where}: not valid YAML: {problem}. Indent with spaces, and put quotes around "
            "text that holds ': ' or starts with a symbol."
        ) from None


class _Loader(Composer, yaml.CSafeLoader):
    """PyYAML's safe loader, which also tells of text that YAML's rules would cut short.

    The composer is the one in Python, since the one in C crashes on deep nesting.
    """

    def __init__(self, text: str, name: str, warnings: Warnings) -> None:
        yaml.CSafeLoader.__init__(self, text)
        Composer.__init__(self)
        self._lines = re.split("[\n\x85\u2028\u2029]", text)
        self._name, self._warnings = name, warnings
        self._room = len(text) * 10 + _MOST_REPEATED

    def documents(self) -> Iterator[tuple[int, object]]:
        while self.check_node() and (node := self.get_node()):
            self._room -= _expanded_size(node)
            if self._room < 0:
                raise self._refuse(node, "aliases repeat more than 100 MB. Use fewer.")
            if (value := self.construct_document(node)) is not None:
                yield node.start_mark.line + 1, value

    def construct_unquoted(self, node: yaml.ScalarNode) -> Unquoted:
        if comment := re.match(r" +#[^\s#]+", self._after(node)):
            self._warnings.add(
                f"YAML takes '{comment[0].strip()}' and what follows for a comment. "
                "If it belongs to the text, put the text in quotes.",
                f"line {node.start_mark.line + 1}",
                kind="comment",
            )
        return Unquoted(self.construct_scalar(node))

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        return {"null" if key is None else str(key): value for key, value in mapping.items()}

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refuse(key, "a key is not text. Put quotes around text in braces.")
            if key.value in seen and key.value != "<<":
                twice = f"'{shortened(key.value)}' is given twice. Start each row with '- '."
                raise self._refuse(key, twice)
            seen.add(key.value)
            if isinstance(value, yaml.SequenceNode) and column_for(key.value) in _WORDED:
                self._refuse_cut_numbers(value)
        return node

    def _refuse_cut_numbers(self, items: yaml.SequenceNode) -> None:
        for item in items.value:
            ends_in_digit = item.tag == "!unquoted" and item.value[-1:].isdigit()
            if ends_in_digit and re.match(r",\d", self._after(item)):
                raise self._refuse(
                    item,
                    f"YAML ends an item at the comma after '{shortened(item.value)}'. Put quotes "
                    "around a number that holds a comma, or a space after a comma between items.",
                )

    def _after(self, node: yaml.Node) -> str:
        end = node.end_mark
        return "".join(self._lines[end.line : end.line + 1])[end.column : end.column + 40]

    def _refuse(self, node: yaml.Node, message: str) -> InputError:
        return InputError(f"{self._name}, line {node.start_mark.line + 1}: {message}")


_Loader.yaml_implicit_resolvers = {}
_Loader.add_implicit_resolver(f"{_TAG}null", re.compile(r"(?:~|null|Null|NULL|)\Z"), None)
_Loader.add_implicit_resolver(f"{_TAG}merge", re.compile(r"<<\Z"), None)
_Loader.add_implicit_resolver("!unquoted", re.compile(""), None)
for _tag in ("!unquoted", *(_TAG + kind for kind in ("int", "float", "bool", "timestamp"))):
    _Loader.add_constructor(_tag, _Loader.construct_unquoted)


def _expanded_size(document: yaml.Node) -> int:
    """About how many bytes it has with every alias written out."""

    @cache
    def size(node: yaml.Node | tuple[yaml.Node, yaml.Node]) -> int:
        parts = node if isinstance(node, tuple) else node.value
        return 5 + (len(parts) if isinstance(parts, str) else sum(map(size, parts)))

    return size(document)
