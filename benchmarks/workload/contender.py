"""Scores a file of samples with one tool, in that tool's own environment, and prints the time.

    python contender.py TOOL SAMPLES JUDGE_URL

Imports and the first samples, which load the rest, are not timed. Any socket but the judge's is
refused, in case a tool's switch for telemetry stops working.
"""

import asyncio
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Row = dict[str, Any]
Score = Callable[[list[Row]], list[float]]
"""Gives the means of faithfulness, recall and precision."""

CHECKS = "faithfulness", "recall", "precision"
WARM_UP = 3
QUIET = {
    "RAGAS_DO_NOT_TRACK": "true",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "ERROR_REPORTING": "0",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_OFFLINE": "1",
    "DO_NOT_TRACK": "1",
}


def whichlayer(_url: str) -> Score:
    """The three checks, from plain values to results in memory, as the others are asked to."""
    from whichlayer import Document
    from whichlayer_collector import Step, StepKind, Trace
    from whichlayer_evaluators._model import Case
    from whichlayer_evaluators._scoring.scorer import Scorer
    from whichlayer_evaluators._settings import Settings

    scorer = Scorer(Settings())

    def one(row: Row) -> list[Any]:
        needed = {"ids": [f"plan-{row['case']}"]}
        labels = {"question": row["question"], "relevant_docs": [needed]}
        case = Case.model_validate({"id": str(row["case"]), **labels})
        hits = tuple(Document(id, text) for id, text in row["passages"].items())
        search = Step(kind=StepKind.RETRIEVAL, name="search", documents=hits)
        trace = Trace(question=row["question"], answer=row["answer"], steps=(search,))
        return [result.score for result in scorer.results(CHECKS, trace, case).values()]

    return lambda rows: _means([one(row) for row in rows])


def whichlayer_in_full(_url: str) -> Score:
    """All that `score` does: read the rows, run every check, save and total the run."""
    from whichlayer_evaluators import _evaluation

    def score(rows: list[Row]) -> list[float]:
        answers = [
            {
                "question": row["question"],
                "answer": row["answer"],
                "relevant_docs": [f"plan-{row['case']}"],
                "documents": [{"id": id, "text": text} for id, text in row["passages"].items()],
            }
            for row in rows
        ]
        totals = _evaluation.score(answers=answers).summary.checks
        wanted = [totals[name] for name in CHECKS]
        if any(total.passed + total.failed != len(rows) for total in wanted):
            sys.exit(f"not every sample was scored: {wanted}")
        return [total.mean or 0 for total in wanted]

    return score


def ragas(url: str) -> Score:
    from openai import AsyncOpenAI
    from ragas.llms import llm_factory
    from ragas.metrics.collections import ContextPrecision, ContextRecall, Faithfulness

    llm = llm_factory("instant", client=AsyncOpenAI(base_url=url, api_key="none"))
    faithful, recall, precision = Faithfulness(llm), ContextRecall(llm), ContextPrecision(llm)
    loop = asyncio.new_event_loop()

    async def one(row: Row) -> list[float]:
        given = {"user_input": row["question"], "retrieved_contexts": [*row["passages"].values()]}
        results = await asyncio.gather(
            faithful.ascore(response=row["answer"], **given),
            recall.ascore(reference=row["reference"], **given),
            precision.ascore(reference=row["reference"], **given),
        )
        return [result.value for result in results]

    return lambda rows: _means([loop.run_until_complete(one(row)) for row in rows])


def deepeval(url: str) -> Score:
    """At its leanest: no closing reason, which is one more call, and no progress bar."""
    from deepeval import metrics
    from deepeval.models.llms.openai_model import OpenAIModel
    from deepeval.test_case import LLMTestCase

    # It asks for a schema only of models that it knows.
    model = OpenAIModel("gpt-4.1", api_key="none", base_url=url, http_client=_one_connection())
    kinds = "FaithfulnessMetric", "ContextualRecallMetric", "ContextualPrecisionMetric"
    each = [getattr(metrics, k)(model=model, include_reason=False, async_mode=False) for k in kinds]

    def one(row: Row) -> list[float]:
        case = LLMTestCase(
            input=row["question"],
            actual_output=row["answer"],
            expected_output=row["reference"],
            retrieval_context=[*row["passages"].values()],
        )
        return [metric.measure(case, _show_indicator=False) for metric in each]

    return lambda rows: _means([one(row) for row in rows])


def _one_connection() -> object:
    """Without it DeepEval builds a client for each call, and is timed loading certificates."""
    from openai import DefaultHttpxClient

    return DefaultHttpxClient()


def _means(scores: list[list[float]]) -> list[float]:
    return [statistics.fmean(column) for column in zip(*scores, strict=True)]


TOOLS = {tool.__name__: tool for tool in (whichlayer, whichlayer_in_full, ragas, deepeval)}


def main() -> None:
    tool, samples, url = sys.argv[1:]
    judge = "127.0.0.1", urlsplit(url).port

    def only_the_judge(event: str, details: tuple[Any, ...]) -> None:
        connects = event in ("socket.connect", "socket.sendto") and details[1] != judge
        if connects or (
            event == "socket.getaddrinfo" and details[0] not in (judge[0], b"127.0.0.1")
        ):
            raise PermissionError(f"{tool} may reach only the judge: {event} {details}")

    os.environ.update(QUIET, OPENAI_BASE_URL=url, OPENAI_API_KEY="none")
    sys.addaudithook(only_the_judge)
    rows = json.loads(Path(samples).read_text())
    score = TOOLS[tool](url)
    score(rows[:WARM_UP])
    started, cpu = time.perf_counter(), time.process_time()
    means = score(rows[WARM_UP:])
    times = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - started}
    print(json.dumps({"version": version(tool.partition("_")[0]), "means": means, **times}))


if __name__ == "__main__":
    main()
