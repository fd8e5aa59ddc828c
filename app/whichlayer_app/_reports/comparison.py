"""A comparison for the terminal, for a pull request, and for programs."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import groupby

import orjson
from rich.console import Group, RenderableType

from whichlayer_app._reports import comparison_words as say
from whichlayer_app._reports.markup import markdown_command, markdown_table, markdown_text
from whichlayer_app._reports.sentences import command_line
from whichlayer_app._reports.terminal import Page, command, labelled, plain, table
from whichlayer_evaluators._decisions.comparison import Comparison, Pair

_FORMAT = 1
_COLOURS = {"worse": "red", "better": "green"}
_MOST_IN_MARKDOWN = 20


def render_comparison(comparison: Comparison, *, full: bool = False) -> Page:
    """About a screen, unless `full`."""
    blocks: list[RenderableType | None] = []
    if comparison.differences:
        heading = plain("Not like for like", "bold yellow")
        blocks.append(Group(heading, *_differences(comparison)))
    several = len(comparison.pairs) > 1
    if several:
        blocks += [plain(say.ranking_headline(comparison), "bold"), _grid(say.ranking(comparison))]
    for pair in comparison.pairs:
        blocks.append(render_change(pair))
        if full or not several:
            blocks += map(_grid, _grids(pair, full=full))
    iccs = None if several and not full else say.iccs(comparison)
    ending: list[RenderableType] = [plain(iccs)] if iccs else []
    if not full:
        ending.append(plain("--full shows every metric, scenario and case.", "dim"))
    ending += _explain_command(comparison)
    return Page(*blocks, Group(*ending) if ending else None)


def _differences(comparison: Comparison) -> Iterator[RenderableType]:
    for topic, group in groupby(comparison.differences, lambda each: each.topic):
        alike = list(group)
        yield labelled(((topic.capitalize(), plain(each.detail)) for each in alike), 12)
        yield from (command(line) for each in alike for line in each.commands)


def render_change(pair: Pair) -> Group:
    """The answer alone."""
    headline = plain(say.headline(pair), f"bold {_COLOURS.get(pair.verdict, '')}".strip())
    return Group(headline, *map(plain, say.details(pair)))


def render_metrics(pair: Pair, most: int) -> Group | None:
    return _grid(replace(say.metrics(pair, most), rest=""))


def _grids(pair: Pair, *, full: bool) -> Iterator[say.Grid]:
    yield say.metrics(pair, None if full else 4)
    yield say.scenarios(pair, None if full else 4)
    for title, cases in ("Regressed", pair.regressed), ("Improved", pair.improved):
        yield say.cases(title, cases, None if full else 3, 300 if full else 60)


def _grid(grid: say.Grid) -> Group | None:
    made = table(*grid.headers)
    for row in grid.rows:
        verdict = row[grid.headers.index("Verdict")] if "Verdict" in grid.headers else ""
        made.add_row(*map(plain, row), style=_COLOURS.get(verdict))
    parts: list[RenderableType] = [made] if grid.rows else []
    parts += [plain(grid.rest, "dim")] if grid.rest else []
    return Group(*parts) if parts else None


def _explain_command(comparison: Comparison) -> Iterator[RenderableType]:
    pair = comparison.pairs[0]
    reference = next(run.reference for run in comparison.ranking if run.name == pair.new)
    if reference is not None and pair.regressed and len(comparison.pairs) == 1:
        worst = pair.regressed[0]
        verb = f"explain --trial {worst.trial}" if worst.new_graded > 1 else "explain"
        yield command(command_line(verb, reference, worst.case))


def comparison_markdown(comparison: Comparison, *, full: bool = False) -> Iterator[str]:
    yield "\n\n".join(_markdown_blocks(comparison, None if full else _MOST_IN_MARKDOWN)) + "\n"


def _markdown_blocks(comparison: Comparison, most: int | None) -> Iterator[str]:
    yield "# Comparison"
    if comparison.differences:
        said = (
            f"> - {d.topic.capitalize()}: {markdown_text(d.detail)}" for d in comparison.differences
        )
        yield "\n".join(["> **Not like for like**", *said])
        yield from (markdown_command(line) for d in comparison.differences for line in d.commands)
    if len(comparison.pairs) > 1:
        yield f"**{markdown_text(say.ranking_headline(comparison))}**"
        yield from _markdown_grid(say.ranking(comparison))
    for pair in comparison.pairs:
        yield f"## {markdown_text(pair.new)} against {markdown_text(pair.base)}"
        yield f"**{markdown_text(say.headline(pair))}**"
        yield from map(markdown_text, say.details(pair))
        yield from _markdown_grid(say.metrics(pair, None))
        yield from _markdown_grid(say.scenarios(pair, None))
        yield from _markdown_grid(say.cases("Regressed", pair.regressed, most, 200))
        yield from _markdown_grid(say.cases("Improved", pair.improved, most, 200))
    if iccs := say.iccs(comparison):
        yield markdown_text(iccs)


def _markdown_grid(grid: say.Grid) -> Iterator[str]:
    if grid.rows:
        headers = [f">{markdown_text(h[1:])}" if h[0] == ">" else h for h in grid.headers]
        yield markdown_table(headers, grid.rows)
    if grid.rest:
        yield markdown_text(grid.rest)


def comparison_json(comparison: Comparison) -> Iterator[str]:
    whole = {"format": _FORMAT, **asdict(comparison)}
    yield orjson.dumps(whole, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
