"""An agent may return what its framework or model client gave it."""

from types import SimpleNamespace as Result

import pytest
from anthropic.types import Message
from langchain_core.messages import AIMessage, HumanMessage
from openai.types.chat import ChatCompletion

from whichlayer._content import words_of

SAID = "It is $15."
REPLY = {"role": "assistant", "content": SAID}


@pytest.mark.parametrize(
    "result",
    [
        ChatCompletion.construct(choices=[{"message": REPLY}]),
        Message.construct(role="assistant", content=[{"type": "text", "text": SAID}]),
        {"messages": [HumanMessage("Fee?"), AIMessage([{"type": "text", "text": SAID}])]},
        Result(message={"role": "assistant", "content": [{"text": SAID}]}, metrics={"tokens": 9}),
        Result(final_output=SAID, input="Fee?"),
        Result(response=Result(**REPLY)),
    ],
)
def test_its_last_reply_is_the_answer(result):
    assert words_of(result) == SAID


@pytest.mark.parametrize(
    "result",
    [{"message": SAID, "intent": "fees"}, {"raw": SAID}, {"messages": [SAID]}],
)
def test_a_structured_answer_is_no_reply(result):
    assert words_of(result) is None


def test_a_state_that_ends_with_the_users_message_has_no_reply():
    assert words_of({"messages": [AIMessage(SAID), HumanMessage("And abroad?")]}) == ""
