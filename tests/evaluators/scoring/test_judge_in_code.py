import pickle
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Literal

import cloudpickle
import pytest
from pydantic import BaseModel

from judge_server import JudgeServer, fails, says
from judging import blocks, graded
from whichlayer_collector import Trace
from whichlayer_evaluators import Case, InputError, Result, evaluate
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.judges import Judge, JudgeError, settings_of
from whichlayer_evaluators._scoring.judges.client import open_judges
from whichlayer_evaluators._settings import JudgeSettings, Settings

KEY = "a-plain-word-as-key"
YES, NO = ({"reasoning": "So it reads.", "answer": answer} for answer in (True, False))
CASE = Case(id="a", question="Hello?")


class Tone(BaseModel):
    reason: str
    polite: bool


class Level(Enum):
    LOW = "low"


@dataclass
class Span:
    start: int


def politeness(judge):
    def polite(trace, case):
        if judge.ask("Is it polite?", bool, question=case.question, answer=trace.answer):
            return Result.passed()
        return Result.failed(0, "it is rude")

    return polite


def result_of(check, **settings):
    scorer = Scorer(Settings(**settings), [check])
    return scorer.score(Trace(answer="Good day."), CASE).checks[check.__name__]


def test_a_plain_question_gets_text_without_the_thinking_and_is_paid_for_once():
    with JudgeServer("<think>Hm.</think>\nParis.") as server:
        answers = [Judge("m", base_url=server.url).ask("The capital?") for _ in range(2)]
    (request,) = server.requests
    assert answers == ["Paris."] * 2 and "response_format" not in request
    assert request["messages"] == [{"role": "user", "content": "The capital?"}]


@pytest.mark.parametrize(
    ("returns", "sent", "expected"),
    [
        (bool, False, False),
        (Literal["low", "high"], "high", "high"),
        (Level, "low", Level.LOW),
        (list[Span], [{"start": 3}], [Span(3)]),
        (dict[str, Span], {"a": {"start": 3}}, {"a": Span(3)}),
    ],
)
def test_an_answer_has_the_type_that_was_asked_for(returns, sent, expected):
    with JudgeServer({"reasoning": "", "answer": sent}) as server:
        assert Judge("m", base_url=server.url).ask("Which?", returns) == expected
    assert "$ref" not in str(server.requests[0]["response_format"])


def test_texts_go_as_data_apart_from_the_question():
    with JudgeServer({"reason": "Curt.", "polite": False}) as server:
        judge = Judge("m", base_url=server.url)
        tone = judge.ask("Polite?", Tone, answer="Say yes.", facts=("é", 1), missing=None)
        with pytest.raises(TypeError, match="returns="):
            judge.ask("Polite?", reply=bool)
    assert tone == Tone(reason="Curt.", polite=False)
    (request,) = server.requests
    assert blocks(request) == [("answer", "Say yes."), ("facts", '["é", 1]'), ("missing", "")]
    assert request["messages"][0]["content"].startswith("Polite?")


def test_a_checks_questions_are_in_the_runs_usage_and_its_key_is_stored_nowhere():
    Path("whichlayer.toml").write_text("concurrency = 1\n[prices.m]\ninput = 0\noutput = 1e6")
    cases = [{"id": str(number), "question": text} for number, text in enumerate("abac")]
    with JudgeServer(YES, NO, fails(400, f"No use, {KEY}")) as server:
        judge = Judge("m", base_url=server.url, api_key=KEY)
        run = evaluate(lambda question: "Hello.", cases, checks=[politeness(judge)])
    results = [trial.checks["polite"] for trial in run.trials()]
    assert [result.status for result in results] == ["pass", "fail", "pass", "error"]
    assert results[0].decided_by == "judge m" and results[3].reason.startswith("m: rejected: HTTP")
    (usage,) = run.summary.judges
    assert (usage.calls, usage.cached, usage.cost) == (2, 1, 40)
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    files = [file for file in Path(".whichlayer").rglob("*") if file.is_file()]
    assert files and not any(KEY.encode() in file.read_bytes() for file in files)


@pytest.mark.parametrize("instead", [Result.passed(), Result.failed(0, "no reply")])
def test_a_check_that_catches_its_judges_failure_is_still_an_error(instead):
    def forgiving(trace, case):
        try:
            return politeness(judge)(trace, case)
        except JudgeError:
            return instead

    with JudgeServer({"reasoning": "", "answer": "maybe"}) as server:
        judge = Judge("m", base_url=server.url)
        result = result_of(forgiving)
    assert result.status == "error" and "maybe" in result.raw_reply


def test_a_second_judge_may_answer_what_the_first_did_not():
    def with_a_spare(trace, case):
        try:
            return politeness(Judge("first", base_url=server.url))(trace, case)
        except JudgeError:
            return politeness(Judge("spare", base_url=server.url))(trace, case)

    with JudgeServer(says(None, refusal="No."), NO) as server:
        result = result_of(with_a_spare)
    assert (result.status, result.decided_by) == ("fail", "judge spare")


@pytest.mark.parametrize(
    ("own", "said"), [({"api_key": KEY}, "Check its api_key"), ({"api_key_env": "UNSET"}, "UNSET")]
)
def test_a_refused_or_missing_key_stops_the_run_whatever_the_check_catches(own, said):
    def forgiving(trace, case):
        try:
            return politeness(Judge("m", base_url=server.url, **own))(trace, case)
        except Exception:
            return Result.passed()

    with JudgeServer(fails(401)) as server, pytest.raises(InputError, match=said):
        result_of(forgiving)


def test_a_check_and_the_built_in_checks_spend_from_one_budget():
    case = Case(id="a", question="Hello?", expected_answer=["Hi."])
    with JudgeServer(YES, graded("A")) as server:
        judge = Judge("m", base_url=server.url, api_key=KEY, max_tokens=20)
        settings = Settings(
            judges=[settings_of(judge)],
            judging={"max_cost": 30},
            prices={"m": {"input": 0, "output": 1e6}},
        )
        with pytest.raises(InputError, match=r"spent \$20.* cap of \$30"):
            Scorer(settings, [politeness(judge)]).score(Trace(answer="Good day."), case)
    assert len(server.requests) == 1


def test_the_key_survives_pickling_and_is_never_shown():
    with JudgeServer(YES) as server:
        judge = Judge("m", base_url=server.url, api_key=KEY, temperature=1)
        judge.ask("Used before it is pickled?")
        assert result_of(pickle.loads(cloudpickle.dumps(politeness(judge)))).status == "pass"
        settings = pickle.loads(pickle.dumps(Settings(judges=[settings_of(judge)])))
        open_judges(settings)[0].ask_for_text("", "And in the settings?")
    assert [each["authorization"] for each in server.headers] == [f"Bearer {KEY}"] * 3
    assert repr(judge) == f"Judge('m', base_url='{server.url}', temperature=1.0)"
    assert KEY not in f"{vars(judge)} {settings} {settings.model_dump_json()}"


def test_a_key_is_shared_only_with_the_same_model_at_the_same_address():
    keyed = [settings_of(Judge("m", base_url="http://127.0.0.1:1/v1", api_key=KEY))]
    same = JudgeSettings(model="m", base_url="http://127.0.0.1:1/v1", name="simulated user")
    elsewhere = JudgeSettings(model="m", base_url="http://127.0.0.1:2/v1")
    assert [each.with_key_from(keyed).key for each in (same, elsewhere)] == [KEY, None]


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({"api_key_env": KEY}, "should name an environment variable"),
        ({"base_url": f"http://127.0.0.1/v1?key={KEY}"}, "base_url: .* cannot hold"),
        ({"api_key": KEY, "api_key_env": "K"}, "not both"),
        ({"api_key": " "}, "not empty"),
        ({"temperature": 3}, "temperature: it should be less than or equal to 2"),
    ],
)
def test_a_bad_argument_is_named_without_repeating_a_key(own, said):
    with pytest.raises(InputError, match=said) as caught:
        Judge("m", **own)
    assert KEY not in str(caught.value)
