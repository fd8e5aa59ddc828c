"""People's labels from files: one row a label, or one column a person."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from whichlayer_evaluators._cases import Entry, entries_of, identifier, text, whole_number
from whichlayer_evaluators._cases.tables import Table, is_blank, read_table
from whichlayer_evaluators._curation.calibration.joining import TrialFinder, field
from whichlayer_evaluators._curation.calibration.layout import Layout, layout_of, plain_words
from whichlayer_evaluators._curation.calibration.records import Labels, PersonsLabel
from whichlayer_evaluators._model import InputError, listed, shortened
from whichlayer_evaluators._runs import Item, Run
from whichlayer_evaluators._scoring.grades import BUILT_IN, RUBRIC, scale_of, word_of

_MOST_CATEGORIES = 20


class _Written(NamedTuple):
    """A cell that holds a label."""

    entry: Entry
    layout: Layout
    header: str
    check: str | None
    person: str

    def mark(self, check: str, item: Item, grade: int) -> tuple[PersonsLabel, Entry]:
        note = field(self.entry, self.layout, "note", lambda cell: str(cell.value).strip())
        # In a row with several people's labels, a note is nobody's in particular.
        own = len({column.person for column in self.layout.labels}) == 1
        return PersonsLabel(
            check, item, self.person, grade, note if note and own else ""
        ), self.entry


def labels_in_files(run: Run, sources: Sequence[str | Path], check: str | None = None) -> Labels:
    """`check` is that of labels which name none, and leaves out those which name another."""
    settings, trials = run._details.settings, TrialFinder(run)
    checks = list(dict.fromkeys([*dict(run._details.layers), *BUILT_IN]))
    check = check and known_check(check, checks)
    tables = _tables(sources)
    marks = []
    for stem, table in tables.items():
        entries = entries_of(table, ())
        of_results = any(plain_words(h).startswith("doc") for h in entries[0].row.cells)
        layout = layout_of(entries, checks, scale_of(check or _default(of_results), settings).read)
        if "case" not in layout.roles and not any(entry.has("question") for entry in entries):
            raise InputError(f"{table.name}: no column says which case. Add 'case' or 'question'.")
        for written in _written(entries, layout, stem):
            entry, document = written.entry, field(written.entry, layout, "document", identifier)
            try:
                own = known_check(written.check or check or _default(bool(document)), checks)
            except InputError as error:
                raise entry.refuse(str(error)) from None
            if check not in (None, own):
                continue
            if not (written.check or check):
                table.warnings.add(f"the labels are taken to be of {own}. If not, give --check.")
            if (key := trials.find(entry, layout)) is None:
                continue
            if own == "relevance" and document is None:
                raise entry.refuse("relevance is of a search result. Give its id in 'document'.")
            grade = entry.read_header(written.header, scale_of(own, settings).read)
            if grade is not None:
                item = Item(*key, document if own == "relevance" else None)
                marks.append(written.mark(own, item, grade))
    labels = _once_each(marks, tables.values())
    if not labels.marks:
        why = labels.warnings[-1] if labels.warnings else "Check the files and --check."
        raise InputError(f"no label is about run '{run.name}'. {why}")
    doubts = []
    for name in dict.fromkeys(mark.check for mark in labels.marks):
        if name not in dict(run._details.layers):
            raise InputError(f"run '{run.name}' has no {name}. Score it again with a judge.")
        best = max(mark.grade for mark in labels.marks if mark.check == name)
        if scale_of(name, settings) is RUBRIC and best == 1:
            doubts.append(f"no label of {name} is 2. On a rubric, 1 means that it is partly met.")
    return Labels(labels.marks, (*labels.warnings, *doubts))


def categories_in_files(
    sources: Sequence[str | Path], only: str | None
) -> tuple[Labels, dict[str, tuple[tuple[str, ...], bool]]]:
    """Labels with no run; and for each check, its categories and whether they have an order."""
    tables = _tables(sources)
    found: defaultdict[str, list[tuple[_Written, Item, str]]] = defaultdict(list)
    for stem, table in tables.items():
        entries = entries_of(table, ())
        layout = layout_of(entries, BUILT_IN, None)
        for written in _written(entries, layout, stem):
            entry = written.entry
            case = field(entry, layout, "case", identifier) or entry.read("question", text)
            if len(tables) == 1 and "reviewer" not in layout.roles:
                # Each row is then an item, even where ids repeat.
                case = f"{case} ({entry.row.place})" if case else entry.row.place
            if case is None:
                raise entry.refuse("nothing says which item this is. Fill in 'case'.")
            trial = field(entry, layout, "trial", whole_number) or 0
            item = Item(case, trial, field(entry, layout, "document", identifier))
            check = plain_words(written.check or only or "labels")
            word = entry.read_header(written.header, word_of)
            if word and check == plain_words(only or check):
                found[check].append((written, item, word))
    marks, categories = [], {}
    for check, cells in found.items():
        if scale := BUILT_IN.get(check):
            categories[check] = scale.grades, True
            places = [w.entry.read_header(w.header, scale.read) or 0 for w, _, _ in cells]
        else:
            grades, _ = categories[check] = _categories({word for _, _, word in cells})
            places = [grades.index(word) for _, _, word in cells]
        marks += [w.mark(check, item, at) for (w, item, _), at in zip(cells, places, strict=True)]
    return _once_each(marks, tables.values()), categories


def known_check(name: str, checks: Sequence[str]) -> str:
    for check in checks:
        if plain_words(check) == plain_words(name):
            return check
    raise InputError(
        f"the run has no check '{shortened(name)}'. Give one of {listed(checks, most=40)}."
    )


def _default(of_results: bool) -> str:
    return "relevance" if of_results else "correctness"


def _categories(words: set[str]) -> tuple[tuple[str, ...], bool]:
    if len(words) > _MOST_CATEGORIES:
        raise InputError(
            f"the labels have {len(words):,} different values, such as {listed(sorted(words))}. "
            f"Use at most {_MOST_CATEGORIES}."
        )
    if all(re.fullmatch("[0-9]|10", word) for word in words):
        numbers = list(map(int, words))
        return tuple(map(str, range(min(numbers), max(numbers) + 1))), True
    return tuple(sorted(words)), False


def _tables(sources: Sequence[str | Path]) -> dict[str, Table]:
    """By the name that a file's labels go under when it names nobody."""
    tables = [read_table(source, prefer="id") for source in dict.fromkeys(sources)]
    stems = [Path(table.name).stem for table in tables]
    names = stems if len(set(stems)) == len(stems) else [table.name for table in tables]
    return dict(zip(names, tables, strict=True))


def _written(entries: Sequence[Entry], layout: Layout, stem: str) -> Iterator[_Written]:
    reviewers = [field(entry, layout, "reviewer", text) for entry in entries]
    for entry, reviewer in zip(entries, reviewers, strict=True):
        for column in layout.labels:
            if is_blank(entry.row.cells.get(column.header)):
                continue
            person = column.person or " ".join((reviewer or stem).casefold().split())
            check = column.check or field(entry, layout, "check", text)
            yield _Written(entry, layout, column.header, check, person)


def _once_each(marks: Iterable[tuple[PersonsLabel, Entry]], tables: Iterable[Table]) -> Labels:
    firsts: dict[tuple[str, Item, str], tuple[PersonsLabel, Entry]] = {}
    for mark, entry in marks:
        first, place = firsts.setdefault((mark.check, mark.item, mark.person), (mark, entry))
        if first.grade != mark.grade:
            raise entry.refuse(
                f"case '{shortened(mark.item.case)}' has another {mark.check} label in "
                f"{place.table.name}, {place.row.place}. Remove one; if two people gave them, "
                "name each in a column 'reviewer'."
            )
    warnings = tuple(warning for table in tables for warning in table.warnings.all())
    return Labels(tuple(mark for mark, _ in firsts.values()), warnings)
