"""Scoring an answers file."""

from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from whichlayer_evaluators._cases import AnswersFile
from whichlayer_evaluators._evaluation.shares import BatchWriter
from whichlayer_evaluators._evaluation.starting import choose_name, create_run
from whichlayer_evaluators._evaluation.writer import OnStart, OnTrial
from whichlayer_evaluators._runs import Details, Run, current_commit, given_grades, reported_trace
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


def score_answers(
    file: AnswersFile,
    settings: Settings,
    store: "Store",
    *,
    name: str | None,
    source: str,
    on_start: OnStart | None = None,
    on_trial: OnTrial | None = None,
) -> Run:
    """Score each row of the file at `source`. A case with no row is one ungraded trial."""
    # The rest of a URL may hold a secret.
    target = PurePosixPath(urlsplit(source).path).name if "://" in source else source
    named = choose_name(name, Path(target).stem or "answers")
    scorer = Scorer(settings, grades=given_grades(store, settings, file.golden.cases))
    cases = {case.id: case for case in file.golden.cases}
    answered = {answer.case_id for answer in file.answers}
    unanswered = [case for case in cases.values() if case.id not in answered]
    details = Details(
        kind="answers",
        target=target,
        commit=current_commit(Path.cwd()),
        golden_set=file.golden.fingerprint,
        golden_file=file.golden.file,
        cases=len(cases),
        planned_trials=len(file.answers) + len(unanswered),
        layers=tuple(scorer.layers.items()),
        settings=settings,
        settings_folder=settings.root.resolve(),
        target_folder=Path.cwd(),
    )
    run = create_run(store, named, details, cases.values(), scorer)
    if on_start is not None:
        on_start(run)
    hints = settings.hints
    with BatchWriter(run, scorer, on_trial) as writer:
        for answer in file.answers:
            case = cases[answer.case_id]
            if answer.problem is None:
                writer.add(case, answer.trial, reported_trace(answer, case, hints), recorded=answer)
            else:
                writer.add_missing(case, answer.trial, answer.problem)
        for case in unanswered:
            writer.add_missing(case, 0, "the answers file has no row for this case")
    return writer.finish()
