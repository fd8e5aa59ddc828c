"""promptfoo's tests, and the columns that its plain assertions stand for."""

import re

from whichlayer_evaluators._cases.columns import meaning_of
from whichlayer_evaluators._cases.other_tools.mapping import UNUSED, Record
from whichlayer_evaluators._cases.other_tools.values import inside, items
from whichlayer_evaluators._cases.tables import CellError, is_blank, json_value, plain_text
from whichlayer_evaluators._model import shortened

_COLUMNS = {
    **dict.fromkeys(("contains", "contains-all"), "must_include"),
    **dict.fromkeys(("not-contains", "not-contains-any"), "must_not_include"),
    **dict.fromkeys(("equals", "similar", "contains-any"), "expected_answer"),
    **dict.fromkeys(("factuality", "model-graded-factuality"), "expected_answer"),
    **dict.fromkeys(("llm-rubric", "grade", "model-graded-closedqa", "g-eval"), "full_marks"),
}
_CEILINGS = {"cost": ("max_cost", 1), "latency": ("max_seconds", 1000)}
_IN_A_CELL = re.compile(r"([a-z][a-z0-9-]*)(?:\((\d*\.?\d+)\))?(?::(?!//)(.*))?", re.DOTALL)
_WITH_NO_VALUE = re.compile(
    r"(?:not-)?(?:(?:is|contains|context|answer)-.+|perplexity.*|moderation|guardrails)"
)
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_ELSEWHERE = ("file://", "package:")


def tests(file: Record) -> list[object] | None:
    """Those of a configuration, each with `defaultTest`, or of the output of `promptfoo eval`."""
    results = inside(file, "results", "results")
    if isinstance(results, list) and any(inside(result, "test_case") for result in results):
        return results
    listed = items(file.get("tests"))
    is_configuration = not file.keys().isdisjoint({"prompts", "providers", "defaultTest"})
    if not listed or not (is_configuration or any(inside(test, "vars") for test in listed)):
        return None
    default = file.get("defaultTest") or {}
    return [_with_default(test, default) | {"scenarios": file.get("scenarios")} for test in listed]


def _with_default(test: object, default: object) -> Record:
    if not isinstance(test, dict) or not isinstance(default, dict):
        return {"vars": default if isinstance(test, dict) else test}
    if isinstance(reference := test.get("path", test.get("vars")), str | list):
        return {"vars": reference}
    inherited = [] if inside(test, "options", "disable_default_asserts") else default.get("assert")
    return {
        **default,
        **test,
        "vars": _object(default.get("vars")) | _object(test.get("vars")),
        "assert": [*items(test.get("assert")), *items(inherited)],
    }


def _object(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def test_case(row: Record) -> Record:
    """A test or its result, with `__expected` cells as assertions and variables filled in."""
    if isinstance(tested := row.get("testCase"), dict):
        row = tested | {"providerOutput": inside(row, "response", "output")}
    # A file's name may stand for the variables, or alone in a list for more tests.
    named = row.get("question") if len(row) == 1 else row.get("vars")
    if named and not isinstance(named, dict):
        raise CellError(
            f"this points to '{shortened(str(named))}', and other files are not followed. "
            "Give that file itself, or put its content here."
        )
    expected = [key for key in row if key.lower().startswith("__expected")]
    test = {key: value for key, value in row.items() if key not in expected}
    if expected and "question" not in map(meaning_of, test):
        names = [key for key in test if not key.startswith("__") and not meaning_of(key)]
        test["vars"] = {key: test.pop(key) for key in names}
    variables = _object(test.get("vars"))
    known, used = test | variables, set()

    def fill(found: re.Match[str]) -> str:
        if is_blank(value := known.get(found[1])) or isinstance(value, list | dict):
            return found[0]
        used.add(found[1])
        return plain_text(value)

    def filled(value: object) -> object:
        return _VARIABLE.sub(fill, value) if isinstance(value, str) else value

    assertions = []
    cells = (_in_cell(plain_text(row[key]).strip()) for key in expected if not is_blank(row[key]))
    for each in (*items(test.get("assert")), *cells):
        value = inside(each, "value")
        value = list(map(filled, value)) if isinstance(value, list) else filled(value)
        assertions.append(_object(each) | {"value": value})
    # A variable that went into an assertion has been read, unless it may be the question too.
    unread = {
        name: value
        for name, value in variables.items()
        if name not in used or meaning_of(name) == "question" or len(variables) == 1
    }
    return test | {"vars": unread, "assert": assertions}


def _in_cell(cell: str) -> Record:
    """`contains: Paris`, `latency(500)` or `is-json`. Any other text is what to equal."""
    found = _IN_A_CELL.fullmatch(cell)
    if not found or not (found[2] or found[3] is not None or _WITH_NO_VALUE.fullmatch(cell)):
        return {"type": "equals", "value": cell}
    kind, threshold, value = found[1], found[2], (found[3] or "").strip()
    return {"type": kind, "value": value, "threshold": threshold and float(threshold)}


def assertion(given: object) -> Record:
    written = plain_text(inside(given, "type") or "$ref")
    kind, value = written.replace("icontains", "contains"), inside(given, "value")
    threshold = json_value(inside(given, "threshold"))
    named = f"the assertion '{shortened(written, 40)}'"
    if inside(given, "transform") or json_value(inside(given, "weight")) == 0:
        return {UNUSED: f"{named} has a transform, or a weight of 0"}
    if kind in _CEILINGS and isinstance(threshold, int | float):
        column, unit = _CEILINGS[kind]
        return {column: threshold / unit}
    if kind not in _COLUMNS:
        return {UNUSED: f"no column stands for {named}"}
    if isinstance(value, str) and kind.endswith(("-all", "-any")):
        value = [part.strip() for part in value.split(",") if part.strip()]
    texts = value if isinstance(value, list) else [value]
    is_structure = kind == "equals" and isinstance(value, list)
    if is_structure or not texts or not all(map(_is_plain, texts)):
        return {UNUSED: f"{named} has a value that is no plain text"}
    column = _COLUMNS[kind]
    return {column: "\n".join(map(plain_text, texts)) if column == "full_marks" else texts}


def _is_plain(value: object) -> bool:
    if is_blank(value) or isinstance(value, list | dict):
        return False
    text = plain_text(value)
    return not (text.startswith(_ELSEWHERE) or "{{" in text or "{%" in text)
