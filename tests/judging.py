"""Short ways to score a trial with judges, and to script what they say."""

import re

from judge_server import JudgeServer
from whichlayer_evaluators._scoring.checks import built_in_checks
from whichlayer_evaluators._scoring.diagnosis import Findings, diagnose
from whichlayer_evaluators._scoring.judges.client import open_judges
from whichlayer_evaluators._scoring.verifier import OfflineVerifier
from whichlayer_evaluators._settings import Settings


def checks_at(url, judges=({"model": "judge-a"},), judging=None, **fields):
    """With no cache, so that every question shows as a request."""
    settings = Settings(
        judges=[{"base_url": url, "retries": 0, **judge} for judge in judges],
        judging={"cache": False, **(judging or {})},
        **fields,
    )
    return {c.name: c for c in built_in_checks(settings, OfflineVerifier(), open_judges(settings))}


def judged(names, a_trace, a_case, *script, **settings):
    """The results of the named checks, then the requests that they made."""
    with JudgeServer(*script) as server:
        checks = checks_at(server.url, **settings)
        return *(checks[name](a_trace, a_case) for name in names.split()), server.requests


def diagnosed(a_trace, a_case, *script, judging=None, **settings):
    with JudgeServer(*script) as server:
        checks = checks_at(server.url, judging={"claims": "none", **(judging or {})}, **settings)
        results = {name: check(a_trace, a_case) for name, check in checks.items()}
    layers = {name: check.layer for name, check in checks.items()}
    return diagnose(Findings(a_trace, a_case, results, layers))


def graded(grade, reasoning="Because."):
    return {"reasoning": reasoning, "grade": grade}


def ranked(*grades):
    return {"results": [{"id": f"r{i}", **graded(g, f"Why {i}.")} for i, g in enumerate(grades, 1)]}


def verdict(id, *quotes, verdict=None):
    """Supported where it has quotes, each a document's id and words."""
    return {
        "id": id,
        "reasoning": f"Why {id}.",
        "quotes": [{"document": document, "text": text} for document, text in quotes],
        "verdict": verdict or ("supported" if quotes else "unsupported"),
    }


def verdicts(*each):
    return {"claims": list(each)}


def blocks(request):
    """The label and text of each block in a request."""
    user = request["messages"][1]["content"]
    found = re.findall(r"<([\w-]+)-([0-9a-f]{12})>\n(.*?)\n</\1-\2>", user, re.DOTALL)
    return [(label, text) for label, _, text in found]
