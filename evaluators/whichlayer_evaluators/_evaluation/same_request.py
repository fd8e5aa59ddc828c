"""Whether a case asks what a stored run asked, so that the run's trials can answer it."""

from pydantic_core import to_jsonable_python

from whichlayer._content import may_stand_for
from whichlayer_evaluators._model import Case, request_of


def same_request(case: Case, asked: Case | None) -> bool:
    """Whether the agent is given the same. The labels may differ."""
    if asked is None:
        return False
    kept, given = request_of(asked), request_of(case)
    return kept == given or may_stand_for(to_jsonable_python(kept), to_jsonable_python(given))
