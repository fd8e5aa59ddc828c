"""The files that a new project starts from."""

from pathlib import Path

from whichlayer_evaluators._cases import write_cases
from whichlayer_evaluators._model import Case, InputError, RelevantDoc
from whichlayer_evaluators._settings.loading import FILE_NAME, find_settings

_GOLDEN_SET = "golden.csv"
_SETTINGS = f"""\
# Settings for whichlayer. All are optional, and paths start from this folder.
# To use a commented setting, remove the "# " before it and before its [section].

cases = "{_GOLDEN_SET}"

# trials = 3                       # tries for each case; the default is 1
# concurrency = 4                  # trials at a time
# timeout = 120                    # seconds for one turn of a trial
# require_citations = true         # every claim must cite something
# checks = ["checks.py:is_polite"] # your own checks
# setup = "agent.py:resources"     # a context manager, entered once for a run

# Tools that only read, that change something, and that call in a person.
# In an evaluation, only those that read run.
# [traces]
# read_only = ["lookup_*", "search_docs"]
# writes = ["issue_refund", "cancel_*"]
# hand_offs = ["transfer_to_human"]

# What a tool that writes gives in place of running.
# [stubs]
# issue_refund = {{ status = "queued" }}

# Short names for agents, as in: whichlayer run support
# [targets]
# support = "agent.py:support"

# Ceilings for the cases that state none.
# [limits]
# max_steps = 8
# max_seconds = 30

# The lowest score that passes a check.
# [thresholds]
# precision = 0.3

# What each outcome costs you. A report ranks the layers by these costs.
# [costs]
# wrong = 10
# missed = 3

# Rules on the route. Repeat the section for more.
# [[constraints]]
# scenario = "refunds"
# must_consult = ["policies"]
# never_call = ["issue_refund"]
"""
_CASES = (
    Case(
        id="refund-time",
        question="How long does a refund take?",
        must_include=("5 business days",),
        relevant_docs=(RelevantDoc(ids=("refund-policy",)),),
        expected_sources=("policies",),
        should_escalate=False,
        scenario="refunds",
    ),
    Case(
        id="order-refund",
        question="Can I still return order A-1042?",
        must_include=("30 days", "12 March"),
        relevant_docs=(RelevantDoc(ids=("returns-policy",)),),
        expected_sources=("policies", "orders"),
        should_escalate=False,
        scenario="refunds",
    ),
    Case(
        id="shipping-cost",
        question="What does express shipping cost?",
        expected_answer=("$12.50",),
        relevant_docs=(RelevantDoc(ids=("shipping-rates", "shipping-faq")),),
        should_escalate=False,
        scenario="shipping",
    ),
    Case(
        id="shipping-abroad",
        question="do u ship to norway",
        must_include=("Norway",),
        must_not_include=("free shipping",),
        should_escalate=False,
        scenario="shipping",
    ),
    Case(
        id="no-answer",
        question="Will your prices go up next year?",
        should_escalate=True,
        scenario="unanswerable",
    ),
)


def write_starter(folder: Path) -> list[Path]:
    """Write the files that are missing, and return them. Settings that exist are left to rule."""
    settings_file, golden_file = folder / FILE_NAME, folder / _GOLDEN_SET
    found = find_settings(folder)
    names_cases = found and isinstance(found[1], dict) and found[1].get("cases")
    written = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not found:
            with settings_file.open("x", encoding="utf-8") as file:
                file.write(_SETTINGS)
            written.append(settings_file)
    except OSError as error:
        raise InputError(f"{settings_file}: cannot be written: {error.strerror}.") from None
    taken = golden_file.exists() or golden_file.is_symlink()
    if not taken and (not names_cases or names_cases == _GOLDEN_SET):
        write_cases(_CASES, golden_file)
        written.append(golden_file)
    return written
