"""Secrets stay out of spans with no setting."""

import json
import random
import re
import stat
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whichlayer as wl
from invented_keys import KEY, KEYS, PASSWORD
from whichlayer._content import (
    OPEN,
    Masker,
    ValueWriter,
    is_secret,
    may_stand_for,
    secret_names,
    secret_text,
)
from whichlayer._content.patterns import without_possessives
from whichlayer._export import home


@pytest.mark.parametrize(
    "name",
    """api_key X-Api-Key apiKey APIKEY OPENAI_API_KEY api.key access_token accessToken password
    db_password_2 dbpassword PassWord Authorization proxy-authorization Set-Cookie cookies secret
    clientSecret aws_secret_access_key refresh_token private_key credentials github_token token
    http.request.header.x_api_key""".split(),  # noqa: SIM905
)
def test_these_names_hold_secrets(name):
    assert is_secret(name, PASSWORD)


@pytest.mark.parametrize(
    "name",
    """max_tokens page_token nextPageToken continuation_token gen_ai.usage.input_tokens key keyword
    sort_key idempotency_key secretary author token_count llm.token_count.prompt session_tokens
    password_policy api_key_env tokenizer valid_token_ids""".split(),  # noqa: SIM905
)
def test_these_names_are_ordinary(name):
    assert not is_secret(name, PASSWORD)


def test_a_flag_an_empty_value_and_a_models_token_are_kept():
    kept = {"has_password": True, "api_key": None, "secret": "", "token": "Hello"}
    assert Masker().value(kept) == kept


@pytest.mark.parametrize("key", KEYS.values(), ids=list(KEYS))
def test_a_key_is_masked_by_its_shape(key):
    assert Masker().text(f"It was ({key}), sorry.") == "It was ([masked]), sorry."


@pytest.mark.parametrize(
    "form",
    [
        "GET /v1?page=2&api_key={}&q=fees",
        "failed with {{'password': '{}', 'user': 'ann'}}",
        'Config(client_secret="{}", retries=3)',
        "Authorization: Basic {}\nAccept: */*",
        "sent Bearer {} twice",
        "postgresql://ann:{}@db/shop",
        "https://bo@example.test:{}@host/x",
        "my password: {}.",
        "export OPENAI_KEY={}",
        "db_pass={} host=db",
        "ran psql --password {} shop",
        "Command '['mysql', '--password', '{}', 'shop']' failed",
        '["mysql","--api-key","{}"]',
        "<login><password>{}</password></login>",
        "<password><![CDATA[{}]]></password>",
        '<add key="ApiKey" value="{}"/>',
        r'cut off: "{{\"access_token\": \"{}\", \"n',
    ],
)
def test_a_named_secret_is_masked_in_text(form):
    assert Masker().text(form.format(PASSWORD)) == form.format("[masked]")


@pytest.mark.parametrize(
    "text",
    [
        "Forgot your password: click the link. The secret: patience.",
        "Pass --password to log in. <keyword>fees</keyword> at /docs?key=refunds",
        '{"boarding_pass": "BP-20931", "tags": ["password", "reset"], "auth": "oauth2"}',
        'http://h:8080?mail=bo@example.test ["login", "--password-stdin", "registry.local"]',
        "Prior authorization: required. Bearer instruments are rare.",
        "See risk-assessment-for-2024-and-2025 and sk-learn-pipeline-user-guide.",
        '{"max_tokens": 5,   "page_token": "CiAKGjBpNDd2Nmp2Zml2"}',
        "https://example.test:8443/a?page_token=abc123def456ghi&max_tokens=9",
    ],
)
def test_ordinary_text_is_left_as_it_is(text):
    assert Masker().text(text) == text


@pytest.mark.parametrize("password", ["p@Tail5", "@Tail5", "a@b@Tail5"])
def test_a_password_in_a_url_is_masked_to_the_last_at_sign(password):
    form = "postgres://ann:{}@db/shop?to=bo@example.test, mysql://ann:{}@db,bo@example.test"
    assert Masker().text(form.format(password, password)) == form.format("[masked]", "[masked]")


def test_the_value_after_a_secret_option_is_masked_in_a_list():
    command = ["psql", "--no-password", "shop", "--password", PASSWORD, "--max-tokens", "9"]
    masked = [*command[:4], "[masked]", *command[5:]]
    assert Masker().value(command) == ValueWriter(OPEN, Masker()).plain(command) == masked


def test_json_stays_json_and_masking_twice_changes_nothing():
    draw = random.Random(7)
    words = ["a", "password", "x: ", '"', "\\", "\n", " ", "é", "=", "{", "token", f" {KEY} "]

    def value(depth):
        kind = draw.randrange(5 if depth else 1)
        if kind == 0:
            return "".join(draw.choices(words, k=draw.randrange(6)))
        if kind == 1:
            return json.dumps(value(depth - 1))
        if kind == 2:
            return [value(depth - 1) for _ in range(2)]
        return {"n": value(depth - 1), draw.choice(["Api-Key", "cookie"]): PASSWORD}

    for _ in range(400):
        masked = Masker().text(json.dumps({"top": value(3)}))
        assert list(json.loads(masked)) == ["top"]
        assert KEY not in masked
        assert PASSWORD not in masked
        assert Masker().text(masked) == masked


def test_a_mark_stands_for_any_text_in_its_place_alone():
    assert may_stand_for({"to": ["Ann <[redacted]>"]}, {"to": ["Ann <a@b.test>"]})
    assert not may_stand_for("Ann <[redacted]>", "Bob <a@b.test>")
    assert not may_stand_for("ab[masked]ba", "aba")


@dataclass
class Login:
    user: str
    password: str


def test_no_secret_reaches_a_span_file(traces, written):
    @wl.tool
    def lookup(order, login, options, max_tokens):
        raise ValueError(f"{login.password} and {KEYS['aws']} were refused")

    @wl.retriever
    def search(api_key, words):
        return [{"id": "d1", "text": f"Use {KEY}.", "metadata": {"secret": 271828}}]

    @wl.agent
    def support(question):
        wl.tag(access_token="tagged-one")
        search("plainword", "fees")
        options = {"deep": [{"X-Api-Key": "deep-one"}], "headers": [("Cookie", "paired-one")]}
        with pytest.raises(ValueError, match=PASSWORD):
            lookup("A1", Login("ann", PASSWORD), options, 50)
        return f"Yours is {KEY}"

    assert support("q") == f"Yours is {KEY}"
    [trace] = traces()
    search_step, lookup_step = trace.steps
    assert (search_step.query, trace.answer) == ("fees", "Yours is [masked]")
    assert lookup_step.arguments["login"] == {"user": "ann", "password": "[masked]"}
    assert lookup_step.arguments["max_tokens"] == 50
    for secret in KEY, KEYS["aws"], PASSWORD, "plainword", "271828", "-one":
        assert secret.encode() not in written()


@pytest.mark.parametrize("own_provider", [False, True])
def test_what_other_libraries_write_is_masked(program, written, own_provider):
    program(
        f"""
        import whichlayer as wl
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider
        if {own_provider}:
            trace.set_tracer_provider(TracerProvider())
        wl.init()
        with wl.agent("a"):
            trace.get_current_span().set_attribute("db.password", "on-ours")
            with trace.get_tracer("other").start_as_current_span("GET") as span:
                span.set_attribute("http.request.header.authorization", ["in-header"])
                span.set_attribute("input.value", '{{"a": {{"apiKey": "in-json"}}, "b": "kept"}}')
                span.add_event("retry", {{"why": "bad {KEY}"}})
        """
    )
    assert b"kept" in written()
    for secret in "on-ours", "in-header", "in-json", KEY:
        assert secret.encode() not in written()


def test_span_files_are_for_their_owner_alone(traces):
    wl.agent(str.upper)("q")
    assert len(traces()) == 1
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (home(), *home().rglob("*"))}
    assert modes == {0o600, 0o700}


@pytest.mark.parametrize(
    "value",
    [
        [("Set-Cookie", f"sid={PASSWORD}")],
        [{"name": "Authorization", "value": f"Token {PASSWORD}"}],
        [{"key": "X-Api-Key", "value": PASSWORD}],
        {"upstream_authorization": f"Basic {PASSWORD}"},
        {"auth": ("ann", PASSWORD)},
        {"secret_answer": f"my first {PASSWORD}"},
        {"cookie_jar": f"a=1; b=2; c={PASSWORD}"},
    ],
)
def test_a_secret_is_masked_in_its_usual_wrappings(value, traces, written):
    @wl.tool
    def call(options):
        return value

    wl.agent(lambda question: str(len(call(value))))("q")
    assert b"options" in written()
    assert PASSWORD.encode() not in written()


def test_a_key_in_a_url_is_masked():
    assert Masker().text("GET /maps?key=a1b2c3d4e5f6a7b8c9&q=x") == "GET /maps?key=[masked]&q=x"


PIECES = [
    '"',
    "\\",
    '\\"',
    "'",
    " ",
    ":",
    "=",
    "; ",
    ".",
    "-",
    "--",
    "@",
    "://",
    "<a>",
    "</a>",
    "b",
]
PIECES += ["password", "Cookie", "eyJ", "abcdefgh", "Ab", "12", "?key=", 'name="a" value="', "\n"]
PATTERNS = [
    each
    for module in (secret_names, secret_text)
    for each in vars(module).values()
    if isinstance(each, re.Pattern) and each.pattern != without_possessives(each.pattern)
    if each is not secret_text._NO_WORD
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=3, max_size=30).map("".join))
def test_each_pattern_matches_the_same_as_it_is_written_for_python_3_10(text):
    assert len(PATTERNS) > 10
    for pattern in PATTERNS:
        older = re.compile(without_possessives(pattern.pattern), pattern.flags)
        assert [m.regs for m in older.finditer(text)] == [m.regs for m in pattern.finditer(text)]


NAMES = st.sampled_from(["query", "api_key", "name", "value", "token", "é", KEY])
VALUES = st.sampled_from(
    ["Cookie", "a", KEY, PASSWORD, f"password={PASSWORD}", 1, 2**70, None, [1]]
)


@given(st.dictionaries(NAMES, VALUES, max_size=3))
def test_arguments_are_masked_as_any_other_mapping(named):
    assert ValueWriter(OPEN, Masker()).arguments(named) == ValueWriter(OPEN, Masker()).json(named)


def test_a_cookie_whose_value_is_in_quotes_is_masked():
    assert Masker().secrets(f'Cookie: a=1; session="{PASSWORD}" sent') == "Cookie: [masked] sent"
