"""`whichlayer cases sample`."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whichlayer_app._cli.filters import read_time
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import tell

if TYPE_CHECKING:
    from whichlayer_evaluators._curation.sampling import QuestionSample, SampledCase

_RECENT = "30d"


def sample(
    file: Annotated[
        str | None,
        typer.Argument(
            help="Tickets, forum posts or chat: a file, folder or URL. Default: the store."
        ),
    ] = None,
    output: Annotated[Path, typer.Option(metavar="FILE", help="A new file.")] = Path("sample.csv"),
    size: Annotated[int, typer.Option(metavar="N", min=1, help="How many questions.")] = 50,
    common: Annotated[
        float, typer.Option(metavar="SHARE", help="From common topics; the rest from rare ones.")
    ] = 0.8,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed, the same sample.")] = 0,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="An age or a date. Default: 30d, or all of a file."),
    ] = None,
    cases: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The golden set. Default: `cases` in the settings."),
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The file's questions or messages.")
    ] = None,
    answer: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The file's accepted answers.")
    ] = None,
    staff: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A role or author whose replies may be references."),
    ] = None,
    bot: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A role or author whose replies never are."),
    ] = None,
) -> None:
    """Draw a random sample of recent questions, as a golden set to review.

    Repeats and questions that the golden set has are left out, and each case gets reviewed=no.
    A live conversation is filled in with its turns, documents, actions and key facts.
    """
    from whichlayer_app._reports import harmless
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._cases import golden_set, read_cases
    from whichlayer_evaluators._cases.tables import require_new_sheet
    from whichlayer_evaluators._curation.new_cases import kept_cases
    from whichlayer_evaluators._curation.sampling import (
        case_of_live,
        draw,
        live_questions,
        read_export,
        write_sample,
    )
    from whichlayer_evaluators._live.topics import Topics
    from whichlayer_evaluators._settings import golden_of, load_settings

    if not 0 <= common <= 1:
        raise InputError("--common is a share from 0 to 1, such as 0.8.")
    if file is None and (question or answer or staff or bot):
        raise InputError("--question, --answer, --staff and --bot describe a file. Name the file.")
    since_ns = read_time("--since", since or _RECENT)
    require_new_sheet(output)
    settings = load_settings()
    golden = golden_of(settings) if cases is None else read_cases(cases)
    if file is None:
        with open_store() as store:
            questions = live_questions(store, settings, since_ns)
            made_in_review = [each.case for each in kept_cases(store) if each.reviewed]
        lack = f"the store has no live question since {since or _RECENT}. Give an earlier --since"
        lack += ", or an export of tickets, forum posts or chat."
    else:
        export = read_export(
            file,
            question=question,
            answer=answer,
            staff=staff or (),
            bots=bot or (),
            since_ns=since_ns if since else None,
        )
        for warning in export.warnings:
            tell(f"warning: {warning}")
        questions, made_in_review = export.questions, []
        lack = f"the export has no question{f' since {since}' if since else ' from a user'}."
    if not questions:
        raise InputError(lack)
    topics = Topics.of(settings, golden)
    if made_in_review:
        golden = golden_set([*(golden.cases if golden else ()), *made_in_review])
    drawn = draw(questions, topics, golden, size=size, common=common, seed=seed)
    if file is None:
        with open_store() as store:
            made = write_sample(drawn, output, partial(case_of_live, store, settings))
    else:
        made = write_sample(drawn, output)
    next_steps = _after_live(made) if file is None else _after_an_export(made)
    typer.echo(harmless("\n".join([*_lines(drawn, len(made), output, size, common), *next_steps])))


def _lines(
    sample: "QuestionSample", count: int, output: Path, size: int, common: float
) -> Iterator[str]:
    from whichlayer_evaluators._model import counted

    often = min(count, sum(each.common for each in sample.drawn))
    newest = "the newest " if sample.cut else ""
    yield (
        f"Wrote {counted(count, 'case')} to {output}, "
        f"from {newest}{counted(sample.questions, 'question')}."
    )
    yield f"  {often:,} from common topics, {count - often:,} from rare ones"
    if count < size:
        yield f"  fewer than {size:,}, because there are no others"
    elif often != round(size * common):
        yield f"  the {'common' if often < size * common else 'rare'} topics had no more"
    if sample.repeats or sample.known:
        repeats = counted(sample.repeats, "repeat")
        yield f"  left out: {repeats}, and {sample.known:,} that have a case"


def _after_an_export(made: "Sequence[SampledCase]") -> Iterator[str]:
    answered = sum(bool(each.case.expected_answer) for each in made)
    yield f"  {answered:,} with an accepted answer" + (
        "" if answered else ". If a column holds them, name it in --answer."
    )
    yield "Read each case, write or mend its expected_answer, and set its reviewed to yes."
    if answered:
        yield "To have a judge draft facts from the answers, see: whichlayer cases draft --help"


def _after_live(made: "Sequence[SampledCase]") -> Iterator[str]:
    from whichlayer_evaluators._model import listed

    yield f"  {sum(each.from_the_agent for each in made):,} filled in with what the agent did"
    if doubted := sum(bool(each.doubts) for each in made):
        yield f"  {doubted:,} left blank, as the agent was probably wrong: see the column doubts"
    if tools := dict.fromkeys(name for each in made for name in each.undeclared_tools):
        yield (
            f"Some lack their actions, as it is not known which of {listed(tools)} write."
            " List the tools that do in whichlayer.toml, as writes under [traces]."
        )
    yield "The agent may have been wrong. Correct each case, and set its reviewed to yes."
    yield "It is quicker in the browser: run whichlayer serve, and open Review, Golden cases."
