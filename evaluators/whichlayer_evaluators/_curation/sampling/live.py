"""Recent questions from the store."""

from itertools import islice

from whichlayer_collector._dialects import assemble
from whichlayer_collector._store import Search, Store
from whichlayer_evaluators._curation.sampling.asked import Asked
from whichlayer_evaluators._curation.sampling.drawing import MOST_QUESTIONS
from whichlayer_evaluators._live.monitor import TRIAL, why_left_out
from whichlayer_evaluators._settings import Settings

_BATCH = 200


def live_questions(store: Store, settings: Settings, since_ns: int) -> list[Asked]:
    """The newest, whether or not the monitor has scored them.

    One whose answer the user did not wait for was asked all the same.
    """
    store.summaries.refresh()
    hints = settings.hints
    ids = (summary.trace_id for summary in store.summaries.all(Search(since_ns=since_ns)))
    found: list[Asked] = []
    while len(found) <= MOST_QUESTIONS and (batch := list(islice(ids, _BATCH))):
        for packed in store.backlog.read(batch):
            spans = [] if packed.is_trial else packed.spans()
            for trace in assemble(spans, hints, priced=False) if spans else ():
                question = (trace.question or "").strip()
                if question and why_left_out(trace, spans) != TRIAL:
                    found.append(Asked(question, trace.id, trace.history, None, trace.start_ns))
    return found
