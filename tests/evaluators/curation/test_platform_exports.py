"""Questions and references from exports of Slack, Discourse and Zendesk."""

import json
from pathlib import Path

import pytest

from whichlayer_evaluators._curation.sampling import read_export


def export(data, name="in.json", **options):
    Path(name).write_text(data if isinstance(data, str) else json.dumps(data))
    return read_export(name, **options)


def pairs(found):
    return [(each.question, each.accepted_answer) for each in found.questions]


def message(second, user, text, thread=None, **more):
    own = {"type": "message", "user": user, "text": text, "ts": f"17000000{second:02}.000100"}
    return own | ({"thread_ts": f"17000000{thread:02}.000100"} if thread else {}) | more


ASKED = [
    message(1, "U1", "<@U1> has joined the channel", subtype="channel_join"),
    message(
        2,
        "U1",
        "<!here> Is <https://gym.test/?a=1&amp;copy=2|the sauna> open, <@U2>? See <#C1|news>",
        thread=2,
        replies=[{"user": "U2", "ts": "1700000004.000100"}],
    ),
]
REPLIES = [
    message(3, "U9", "A ticket was opened.", thread=2, bot_id="B1"),
    message(4, "U2", "Under Hours &gt; Sauna.", thread=2, user_profile={"real_name": "Desk"}),
]
SAUNA = (
    "@here Is the sauna (https://gym.test/?a=1&copy=2) open, @Desk? See #news",
    "Under Hours > Sauna.",
)


def test_slack_gives_clean_questions_and_peoples_replies_but_no_notices():
    found = export([*ASKED, *REPLIES, message(5, "U3", "Are towels free?")])
    assert (pairs(found), found.warnings) == ([SAUNA, ("Are towels free?", None)], ())
    assert pairs(export([*ASKED, *REPLIES], bots=["U2"])) == [(SAUNA[0], None)]


def test_a_slack_thread_goes_on_in_the_next_days_file():
    Path("help").mkdir()
    export(ASKED, "help/2025-03-01.json")
    later = export([*REPLIES, message(5, "U3", "Are towels free?")], "help/2025-03-02.json")
    assert pairs(later) == [("Are towels free?", None)]
    assert "start is missing" in later.warnings[0]
    assert pairs(read_export("help")) == [SAUNA, ("Are towels free?", None)]


def post(number, username, text, **more):
    own = {"id": number, "topic_id": 7, "post_number": number, "post_type": 1}
    when = {"created_at": f"2025-03-01T10:0{number}:00.000Z"}
    return own | when | {"username": username, "cooked": text} | more


QUOTE = '<aside class="quote"><blockquote><p>Is it open?</p></blockquote></aside>'
POSTS = [
    post(1, "member", "<p>Is the sauna open?</p>"),
    post(2, "desk", "<p>Stall this one.</p>", post_type=4, staff=True),
    post(3, "desk", f"{QUOTE}\n<p>Until 9 &amp; no later.</p>", staff=True),
    post(4, "desk", "<p>Closed the topic.</p>", post_type=3, staff=True),
]


@pytest.mark.parametrize("solved", [False, True])
@pytest.mark.parametrize("form", ["topic", "topics", "latest"])
def test_discourse_gives_the_staffs_answer_without_whispers_or_quotes(form, solved):
    posts = [p | ({"accepted_answer": p["id"] == 3} if solved else {}) for p in POSTS]
    topic = {"id": 7, "title": "Sauna", "post_stream": {"posts": posts, "stream": [1, 2, 3, 4]}}
    topic["suggested_topics"] = [{"id": 9, "title": "Welcome"}]
    latest = {"latest_posts": [p | {"topic_title": "Sauna"} for p in reversed(posts)]}
    found = export({"topic": topic, "topics": [topic], "latest": latest}[form])
    assert pairs(found) == [("Sauna\n\nIs the sauna open?", "Until 9 & no later.")]
    assert found.warnings == ()


def test_a_discourse_topic_that_was_cut_short_is_warned_of():
    topic = {"id": 7, "title": "Sauna", "post_stream": {"posts": POSTS[:1], "stream": [1, 2]}}
    assert "more posts than the file" in export(topic).warnings[0]


@pytest.mark.parametrize(
    "people",
    [
        {"requester": {"id": 1, "role": "end-user"}, "assignee": {"id": 2, "role": "agent"}},
        {"requester_id": 1, "assignee_id": 2},
    ],
)
@pytest.mark.parametrize("is_listed", [False, True])
def test_zendesk_gives_the_agents_public_reply_as_the_reference(people, is_listed):
    said = [
        (1, "Is the sauna open?", True),
        (3, "And on Sundays?", True),
        (2, "Ask the manager.", False),
        (-1, "We got your request.", True),
        (2, "Until 9, every day.", True),
    ]
    comments = [{"author_id": id, "body": body, "public": public} for id, body, public in said]
    ticket = {"id": 5, "subject": "Sauna", "description": said[0][1], "comments": comments}
    ticket |= people | {"collaborator_ids": [3]}
    found = export({"tickets": [ticket], "users": [{"id": 1}]} if is_listed else ticket)
    assert pairs(found) == [("Sauna\n\nIs the sauna open?\nAnd on Sundays?", "Until 9, every day.")]
    assert (found.questions[0].origin, found.warnings) == ("5", ())
