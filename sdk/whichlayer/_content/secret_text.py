"""Finding secrets in running text: keys of well-known shapes, and `name=value`.

Every string of every span comes through here, so a pattern is tried only on text that holds its
cue. Each takes time linear in the text.
"""

import re
from collections.abc import Callable

from whichlayer._content.marks import MASKED
from whichlayer._content.patterns import compiled
from whichlayer._content.secret_names import is_secret, is_secret_option

SHORTEST_KEY = 15

# A key starts a word, or follows an escape such as \n or %20.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_KEY = compiled(
    _START + r"(?:sk-[\w-]{20,}|(?:xox[a-z]|xapp)-[\w-]{10,}|(?:glpat|xai|pplx|tvly)-[\w-]{20,}"
    r"|(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}|(?:gh[pousr]|github_pat|lsv2)_\w{30,}"
    r"|(?:hf|gsk|npm)_[A-Za-z0-9]{30,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}"
    r"|(?<![_-])eyJ[\w-]{8,4096}+\.[\w-]{8,}+\.[\w-]*)",
    re.ASCII,
)
# Each key or option has one of these. A pattern with a fixed first character is far quicker.
_AFTER_HYPHEN = re.compile(r"-(?:-|(?<=sk-)|(?<=xox.-)|(?<=xapp-)|[\w-]{20})", re.ASCII).search
_AFTER_UNDERSCORE = re.compile(r"_\w{16}", re.ASCII).search
_AT_CAPITAL_I = re.compile(r"I(?:A[A-Z0-9]{16}|za)").search
_AT_K = re.compile(r"k(?:e[yn]|ie)").search
_PASS = re.compile(r"pass(?:w|phrase|\\*[\"':=])").search
_WORDS = compiled(r"[a-z]{1,15}+(?:-[a-z]{1,15}+){3,}+")
_PRIVATE_KEY = compiled(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:[\w+/=\s\\:,]|-(?!----))*+(?:-----END [A-Z ]{1,40}-----)?"
)
_BEARER = re.compile(
    r"(Bearer +)(?=[A-Za-z]{0,19}[\d_~+/=-]|[A-Za-z]{20})[\w.~+/-]{11,}[\w~+/-]=*", re.ASCII
)
# The host follows the last @, since a name or a password may have one that nobody escaped.
_LOGIN = compiled(
    r"""(://[^\s:/"']{0,256}+:)(?!\d{1,5}[?#])@?[^\s/@"']{1,256}+(?:@[^\s/@"'?#,;]{0,256}+){0,8}(?=@)"""
)

_URL_KEY = compiled(r"([?&]key=)(?=[\w-]*\d)[\w-]{16,}+", re.ASCII)
_OPTION = compiled(r"""(?<![\w-])(--([a-z-]{1,40}+) )([^\s"'\\<\[$-][^\s"'\\]*+)""")
_LISTED_OPTION = compiled(r"""(["'](--[a-z-]{1,40}+)\\?["'], ?\\?["'])([^"'\\]{1,4096}+)""")
_ELEMENT = compiled(
    r"(<([\w:.-]{1,60}+)(?: [^<>]{0,200}+)?>(?:<!\[CDATA\[)?)([^<>\"]{1,4096}?)(?=(?:\]\]>)?</\2>)"
)
_SETTING = compiled(
    r"""(\b(?:name|key)=\\?["']([\w.-]{1,60}+)\\?["'] value=\\?["'])([^"'\\]{1,4096}+)"""
)

_NAMED = compiled(r"(?<![\w.-])([\w.-]++)(\\{0,7}+[\"']?)[ \t]{0,3}+(:|=(?!=))[ \t]{0,3}+")
_QUOTED = compiled(
    r"""b?(?:"((?:[^"\\\n]|\\.)*+)|'((?:[^'\\\n]|\\.)*+)|\\{1,7}+"((?:[^"\\\n]|\\++(?!["\\]))*+))"""
)
_BARE = compiled(r"""(?i:(basic|bearer|token|digest) +)?([^\s"'\\,;&<>()\[\]{}]*+)""")
_COOKIE = r"""[\w.-]{1,100}+=(?:"[^\s"\\;,]++"|'[^\s'\\;,]++'|[^\s"'\\;]*+)"""
_COOKIES = compiled(rf"{_COOKIE}(?:; ?{_COOKIE})*+")
_STAND_INS = ("[masked", "{{", "<env.")
_NO_WORD = re.compile(r"[\d_@#$%^*+=]|[a-z][A-Z]|\w-\w+-\w")


def names_a_secret(text: str) -> bool:
    """Whether some part of it could be the name of a secret."""
    lower = text.lower()
    return (
        (_AT_K(lower) is not None and _has_key_cookie_or_token(lower))
        or ("cre" in lower and ("secret" in lower or "credential" in lower))
        or ("pass" in lower and _PASS(lower) is not None)
        or ("z" in lower and "authorization" in lower)
        or "pwd" in lower
        or ('"' in lower and 'auth"' in lower)
        or ("j" in lower and "jwt" in lower)
    )


def _has_key_cookie_or_token(lower: str) -> bool:
    return "key" in lower or "cookie" in lower or lower.count("token") > lower.count("tokens")


def without_keys(text: str) -> str:
    """With each key of a well-known shape masked, and those in a URL, a command or XML."""
    has_hyphens = "-" in text and _AFTER_HYPHEN(text)
    if has_hyphens and "-----BEGIN " in text:
        text = _PRIVATE_KEY.sub(MASKED, text)
    if (
        has_hyphens
        or ("_" in text and _AFTER_UNDERSCORE(text))
        or ("I" in text and _AT_CAPITAL_I(text))
        or ("J" in text and "eyJ" in text)
    ):
        text = _KEY.sub(_unless_words, text)
    if "B" in text and "Bearer " in text:
        text = _BEARER.sub(rf"\1{MASKED}", text)
    if "@" in text and "://" in text:
        text = _LOGIN.sub(rf"\1{MASKED}", text)
    if "=" in text and "key=" in text:
        text = _URL_KEY.sub(rf"\1{MASKED}", text)
    if has_hyphens and " --" in text:
        text = _OPTION.sub(_if_secret_option, text)
    if has_hyphens and ('"--' in text or "'--" in text):
        text = _LISTED_OPTION.sub(_if_listed_secret, text)
    if "<" in text and ("</" in text or "value=" in text):
        text = _SETTING.sub(_if_secret, _ELEMENT.sub(_if_secret, text))
    return text


def _if_secret(found: re.Match[str]) -> str:
    return found[1] + MASKED if is_secret(found[2], found[3]) else found[0]


def _if_listed_secret(found: re.Match[str]) -> str:
    return found[1] + MASKED if is_secret_option(found[2], found[3]) else found[0]


def _if_secret_option(found: re.Match[str]) -> str:
    """In "pass --password to log in", the next word is prose."""
    return _if_secret(found) if _NO_WORD.search(found[3]) else found[0]


def _unless_words(found: re.Match[str]) -> str:
    """`sk-learn-pipeline-user-guide` is a page."""
    is_words = _WORDS.fullmatch(found[0]) and not found[0].startswith(("sk-proj-", "sk-ant-"))
    return found[0] if is_words else MASKED


def without_named(text: str, note: Callable[[str], None]) -> str:
    """With the value masked in `api_key=…`, `'password': '…'` and `Cookie: …`. `note` gets it."""
    pieces: list[str] = []
    done = place = 0
    while named := _NAMED.search(text, place):
        place = named.end()
        if not (names_a_secret(f"{named[1]}:") and is_secret(named[1], "a-value-long-enough")):
            continue
        start, place, is_value = _value_after(named, text)
        value = text[start:place]
        if is_value and is_secret(named[1], value) and not value.startswith(_STAND_INS):
            note(value)
            pieces += text[done:start], MASKED
            done = place
    return "".join([*pieces, text[done:]])


def _value_after(named: re.Match[str], text: str) -> tuple[int, int, bool]:
    """Where it starts and ends, and whether it is a value rather than the rest of a sentence."""
    name, at = named[1].lower(), named.end()
    if quoted := _QUOTED.match(text, at):
        return *quoted.span(quoted.lastindex or 0), True
    if "cookie" in name and (cookies := _COOKIES.match(text, at)):
        return *cookies.span(), True
    bare = _BARE.match(text, at)
    assert bare is not None
    start, word = bare.start(2), bare[2].rstrip(".")
    if word.lower() in ("none", "null", "true", "false"):
        return start, bare.end(), False
    # "Forgot your password: click the link" is prose.
    is_code = named[2] or named[3] == "=" or (bare[1] and "authorization" in name)
    return start, start + len(word), bool(is_code or (len(word) > 5 and _NO_WORD.search(word)))
