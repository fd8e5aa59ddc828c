"""Which names hold a secret."""

import re
from functools import lru_cache

from whichlayer._content.patterns import compiled

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OPTION = re.compile(r"--(?!no-)[\w-]{1,40}")
_ALONE = ("password", "passwd", "passphrase", "secret", "authorization", "cookie", "credential")
_KEYS = "api access secret private subscription signing encryption auth master account client app"
_KEYS += " admin license ssh webhook openai anthropic azure aws cohere gemini google mistral stripe"
_LOGINS = "db database user admin root smtp mail ftp proxy redis mysql postgres pg"
_TOKENS = "api access auth refresh id session bearer security subscription secret private bot csrf"
_ENDINGS = (
    *_ALONE,
    *(f"{kind}key" for kind in _KEYS.split()),
    *(f"{kind}token" for kind in _TOKENS.split() if kind != "id"),
)
_PAIRS = frozenset({*_ENDINGS, "idtoken", "pwd", "jwt", *(f"{of}pas" for of in _LOGINS.split())})
# `prior_authorization` and `secret_santa` may hold a sentence. `secret_answer` holds the secret.
_EVERYDAY = ("authorization", "credential")
_THE_SECRET = frozenset(
    {"value", "answer", "phrase", "text", "string", "raw", "plain", "hash", "header", "new", "old"}
    | {"confirm", "confirmation", "again", "repeat", "current", "data", "input", "field", "word"}
)
_PLAIN = r"(?:[A-Z]?[a-z'’-]{1,20}+|[A-Z]{1,5}+|[$€£]?\d{1,6}+%?)[,.;:!?]?"
_SENTENCE = compiled(rf"(?!Basic |Bearer |Token ){_PLAIN}(?: {_PLAIN})++")
# `password_policy` and `api_key_env` say something about a secret, and are none.
_ABOUT = frozenset(
    {"at", "count", "date", "enabled", "env", "expiry", "length", "name", "policy", "required"}
    | {"status", "type"}
)
_NO_CREDENTIAL = frozenset(
    {"page", "next", "prev", "previous", "continuation", "pagination", "paging", "cursor", "sync"}
    | {"resume", "idempotency", "stop", "start", "end", "eos", "bos", "pad", "first", "last"}
)
_SHORTEST_TOKEN = 12
_LONGEST_NAME = 200


def is_secret(name: str, value: object) -> bool:
    """Whether this value, under this name, is to be masked.

    A flag or an empty value gives nothing away. A `token` may be a word of a model's or a
    currency, so unless its name says that it is a credential, it must be as long as one.
    """
    kind = _kind(name if len(name) <= _LONGEST_NAME else name[-_LONGEST_NAME:])
    if kind is None or value is None or isinstance(value, bool):
        return False
    if kind == "doubtful" and isinstance(value, str) and " " in value:
        return not _SENTENCE.fullmatch(value)
    if kind == "login":
        return isinstance(value, list | tuple) and len(value) == 2
    if kind == "token":
        return isinstance(value, str) and len(value) >= _SHORTEST_TOKEN and " " not in value
    return not (isinstance(value, str | bytes | list | tuple | dict) and not value)


def is_secret_option(option: object, value: object) -> bool:
    """Of two neighbours in a command's list of arguments, as in `"--password", "…"`."""
    return (
        isinstance(option, str)
        and _OPTION.fullmatch(option) is not None
        and isinstance(value, str)
        and not value.startswith("--")
        and is_secret(option, value)
        and not may_be_ordinary(option)
    )


def may_name_a_secret(name: str) -> bool:
    """Whether any value is masked under this name."""
    return _kind(name[-_LONGEST_NAME:]) is not None


def may_be_ordinary(name: str) -> bool:
    """Whether what was masked under this name may have been no secret."""
    return _kind(name[-_LONGEST_NAME:]) == "doubtful"


@lru_cache(maxsize=4096)
def _kind(name: str) -> str | None:
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or words[-1] in _ABOUT:
        return None
    for at, (before, word) in reversed([*enumerate(zip(["", *words], words, strict=False), 1)]):
        one = word.removesuffix("s")
        # `session_tokens` is a count.
        if one.endswith("token") and one != word:
            continue
        if one.endswith(_ENDINGS) or one in _PAIRS or before + one in _PAIRS:
            is_its_head = at == len(words) or words[-1] in _THE_SECRET or words[-1] == "key"
            is_header = words[-1] == "authorization" and before in ("", "header", "proxy", "http")
            is_sure = is_header or (is_its_head and one not in _EVERYDAY)
            return "secret" if is_sure else "doubtful"
    if words[-1] == "auth":
        return "login"
    # Case may not mark the words at all, as in `pAsSwOrD`.
    if "".join(words) in _PAIRS:
        return "secret"
    return "token" if words[-1] == "token" and _NO_CREDENTIAL.isdisjoint(words) else None
