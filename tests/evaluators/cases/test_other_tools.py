"""Golden sets and answers files in other tools' formats."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whichlayer_collector import Turn
from whichlayer_evaluators import Case, InputError
from whichlayer_evaluators._cases import read_answers, read_cases, read_corpus
from whichlayer_evaluators._model import RelevantDoc, ToolCall

Q, A, TEXT = (
    "What does a locker cost?",
    "$4",
    "A locker costs $4; towels are free. Ask at the desk.",
)
CALL = ToolCall(name="price", arguments={"item": "locker", "days": 1})
USE = {"id": "c1", "name": "price", "args": CALL.arguments, "will_continue": None}


def saved(data, name="g.json"):
    if name.endswith(".csv"):
        with Path(name).open("w", newline="") as file:
            csv.writer(file).writerows([data[0], *(row.values() for row in data)])
    elif name.endswith(".jsonl"):
        Path(name).write_text("\n".join(map(json.dumps, data)))
    else:
        Path(name).write_text(data if isinstance(data, str) else json.dumps(data))
    return name


def labels(case):
    return {
        column: value
        for column, value in case
        if value != getattr(Case(question=""), column)
        and column not in ("id", "metadata", "should_escalate")
    }


def parts(*texts):
    return {"role": "user", "parts": [{"text": text, "function_call": None} for text in texts]}


def content(text):
    return {"content": [{"text": text}]}


def said(role, text):
    return {"role": role, "content": text}


ADK_TURN = {
    "invocation_id": "i1",
    "user_content": parts(Q),
    "final_response": {"parts": [{"text": "Look it up.", "thought": True}, {"text": A}]},
    "intermediate_data": {"tool_uses": [USE], "intermediate_responses": []},
}
ADK_EVENTS = [
    {"author": "desk", "content": {"role": "model", "parts": [{"functionCall": USE}]}},
    {"author": "desk", "content": {"parts": [{"functionResponse": {"name": "price"}}]}},
]
ADK_CAMEL_TURN = {
    "userContent": parts(Q),
    "finalResponse": parts(A),
    "intermediateData": {"invocationEvents": ADK_EVENTS},
}
OLDER_ADK = {
    "query": Q,
    "reference": A,
    "expected_tool_use": [{"tool_name": "price", "tool_input": CALL.arguments}],
}
BEDROCK_TURN = {"prompt": content(Q), "referenceResponses": [content(A)]}
SESSION = {"app_name": "gym", "user_id": "u", "state": {}}
PASSAGE, TOOL = {"relevant_passages": (TEXT,)}, {"expected_tools": (CALL,)}
GOLDEN_SETS = {
    "azure.jsonl": ([{"query": Q, "context": TEXT, "ground_truth": A}], PASSAGE),
    "azure.csv": ([{"query": Q, "context": TEXT, "ground_truth": A}], PASSAGE),
    "azure-truth.jsonl": ([{"question": Q, "truth": A}], {}),
    "bedrock.jsonl": (
        [{"prompt": Q, "referenceResponse": A, "category": "fees"}],
        {"scenario": "fees"},
    ),
    "bedrock-rag.jsonl": (
        [{"conversationTurns": [BEDROCK_TURN | {"referenceContexts": [content(TEXT)]}]}],
        PASSAGE,
    ),
    "adk.evalset.json": (
        {"eval_cases": [{"eval_id": "a", "conversation": [ADK_TURN], "session_input": SESSION}]},
        TOOL,
    ),
    "adk-camel.json": ({"evalCases": [{"evalId": "a", "conversation": [ADK_CAMEL_TURN]}]}, TOOL),
    "adk-older.json": ([{"name": "a", "data": [OLDER_ADK], "initial_session": SESSION}], TOOL),
    "adk.test.json": ([OLDER_ADK], TOOL),
    "llama.json": (
        {"examples": [{"query": Q, "reference_contexts": [TEXT], "reference_answer": A}]},
        PASSAGE,
    ),
    "llama-responses.json": ({"queries": {"q": Q}, "responses": {"q": A}}, {}),
    "langsmith.jsonl": (
        [{"inputs": {"question": Q, "site": "north"}, "outputs": {"answer": A}, "metadata": {}}],
        {"inputs": {"site": "north"}},
    ),
    "langsmith-any-names.json": ([{"inputs": {"ask": Q}, "outputs": {"gold": A}}], {}),
    "langsmith.csv": ([{"input_question": Q, "output_answer": A}], {}),
    "langsmith-cells.csv": (
        [{"inputs": json.dumps({"query": Q}), "outputs": json.dumps({"output": A})}],
        {},
    ),
    "langsmith-chat.jsonl": (
        [
            {
                "inputs": {"input": [["human", "Hi"], {"type": "human", "data": {"content": Q}}]},
                "outputs": {"output": {"type": "ai", "data": {"content": A}}},
            }
        ],
        {"history": (Turn("user", "Hi"),)},
    ),
    "promptfoo.csv": (
        [{"ask": Q, "__expected1": A, "__expected2": "icontains-all: locker, day"}],
        {"must_include": ("locker", "day")},
    ),
    "promptfoo.json": ([{"vars": {"query": Q}, "assert": [{"type": "equals", "value": A}]}], {}),
    "grist.csv": (
        [{"gds_question": Q, "gds_answer": A, "question_scenario": "fees"}],
        {"scenario": "fees"},
    ),
    "grist.json": (
        {"records": [{"id": 1, "fields": {"gds_question": Q, "gds_answer": ["L", A]}}]},
        {},
    ),
    "grist-columns.json": ({"manualSort": [1], "question": [Q], "reference": [["L", A]]}, {}),
    "lists.json": ({"questions": [Q], "ground_truths": [A]}, {}),
    "data-frame.json": ({"query": {"0": Q}, "context": {"0": TEXT}, "truth": {"0": A}}, PASSAGE),
}


@pytest.mark.parametrize("name", GOLDEN_SETS)
def test_a_golden_set_loads_with_its_labels_and_no_warning(name):
    data, more = GOLDEN_SETS[name]
    golden = read_cases(saved(data, name))
    assert list(map(labels, golden.cases)) == [{"question": Q, "expected_answer": (A,), **more}]
    assert golden.warnings == ()


@pytest.mark.parametrize(
    "header", ["ask,__EXPECTED", "Input_Question,Output_Answer", "query,truth"]
)
def test_another_tools_header_is_found_below_a_title(header):
    [case] = read_cases(saved(f"Lockers,\n\n{header}\n{Q},{A}\n", "g.txt")).cases
    assert labels(case) == {"question": Q, "expected_answer": (A,)}


def test_records_given_in_python_are_read_in_the_same_way():
    [case] = read_cases([{"inputs": {"question": Q}, "outputs": {"answer": "[1, 2]"}}]).cases
    assert labels(case) == {"question": Q, "expected_answer": ("[1, 2]",)}


def test_our_own_columns_win_over_other_tools_names():
    row = {"question": Q, "query": "locker", "inputs": {"query": "x"}, "reference": A, "truth": "B"}
    golden = read_cases([row | {"outputs": "x", "conversation": "c7", "vars": "x"}])
    assert labels(golden.cases[0]) == {
        "question": Q,
        "inputs": {"query": "x"},
        "expected_answer": (A,),
    }
    assert golden.warnings == ("cases: 'truth' is not read, because 'reference' is there.",)
    file = {"prompt": "Be brief.", "name": "gym", "data": [{"query": Q}, {"query": "Open?"}]}
    assert [case.question for case in read_cases(saved(file)).cases] == [Q, "Open?"]


HIT = {"content": {"text": TEXT}, "location": {"type": "S3", "s3Location": {"uri": "s3://b/fees"}}}
BEDROCK_OUTPUT = {"text": "Four.", "retrievedPassages": {"retrievalResults": [HIT]}}
ASSERTS = {"vars": {"question": Q}, "assert": [{"type": "factuality", "value": A}]}
ANSWERS = {
    "azure.jsonl": [{"query": Q, "ground_truth": A, "response": "Four.", "context": TEXT}],
    "azure-result.json": {
        "rows": [
            {"inputs.query": Q, "inputs.ground_truth": A, "outputs.f1.f1_score": 0.5}
            | {"outputs.response": "Four.", "outputs.context": TEXT}
        ],
        "metrics": {},
    },
    "bedrock.jsonl": [{"conversationTurns": [BEDROCK_TURN | {"output": BEDROCK_OUTPUT}]}],
    "bedrock-result.jsonl": [
        {"conversationTurns": [{"inputRecord": BEDROCK_TURN, "output": BEDROCK_OUTPUT}]}
    ],
    "bedrock-model.jsonl": [
        {"prompt": Q, "referenceResponse": A, "contexts": [TEXT]}
        | {"modelResponses": [{"response": "Four.", "modelIdentifier": "m"}]}
    ],
    "langsmith.csv": [
        {"inputs": json.dumps({"question": Q}), "reference_outputs": json.dumps({"answer": A})}
        | {"outputs": json.dumps({"answer": "Four.", "contexts": [TEXT]})}
    ],
    "langsmith-frame.csv": [
        {"inputs.question": Q, "reference.answer": A, "outputs.answer": "Four."}
        | {"outputs.contexts": json.dumps([TEXT])}
    ],
    "promptfoo.json": {
        "results": {
            "results": [
                {"testCase": ASSERTS | {"contexts": [TEXT]}, "response": {"output": "Four."}}
            ]
        }
    },
}


@pytest.mark.parametrize("name", ANSWERS)
def test_an_answers_file_loads_with_its_references_and_documents(name):
    found = read_answers(saved(ANSWERS[name], name), None)
    assert labels(found.golden.cases[0]) == {"question": Q, "expected_answer": (A,)}
    [answer] = found.answers
    assert (answer.answer, [document.text for document in answer.documents]) == ("Four.", [TEXT])
    assert found.warnings == ()


def test_azures_graded_documents_are_labels_and_its_hits_are_ranked_by_score():
    grades = [{"document_id": id, "query_relevance_label": n} for id, n in (("a", 3), ("b", 0))]
    hits = [{"document_id": id, "relevance_score": n} for id, n in (("b", 9), ("a", 10.5))]
    row = {"query": Q, "retrieval_ground_truth": grades, "retrieved_documents": hits}
    found = read_answers(saved([row], "a.jsonl"), None)
    assert [(d.ids, d.grade) for d in found.golden.cases[0].relevant_docs] == [
        (("a",), 3),
        (("b",), 0),
    ]
    assert [document.id for document in found.answers[0].documents] == ["a", "b"]


def test_azures_conversations_and_agent_messages_become_chat_logs():
    call = {"type": "tool_call", "tool_call_id": "c1", "name": "price", "arguments": {"days": 1}}
    result = {"type": "tool_result", "tool_result": {"fee": 4}}
    steps = [said("assistant", [call]), said("tool", [result]) | {"tool_call_id": "c1"}]
    talk = [said("user", "Towels?"), said("assistant", "Free.") | {"context": TEXT}]
    rows = [
        {"query": Q, "response": [*steps, said("assistant", [{"type": "text", "text": A}])]},
        {"conversation": {"messages": talk}},
    ]
    found = read_answers(saved(rows, "a.jsonl"), None)
    agent, conversation = found.answers
    assert [turn.content for turn in agent.messages] == [Q, "", '{"fee": 4}', A]
    assert agent.messages[1].tool_calls[0]["function"] == {
        "name": "price",
        "arguments": '{"days": 1}',
    }
    assert [turn.content for turn in conversation.messages] == ["Towels?", "Free."]
    assert ([document.text for document in conversation.documents], found.warnings) == ([TEXT], ())


def test_each_of_bedrocks_turns_is_a_case_with_its_own_history_and_citations():
    part = {"textResponsePart": {"text": "Four."}}
    cited = {"citations": [{"generatedResponsePart": part, "retrievedReferences": [HIT]}]}
    first = BEDROCK_TURN | {"output": BEDROCK_OUTPUT | cited}
    second = {"prompt": content("And towels?"), "output": {"text": "Free."}}
    found = read_answers(saved([{"conversationTurns": [first, second]}], "a.jsonl"), None)
    assert found.golden.cases[1].history == (Turn("user", Q), Turn("assistant", "Four."))
    [citation] = found.answers[0].citations
    assert (citation.document_id, citation.claim) == (found.answers[0].documents[0].id, "Four.")


def test_adks_later_turns_are_follow_ups_with_their_own_labels():
    rubric = {"rubric_id": "r", "rubric_content": {"text_property": "Is polite."}}
    hello = {"user_content": parts("Hello", "there"), "final_response": None}
    scenario = {"starting_prompt": "Hi", "conversation_plan": "Rent a locker."}
    cases = [
        {"eval_id": "talk", "conversation": [hello, ADK_TURN], "rubrics": [rubric]},
        {"eval_id": "played", "conversation": None, "conversation_scenario": scenario},
    ]
    talk, played = read_cases(saved({"eval_set_id": "s", "eval_cases": cases})).cases
    assert (talk.id, talk.question, talk.full_marks) == ("talk", "Hello\nthere", "Is polite.")
    assert list(map(labels, talk.follow_ups)) == [{"question": Q, "expected_answer": (A,), **TOOL}]
    assert labels(played) == {"question": "Hi", "simulated_user": "Rent a locker."}
    assert labels(read_cases(saved({"scenarios": [scenario]})).cases[0]) == labels(played)


CONFIGURATION = """
prompts: ["Answer: {{question}}"]
defaultTest:
  options: {provider: some-model}
  assert:
    - {type: latency, threshold: 2500}
    - {type: factuality, value: "{{ fee }}"}
tests:
  - description: lockers
    vars: {question: Fee?, fee: 4.50}
    assert:
      - {type: icontains, value: locker}
      - {type: contains-all, value: [day, "1,200"]}
      - {type: not-icontains, value: free}
      - {type: llm-rubric, value: Is brief.}
      - {type: llm-rubric, value: Is polite.}
      - {type: cost, threshold: 0.02}
"""


def test_promptfoos_plain_assertions_become_labels():
    golden = read_cases(saved(CONFIGURATION, "promptfooconfig.yaml"))
    assert labels(golden.cases[0]) == {
        "question": "Fee?",
        "expected_answer": ("4.50",),
        "must_include": ("locker", "day", "1,200"),
        "must_not_include": ("free",),
        "full_marks": "Is brief.\nIs polite.",
        "max_cost": 0.02,
        "max_seconds": 2.5,
    }
    assert golden.warnings == ()


def adk(turn, **more):
    return {"eval_id": "a", "conversation": [ADK_TURN | turn], **more}


def asserting(*assertions):
    return {"vars": {"question": Q}, "assert": list(assertions)}


@pytest.mark.parametrize(
    ("record", "named"),
    [
        (asserting({"type": "javascript", "value": "true"}), "the assertion 'javascript'"),
        (asserting({"type": "not-contains-all", "value": ["a", "b"]}), "'not-contains-all'"),
        (asserting({"type": "contains", "value": "a", "transform": "x"}), "has a transform"),
        (asserting({"type": "contains", "value": "{{ fee | upper }}"}), "no plain text"),
        (asserting(*({"type": "equals", "value": v} for v in "ab")), "has 'expected_answer'"),
        ({"vars": {"question": Q, "tone": "dry"}}, "'vars.tone'"),
        ({"question": Q, "__expected": "is-json"}, "'is-json'"),
        ({"question": Q, "__expected": "regex: \\d+"}, "'regex'"),
        (adk({}, final_session_state={"rented": True}), "'final_session_state'"),
        (adk({}, session_input=SESSION | {"state": {"day": 1}}), "'session_input.state'"),
        (adk({"intermediate_data": {"tool_uses": []}}), "expects no call"),
        (adk({"new_label": "x"}), "'conversation.new_label'"),
        (adk({"rubrics": [{"type": "TOOL_USE_QUALITY"}]}), "'rubrics'"),
        ({"inputs": {"q": Q}, "outputs": {"answer": A, "route": ["a"]}}, "'outputs.route'"),
        ({"inputs": {"q": Q}, "outputs": {"route": ["a", "b"]}}, "'outputs.route'"),
        ({"prompt": Q, "modelResponses": [{"response": "A"}] * 2}, "'modelResponses.response'"),
        ({"query": Q, "query_by": None, "reference_score": 4}, "'reference_score'"),
        ({"query": Q, "context": {"page": 3}}, "'context'"),
    ],
)
def test_a_label_that_cannot_be_used_is_named_with_its_place(record, named):
    golden = read_cases(saved([record, record | {"id": "b", "eval_id": "b"}], "g.jsonl"))
    assert any(named in w and "line 1" in w and "1 more like it" in w for w in golden.warnings)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"prompts": ["p"], "tests": "file://more.csv"}, "points to 'file://more.csv'"),
        ([ASSERTS, "file://more.yaml"], "item 2: this points to"),
        ([{"vars": {"topic": "fees", "tone": "dry"}}], "'topic' and 'tone', and no question"),
        ([{"inputs": {"a": "1", "b": "2"}, "outputs": {}}], "Name the one that the agent is asked"),
        ([adk({}), {"eval_id": "b", "conversation": "Hi"}], "no list of turns"),
        ({"questions": [Q, "Open?"], "ground_truths": [A]}, "differ in length"),
        (
            {
                "records": [
                    {"id": 1, "fields": {"question": Q}, "errors": {"reference": "KeyError"}}
                ]
            },
            "column 'reference': Grist gave",
        ),
    ],
)
def test_a_file_that_would_lose_cases_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read_cases(saved(data))


def test_a_gds_question_is_asked_with_its_context():
    row = {"gds_question": Q, "question_context": "I am a member.", "llm_answer": "Four."}
    found = read_answers(saved([row], "a.csv"), None)
    assert found.golden.cases[0].question == f"{Q} I am a member."
    assert found.answers[0].answer == "Four."


def test_grists_list_marker_is_no_id_but_airtables_first_item_is():
    def ids(id):
        record = {"id": id, "fields": {"question": Q, "relevant_docs": ["L", "XL"]}}
        return [needed.ids for needed in read_cases(saved([record])).cases[0].relevant_docs]

    assert (ids(7), ids("rec7")) == ([("XL",)], [("L",), ("XL",)])


def test_llama_indexs_retrieval_set_gives_cases_and_a_corpus():
    name = saved({"queries": {"q": Q}, "corpus": {"d": TEXT}, "relevant_docs": {"q": ["d"]}})
    [case] = read_cases(name).cases
    assert (case.id, case.question, case.relevant_docs) == ("q", Q, (RelevantDoc(ids=("d",)),))
    assert [(document.id, document.text) for document in read_corpus(name)] == [("d", TEXT)]


def test_beirs_queries_get_the_judgments_of_one_split():
    Path("set/qrels").mkdir(parents=True)
    saved([{"_id": f"0{n}", "text": f"Fee {n}?"} for n in range(3)], "set/queries.jsonl")
    header = "query-id\tcorpus-id\tscore\n"
    saved(f"{header}00\tthis or that\t2\n00\td2\t-1\n", "set/qrels/test.tsv")
    saved(f"{header}01\td3\t1\n", "set/qrels/dev.tsv")
    for source in "set", "set/queries.jsonl":
        golden = read_cases(source)
        [case] = golden.cases
        assert (case.id, case.question) == ("00", "Fee 0?")
        assert [(d.ids, d.grade) for d in case.relevant_docs] == [
            (("this or that",), 2),
            (("d2",), 0),
        ]
        assert "not 'dev.tsv'" in golden.warnings[0]
        assert "left out: 2 queries" in golden.warnings[1]
    assert [case.id for case in read_cases("set/qrels/dev.tsv").cases] == ["01"]
    saved("00 0 d1 1\n01 0 d2 1\n", "set/qrels/test.tsv")
    with pytest.raises(InputError, match=r"test\.tsv, row 2: expected two ids"):
        read_cases("set")


def test_beirs_queries_alone_load_with_a_warning():
    golden = read_cases(saved([{"_id": "q1", "text": Q}], "queries.jsonl"))
    assert (golden.cases[0].id, golden.cases[0].question) == ("q1", Q)
    assert "no qrels/test.tsv" in golden.warnings[0]


def places(value, at=()):
    yield at
    if isinstance(value, list | dict):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*at, key))


WHOLE_FILES = [data for data, _ in GOLDEN_SETS.values()] + list(ANSWERS.values())
ODD = [None, "", "x", 7, True, [], {}, [[]], [None], ["x"], [{}], {"a": {"b": 1}}, [{"role": []}]]


@settings(max_examples=120, derandomize=True)
@given(st.data())
def test_any_value_in_any_place_is_read_or_refused_by_name(tmp_path_factory, data):
    file = json.loads(json.dumps(data.draw(st.sampled_from(WHOLE_FILES))))
    *path, last = data.draw(st.sampled_from(list(places(file))[1:]))
    holder = file
    for step in path:
        holder = holder[step]
    holder[last] = data.draw(st.sampled_from(ODD))
    name = saved(file, str(tmp_path_factory.getbasetemp() / "odd.json"))
    for read in read_cases, lambda name: read_answers(name, None).golden:
        try:
            outcome = read(name).cases
        except InputError as error:
            outcome = str(error).startswith(name)
        assert outcome
