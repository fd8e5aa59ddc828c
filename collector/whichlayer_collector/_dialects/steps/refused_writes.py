"""A write that the tool turned down in its result.

A read is never held to this: what it says of success or status is the answer that was asked for.
"""

import re
from collections.abc import Mapping
from typing import Any

from whichlayer_collector._dialects.reading import as_text, count, parsed, unquoted, unwrapped
from whichlayer_collector._dialects.steps.returned_errors import as_failed
from whichlayer_collector._trace import Ending, Step

_FLAGS = ("success", "succeeded", "successful", "issuccess", "ok")
_STATES = ("status", "state", "result", "outcome")
_HTTP_CODES = ("status", "statuscode", "httpstatus", "httpcode")
_REASONS = frozenset({"reason", "message", "msg", "detail"})
_WRAPPERS = frozenset({"result", "output", "response", "content", "structuredcontent"})
_DECISIONS = (
    (("reject", "deny", "decline", "refuse"), ("rejected", "denied", "declined", "refused")),
    (("fail",), ("failed", "failure", "unsuccessful")),
)
"""The verbs by which a call asks for a state, and the names of that state."""
_APPROVES = re.compile(r"approv|accept|allow|grant", re.IGNORECASE)
_REFUSED = re.compile(
    r"(?:failed(?!:? 0\b)|rejected|denied|declined|refused|unable to|could not|couldn['’]t"
    r"|cannot|can['’]t|not (?:found|allowed|permitted|authori[sz]ed)"
    r"|(?:permission|access) denied)\b"
    r"|(?:fail(?:ure)?|error|unsuccessful|invalid|forbidden|unauthori[sz]ed|conflict)(?:$|[:.!])"
    r"|(?:http )?[45]\d\d (?:bad|unauth|forbid|not|conflict|unprocess|too many|internal|service)"
    r"|[a-z]+ (?P<state>failed)(?:$|[:.!,])|http [45]\d\d\b"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_DEEPEST = 4


def with_refusal(write: Step) -> Step:
    """The write as failed, if its result says that it was not made."""
    if write.ending is not Ending.OK or not write.output:
        return write
    result = _unwrapped(write.output)
    if isinstance(result, Mapping):
        refused = _fields_refuse(_by_key(result), write)
    elif result in ("false", "False"):
        # It may be the new value of a switch.
        is_switch = any(value is False for value in (write.arguments or {}).values())
        refused = not is_switch and "toggle" not in write.name.lower()
    else:
        refused = isinstance(result, str) and _words_refuse(result, write)
    return as_failed(write, str(unquoted(write.output)).strip()) if refused else write


def _unwrapped(result: object) -> object:
    """Without what an MCP server or a framework puts around the tool's own result."""
    for _ in range(_DEEPEST):
        result = parsed(unwrapped(as_text(unquoted(result)) or ""))
        if not (isinstance(result, dict) and (inner := _wrapped(_by_key(result)))):
            break
        result = inner
    return result


def _wrapped(fields: Mapping[str, Any]) -> object:
    return next(iter(fields.values()), None) if fields.keys() - {"iserror"} <= _WRAPPERS else None


def _by_key(fields: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).replace("_", "").lower(): v for key, v in fields.items() if v is not None}


def _fields_refuse(fields: Mapping[str, Any], write: Step) -> bool:
    given = _by_key(write.arguments or {})
    # A field that repeats an argument is what the call asked for.
    own = {key: value for key, value in fields.items() if given.get(key) != value}
    flags = [str(own[key]).lower() for key in _FLAGS if key in own]
    if "false" in flags or "true" in flags:
        return "false" in flags
    if _is_the_changed_row(fields, given):
        return False
    # A bare "code" may be that of a door or a voucher.
    codes = (*_HTTP_CODES, *(["code"] if _REASONS & own.keys() else []))
    states = (own[key] for key in _STATES if isinstance(own.get(key), str))
    return (
        any(400 <= (count(own.get(key)) or 0) < 600 for key in codes)
        or any(_words_refuse(state.replace("_", " "), write) for state in states)
        or any(own.get(key) for key in ("error", "errors"))
    )


def _is_the_changed_row(fields: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    """A row that the call named, with the new values in it. Its status is the row's own."""
    changes = {key: value for key, value in given.items() if value != fields.get("id")}
    is_named = 0 < len(changes) < len(given) and not (_REASONS - given.keys()) & fields.keys()
    return is_named and all(fields.get(key) == value for key, value in changes.items())


def _words_refuse(text: str, write: Step) -> bool:
    said = text.strip().lower()
    if not (found := _REFUSED.match(said)):
        return False
    if said.startswith(" to ", found.end()):
        return True
    return (found["state"] or found[0].rstrip(":.!")) not in _states_asked_for(write)


def _states_asked_for(write: Step) -> set[str]:
    """As by `reject_claim`, `mark_failed`, `decision="deny"` or `approve=False`."""
    name = [word.lower() for word in _WORD.findall(write.name)]
    given = {key: v for key, v in _by_key(write.arguments or {}).items() if key not in _REASONS}
    chosen = {value.lower().replace("_", " ") for value in given.values() if isinstance(value, str)}
    if any(value is False and _APPROVES.search(key) for key, value in given.items()):
        chosen.add("reject")
    for verbs, states in _DECISIONS:
        if {*name, *chosen} & {*verbs} or {*name[-1:], *chosen} & {*states}:
            chosen.update(states)
    return chosen
