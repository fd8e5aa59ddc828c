"""Short ways to write chat logs, and to score them as an answers file."""

import json
from itertools import count
from pathlib import Path

from making import score_answers
from whichlayer_collector._store import Store
from whichlayer_evaluators._cases import read_answers
from whichlayer_evaluators._settings import Settings

PROFILE = {"methods": [{"method": "card_4451"}, {"method": "paypal_7730"}]}
TOOLS = {"writes": ["refund", "cancel_*", "update_*"], "hand_offs": ["transfer_to_human"]}

_ids = count(1)


def user(text):
    return [{"role": "user", "content": text}]


def reply(text):
    return [{"role": "assistant", "content": text}]


def system(text):
    return [{"role": "system", "content": text}]


def call(name, result, **arguments):
    id = f"call_{next(_ids)}"
    asked = {"id": id, "function": {"name": name, "arguments": json.dumps(arguments)}}
    content = result if isinstance(result, str) else json.dumps(result)
    return [
        {"role": "assistant", "content": None, "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": id, "content": content},
    ]


def action(name, **arguments):
    return {"name": name, "arguments": arguments}


def row(*parts, **labels):
    return {"messages": [message for part in parts for message in part], **labels}


def trials_in(path, tools=TOOLS, **settings):
    with Store.open() as store:
        file = read_answers(path, None)
        run = score_answers(file, Settings(traces=tools, **settings), store, name=None, source=path)
        return list(run.trials())


def scored_rows(*rows, **options):
    lines = (json.dumps({"id": f"c{n}", **each}) for n, each in enumerate(rows, 1))
    Path("logs.jsonl").write_text("\n".join(lines))
    return trials_in("logs.jsonl", **options)


def scored(*parts, tools=TOOLS, **labels):
    [trial] = scored_rows(row(*parts, **labels), tools=tools)
    return trial


def status(trial, check):
    return str(trial.checks[check].status)
