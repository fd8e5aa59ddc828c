"""The table of other tools' formats. To add a tool, add an entry.

A header that is only another name for a column belongs in `columns.py`.
"""

from dataclasses import replace
from functools import partial

from whichlayer_evaluators._cases.columns import CASE_COLUMNS
from whichlayer_evaluators._cases.other_tools import promptfoo, records, values
from whichlayer_evaluators._cases.other_tools.mapping import Convert, ToolFormat

_QUESTIONS = ("question", "query", "input", "user_input", "messages", "message", "prompt", "?")
_REPLIES = ("answer", "output", "response", "reference", "result", "messages", "content")
_REFERENCES = ("expected_answer", "expected_output", "ground_truth", "expected", *_REPLIES)
_OWN_LABELS = [c for c in CASE_COLUMNS if c not in ("id", "question", "inputs", "metadata")]


def _question_in(key: str) -> dict[str, Convert]:
    return {f"{key}.{name}": values.question for name in _QUESTIONS}


def _labels_in(key: str) -> dict[str, str | Convert]:
    reference = partial(values.reply, "expected_answer")
    own = {f"{key}.{column}": column for column in _OWN_LABELS}
    named = {f"{key}.{name}": reference for name in _REFERENCES}
    return {**own, **named, f"{key}.?": partial(values.only_text, "expected_answer")}


_AZURE = "Azure AI Evaluation"
_ADK = ToolFormat(
    tool="Google ADK",
    marks=("conversation.*.user_content", "conversation_scenario.starting_prompt"),
    rows="eval_cases",
    turns="conversation",
    join=records.with_follow_ups,
    fields={
        "eval_id": "id",
        "user_content.parts.*": partial(values.spoken_part, "question"),
        "final_response.parts.*": partial(values.spoken_part, "expected_answer"),
        "intermediate_data.tool_uses": values.expected_calls,
        "intermediate_data.invocation_events.*.content.parts.*.function_call": values.expected_call,
        "rubrics.*": values.rubric,
        "conversation_scenario.starting_prompt": "question",
        "conversation_scenario.conversation_plan": "simulated_user",
        "starting_prompt": "question",
        "conversation_plan": "simulated_user",
    },
    unused=("session_input.state", "initial_session.state", "final_session_state", "user_persona"),
    ignored=(
        *("role", "author", "invocation_id", "creation_timestamp", "app_name", "user_id"),
        *("app_details", "tool_responses", "function_response", "thought_signature"),
    ),
)
_OLDER_ADK = replace(
    _ADK,
    marks=("data.*.query data.*.expected_tool_use", "data.*.query initial_session"),
    turns="data",
    fields={
        "name": "id",
        "query": "question",
        "reference": "expected_answer",
        "expected_tool_use": values.expected_calls,
    },
    unused=(*_ADK.unused, "expected_intermediate_agent_responses"),
)
_NO_DOCUMENTS = "!documents !contexts !retrieved_context_ids"
_NOT_OURS = f"!question !answer !messages {_NO_DOCUMENTS}"
_LANGSMITH = ToolFormat(
    tool="LangSmith",
    marks=tuple(f"{keys} {_NOT_OURS}" for keys in ("inputs", "inputs.~", "input_~ output_~")),
    rows="examples",
    prepare=records.langsmith_example,
    question_in="inputs",
    fields={**_question_in("inputs"), "inputs.chat_history": "history", **_labels_in("outputs")},
    unused=("attachments",),
    kept=("inputs",),
)
BEIR = ToolFormat(
    tool="BEIR",
    marks=(f"_id text !title {_NOT_OURS}",),
    fields={"text": "question", "metadata.answer": partial(values.reply, "expected_answer")},
    kept=("metadata",),
)

# Each that fits is applied, in this order.
FORMATS = (
    ToolFormat(
        tool=_AZURE,
        marks=("inputs.query~ !question", "inputs.conversation~", "inputs.ground_truth~"),
        rows="rows",
        prepare=records.azure_result,
    ),
    ToolFormat(
        tool=_AZURE,
        marks=(
            *("conversation.messages.*.role !messages", "messages.*.content.*.tool_result"),
            *("query.*.role", "response.*.role"),
        ),
        prepare=records.azure_conversation,
        fields={
            "messages": values.azure_log,
            "query": values.question,
            "conversation.messages": values.azure_log,
            "conversation.context": partial(values.passages, "contexts"),
        },
        unused=("tool_calls",),
    ),
    # Beside a response, the context is what was retrieved. Alone, it is what should be.
    ToolFormat(
        tool=_AZURE,
        marks=tuple(
            f"context {others} {_NO_DOCUMENTS}"
            for others in ("response", "query answer", "answer ground_truth", "answer truth")
        ),
        fields={"context": partial(values.passages, "contexts")},
    ),
    ToolFormat(
        tool=_AZURE,
        marks=("query context !answer !__expected", "truth context !answer"),
        fields={"context": partial(values.passages, "relevant_passages")},
    ),
    ToolFormat(
        tool=_AZURE,
        marks=("retrieval_ground_truth", "retrieved_documents.*.relevance_score"),
        fields={
            "retrieval_ground_truth": values.graded_documents,
            "retrieved_documents": values.scored_documents,
        },
    ),
    ToolFormat(
        tool="Bedrock",
        marks=("conversation_turns.*.prompt", "conversation_turns.*.input_record"),
        prepare=records.bedrock_result,
        turns="conversation_turns",
        join=records.row_for_each_turn,
        fields={
            "prompt.content.*.text": "question",
            "reference_responses": values.bedrock_references,
            "reference_contexts.*.content.*.text": partial(values.passages, "relevant_passages"),
            "output.text": "answer",
            "output.retrieved_passages.retrieval_results": values.bedrock_documents,
            "output.retrieved_results.retrieval_results": values.bedrock_documents,
            "output.citations.*": values.bedrock_citation,
        },
        ignored=("model_identifier", "knowledge_base_identifier", "results"),
    ),
    ToolFormat(
        tool="Bedrock",
        marks=("prompt reference_response", "model_responses.*.response", "input_record.prompt"),
        prepare=records.bedrock_result,
        fields={"category": "scenario", "model_responses.0.response": "answer"},
        ignored=("model_identifier", "stop_reason"),
    ),
    _ADK,
    replace(_ADK, marks=("starting_prompt !question",), rows="scenarios"),
    _OLDER_ADK,
    replace(
        _OLDER_ADK,
        marks=("query expected_tool_use",),
        turns=None,
        note="Google ADK plays these rows as one conversation, but here each is a case. "
        'If they depend on each other, wrap them: [{"name": "...", "data": [the rows]}].',
    ),
    ToolFormat(tool="LlamaIndex", unpack=records.llama_index_queries),
    ToolFormat(
        tool="LlamaIndex",
        marks=("query query_by", "query reference_answer", "query reference_contexts"),
        rows="examples",
        unused=("reference_score", "reference_feedback"),
    ),
    # In an experiment's export, the outputs are the agent's.
    replace(
        _LANGSMITH,
        marks=("inputs reference_outputs !question", "input~ reference.~ !question"),
        fields={
            **_question_in("inputs"),
            "inputs.chat_history": "history",
            **_labels_in("reference_outputs"),
            **{f"outputs.{name}": partial(values.reply, "answer") for name in _REPLIES},
            "outputs.documents": "documents",
            "outputs.contexts": "contexts",
            "outputs.?": partial(values.only_text, "answer"),
        },
    ),
    _LANGSMITH,
    ToolFormat(
        tool="promptfoo",
        marks=(
            f"vars {_NOT_OURS}",
            "test_case.vars",
            "assert.*.type",
            "vars assert",
            "__expected~",
        ),
        unpack=promptfoo.tests,
        prepare=promptfoo.test_case,
        question_in="vars",
        fields={
            **_question_in("vars"),
            "assert.*": promptfoo.assertion,
            "provider_output": "answer",
            "__provider_output": "answer",
        },
        unused=("options.transform", "threshold", "scenarios", "__prefix", "__suffix"),
        ignored=("provider",),
    ),
    BEIR,
    ToolFormat(
        tool="Grist",
        marks=("gds_question",),
        prepare=records.with_question_context,
        fields={"llm_answer": "answer"},
    ),
)
