"""What an HTTP target sent back, for `explain`."""

from collections.abc import Iterator

from rich.text import Text

from whichlayer_app._reports.number_formats import duration
from whichlayer_app._reports.terminal import plain
from whichlayer_evaluators._model import Trial, counted, shortened

_MOST_RESULTS = 50


def exchange_rows(trial: Trial) -> Iterator[tuple[str, Text]]:
    if (exchange := trial.exchange) is None:
        return
    status = "no reply" if exchange.status is None else f"HTTP {exchange.status}"
    facts = [f"{status} in {duration(exchange.seconds)}"]
    if exchange.requests > 1:
        facts.append(f"the last of {exchange.requests} requests")
    if exchange.api_version:
        facts.append(f"API version {shortened(exchange.api_version)}")
    if exchange.result_count is not None:
        facts.append(counted(exchange.result_count, "result"))
        scored = len(trial.recorded.documents or ()) if trial.recorded else 0
        if scored < exchange.result_count:
            facts.append(f"scored on the top {scored}")
    yield "Endpoint", plain(", ".join(facts))
    if exchange.synthesis_model:
        how = ", ".join([exchange.synthesis_model, *exchange.synthesis_adjustments])
        yield "Synthesis", plain(exchange.problem or f"answered by {how}")
    for rank, result in enumerate(exchange.results[:_MOST_RESULTS], 1):
        known = filter(None, [result.title, result.url, result.date])
        if line := "  ".join(shortened(each, 300) for each in known):
            yield "Results", plain(f"{rank:>2}. {line}")
    if later := exchange.results[_MOST_RESULTS:]:
        yield "Results", plain(f"    and {len(later):,} more", "dim")
