import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import whichlayer as wl
from judge_server import JudgeServer
from live_chats import REFUND, refund_chat, store_chat
from live_traffic import asked, hex_id, send
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError, evaluate
from whichlayer_evaluators._cases import question_key, read_cases, write_cases
from whichlayer_evaluators._curation.sampling import draw, read_export, write_sample
from whichlayer_evaluators._curation.sampling.user_question import UserQuestion
from whichlayer_evaluators._live.monitor import BatchScorer, Monitor
from whichlayer_evaluators._live.topics import Topics
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._settings import Settings, load_settings

TICKETS = """Support tickets, March

Ticket ID;Subject;Description;Resolution;Created at
7;Card fee;"<p>What is it &amp; why?</p>";[Draft] It is 2.9%.;2025-03-01 10:00
8;Late payout;Late payout since Monday;Fixed;2025-03-09 10:00
"""
RARE = ["giraffe", "volcano", "trumpet", "glacier", "saffron", "origami", "penguin", "comet"]
NO_TOPICS = Topics.of(Settings(), None)


def command(*arguments):
    return CliRunner().invoke(app, ["cases", *arguments], catch_exceptions=False)


def pairs(text, name="in.csv", **options):
    Path(name).write_text(text)
    return [(q.question, q.accepted_answer) for q in read_export(name, **options).questions]


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
def test_tickets_become_cases_to_review_that_check_and_draft_accept(output, monkeypatch):
    Path("in.csv").write_text(TICKETS)
    assert "1 with an accepted answer" in command("sample", "in.csv", "--output", output).stdout
    golden = read_cases(output)
    assert {c.question: (c.expected_answer, c.reviewed) for c in golden.cases} == {
        "Card fee\n\nWhat is it & why?": (("[Draft] It is 2.9%.",), False),
        "Late payout since Monday": ((), False),
    }
    assert golden.warnings == ()
    assert command("check", output).exit_code == 0
    marks = dict.fromkeys(("reasoning", "full_marks", "partial_marks", "no_marks"), "Says it.")
    with JudgeServer({**marks, "must_include": ["2.9%"]}) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        drafted = command("draft", output, "--judge", "m", "--output", "drafted.csv")
    assert "1 of them drafted" in drafted.stdout


def test_a_chat_gives_each_question_its_history_and_only_a_persons_answer():
    chat = """conversation_id,timestamp,role,message,public
a,2025-03-01 10:05,agent,Two days.,yes
a,2025-03-01 10:00,customer,Hi there,yes
b,2025-03-01 10:00,customer,What is the fee?,yes
a,2025-03-01 10:01,bot,Hello!,yes
a,2025-03-01 10:02,customer,When is my payout?,yes
a,2025-03-01 10:03,agent,A difficult customer,no
a,2025-03-01 10:06,customer,And on Sundays?,yes
a,2025-03-01 10:07,bot,Never.,yes
a,2025-03-01 10:08,customer,Thanks a lot!,yes
"""
    assert pairs(chat) == [
        ("When is my payout?", "Two days."),
        ("And on Sundays?", None),
        ("What is the fee?", None),
    ]
    said = [turn.content for turn in read_export("in.csv").questions[1].history]
    assert said == ["Hi there", "Hello!", "When is my payout?", "Two days."]


@pytest.mark.parametrize("day", ["01/02/2025", "14.03.2025", "14 Mar 2025"])
def test_a_conversation_is_put_in_order_however_its_dates_are_spelled(day):
    chat = f"chat_id,date,role,text\n1,{day} 10:05,staff,2%\n1,{day} 9:58,user,Fee?\n"
    assert pairs(chat) == [("Fee?", "2%")]


def test_a_forum_thread_gives_its_opening_question_and_the_accepted_post():
    forum = """topic_id,title,username,raw,accepted_answer
1,Fees,u1,What is the fee?,false
1,Fees,u2,No idea.,false
1,Fees,u1,Any news?,false
1,Fees,u3,It is 2.9%.,true
2,Payouts,u2,When?,false
2,Payouts,HelpBot,Never.,true
"""
    assert pairs(forum) == [("Fees\n\nWhat is the fee?", "It is 2.9%."), ("Payouts\n\nWhen?", None)]


def test_messages_may_be_a_list_in_the_conversations_record():
    messages = [{"role": "user", "content": "Fee?"}, {"role": "support", "content": "2.9%"}]
    export = {"conversations": [{"id": 1, "messages": messages}]}
    assert pairs(json.dumps(export), "in.json") == [("Fee?", "2.9%")]


@pytest.mark.parametrize(
    "text",
    [
        "question,actual_output\nFee?,Free\n",
        "question,answer,contexts\nFee?,Free,x\n",
        "question,expected_answer,answer\nFee?,,Free\n",
        "question,answer,accepted\nFee?,Free,no\n",
        "question,response,model\nFee?,Free,m\n",
        "user_input,response\nFee?,Free\n",
        "chat_id,role,text\n1,user,Fee?\n1,assistant,Free\n",
        "chat_id,role,text\n1,user,Fee?\n1,agent,Free\n",
        "chat_id,text\n1,Fee?\n1,Free\n",
        "role,text\nuser,Fee?\nassistant,Free\n",
    ],
)
def test_what_an_ai_may_have_said_is_no_reference(text):
    assert pairs(text) == [("Fee?", None)]


def test_options_name_the_columns_and_the_staff():
    assert pairs("Frage,Antwort\nFee?,2%\n", question="frage", answer="Antwort") == [("Fee?", "2%")]
    chat = "chat_id,sender,text\n1,u1,Fee?\n1,desk,2%\n"
    assert pairs(chat) == [("Fee?", None)]
    assert "--staff" in read_export("in.csv").warnings[0]
    assert pairs(chat, staff=["Desk"]) == [("Fee?", "2%")]


def test_since_keeps_the_recent_questions():
    Path("in.csv").write_text(TICKETS)
    command("sample", "in.csv", "--since", "2025-03-05")
    assert [case.metadata["origin"] for case in read_cases("sample.csv").cases] == ["8"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\n1,2\n", [], "Name the one that does in --question"),
        ("question,date\nFee?,01/02/2025\n", ["--since", "7d"], "'01/02/2025' is not a clear time"),
        ("question\nFee?\n", ["--common", "80"], "from 0 to 1"),
        ("question\nFee?\n", ["--bot", "x"], "no role or author is called 'x'"),
        ("question\nFee?\n", ["--cases", "in.csv"], "already has"),
        ("question\nFee?\n", ["--output", "in.csv"], "this file exists"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(text, options, message):
    Path("in.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        command("sample", "in.csv", *options)
    assert Path("in.csv").read_text() == text
    assert not Path("sample.csv").exists()


def test_four_in_five_are_common_and_the_seed_alone_decides_which():
    texts = [f"Refund order {n}" for n in range(90)] + RARE
    users = [UserQuestion(text, "") for text in texts]

    def drawn(questions, seed):
        sample = draw(questions, NO_TOPICS, None, size=20, seed=seed)
        return [each.asked.question for each in sample.drawn]

    assert sum(text in RARE for text in drawn(users, 1)) == 4
    assert drawn(users, 1) == drawn(users[::-1], 1) != drawn(users, 2)


@settings(max_examples=40)
@given(st.lists(st.text('aAb ?=[,"\n', max_size=5).map("q{}z".format), max_size=20), st.data())
def test_a_sample_reads_back_with_no_repeat_and_no_known_question(tmp_path_factory, texts, data):
    texts = [*texts, "Fee?", "Payout?"]
    size = data.draw(st.integers(1, 25))
    golden = read_cases([{"question": "fee"}])
    path = tmp_path_factory.mktemp("sample") / "out.csv"
    write_sample(draw([UserQuestion(t, "") for t in texts], NO_TOPICS, golden, size=size), path)
    keys = [question_key(case.question) for case in read_cases(path).cases]
    others = set(map(question_key, texts)) - {"fee"}
    assert len(keys) == len(set(keys) & others) == min(size, len(others))


AGENT = """
import whichlayer as wl

wl.init()

@wl.agent
def agent(question, history=()):
    if "link" in question:
        raise RuntimeError("down")
    return "Made up."

agent("And on Sundays?", history=[{"role": "user", "content": "When is my payout?"}])
for question in "I forgot my password", "Reset password please", "Password reset link expired":
    try:
        agent(question)
    except RuntimeError:
        pass
"""


def test_live_traffic_is_reported_by_topic_and_sampled_without_trials_or_answers():
    Path("whichlayer.toml").write_text('cases = "g.csv"\n[topics]\nPayouts = ["Late payout"]\n')
    Path("g.csv").write_text("question\nWhere is my payout?\n")
    subprocess.run([sys.executable, "-c", AGENT], check=True)

    @wl.agent
    def agent(question):
        return "Yes."

    evaluate(agent, [{"question": "Is this a trial?"}])
    command("sample")
    cases = {case.question: case for case in read_cases("sample.csv").cases}
    assert len(cases) == 4
    assert cases["And on Sundays?"].history[0].content == "When is my payout?"
    assert cases["And on Sundays?"].scenario == "Payouts"
    assert "Made up" not in Path("sample.csv").read_text()

    with Store.open() as store:
        project = load_settings()
        Monitor(store, project, BatchScorer(store, project, Topics.of(project, None))).once()
    shown = CliRunner().invoke(app, ["monitor", "--topics"], catch_exceptions=False).stdout
    assert re.search(r"password.* 3 +75% +33% \(1/3\) +0% \(0/3\) +0\n", shown)
    assert re.search(r"Payouts +1 +25% .* 1\n", shown)
    assert "password" in shown.partition("does not cover")[2]


@pytest.mark.parametrize("output", ["out.csv", "out.yaml"])
def test_live_conversations_are_filled_in_unless_the_agent_was_probably_wrong(output):
    with Store.open() as store:
        store_chat(store, 10, *refund_chat("1042"))
        store_chat(store, 20, *refund_chat("2077"))
        send(store, asked(1))
        store.queue.add(hex_id(22), "thumbs_down")
    assert "2 filled in with what the agent did\n  1 left blank" in (
        command("sample", "--since", "1970-01-01", "--output", output).stdout
    )
    golden = read_cases(output)
    fee, refund, disliked = sorted(golden.cases, key=lambda case: case.metadata["origin"])
    assert (golden.warnings, {case.reviewed for case in golden.cases}) == ((), {False})
    assert (fee.must_include, fee.relevant_docs[0].ids) == (("2.9%",), ("fees",))
    assert [each.question for each in refund.follow_ups] == ["Refund order 1042.", "Yes."]
    assert (refund.expected_actions, refund.must_include) == ((REFUND,), ("$45.50",))
    assert refund.metadata["labels_from"] == "agent"
    assert (len(disliked.follow_ups), disliked.expected_actions) == (2, None)
    assert (disliked.must_include, disliked.should_escalate) == ((), None)
    assert disliked.metadata["doubts"] == "The user gave turn 3 a thumb down."


def test_a_question_with_a_nul_is_written_so_that_it_reads_back():
    write_cases([Case(id="a", question="refund \0 x")], "odd.csv")
    assert read_cases("odd.csv").cases[0].question == "refund \ufffd x"
