import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.errors import Invalid
from memhold.text.secrets import check_pattern, redact
from tests.support.invented_secrets import AWKWARD, MAKERS, PLACES, SURROUNDINGS, build, private_key

SIZE = 256 * 1024
GITHUB = MAKERS["GitHub classic"](random.Random(0))
BEGIN = "-----BEGIN " + "PRIVATE KEY-----"


@pytest.mark.parametrize("provider", MAKERS)
def test_a_key_is_replaced_wherever_it_stands(provider):
    for place in SURROUNDINGS:
        text, kinds = redact(place.format(MAKERS[provider](random.Random(place))))
        assert len(kinds) == 1
        assert text == place.format(f"[redacted: {kinds[0]}]")


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_with_no_shape_is_known_by_its_place(place):
    text, kinds = redact(place.format(build(PLACES[place], random.Random(place))))
    assert len(kinds) == 1
    assert text == place.format(f"[redacted: {kinds[0]}]")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("DB_PASSWORD={}", "swordfish"),
        ("JWT_SECRET={}", "supersecret"),
        ("password: {}", "hunter2"),
        ("**Password:** {}", "Summer2024!"),
        ("the password for staging is {}, ask Ana", "Tr0ub4dor&3"),
        ('passphrase = "{}"', "correct horse battery staple"),
        ('{{\\"password\\": \\"{}\\"}}', "swordfish"),
        ("mysql://root:{}@db/app", "p@ss:w0rd"),
        ("amqp://ana@example.com:{}@queue", "ab/cd+ef12=="),
        ("api_key={}", "123e4567-e89b-12d3-a456-426614174000"),
        ('session_token="{}" next', "a1B2" * 300),
    ],
)
def test_secrets_as_people_write_them(place, secret):
    text, kinds = redact(place.format(secret))
    assert text == place.format(f"[redacted: {kinds[0]}]")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8, request 123e4567-e89b-12d3-a456-426614174000",
        "image: docker://app:1.2@sha256:" + "ab12" * 16,
        "OPENAI_API_KEY=sk-" + "x" * 40,
        "ANTHROPIC_API_KEY=sk-ant-your-api-key-goes-here",
        "API_KEY=<your key> TOKEN=${GITHUB_TOKEN} PASSWORD=$DB_PASSWORD SECRET={{ vault.secret }} PASSWORD=********",
        "postgres://user:password@localhost/db and postgres://app:${PASSWORD}@db/app",
        "http://localhost:8080/@ana http://host:3000?mail=ana@example.com ssh://git@example.com:22/repo",
        "password = getpass.getpass()\ntoken = self.tokens[0]\nlogin(user=user, password=password1)",
        "api_key = os.environ['API_KEY']; secret = settings.OAUTH2_SECRET; token = accessTokenForUser2",
        "def login(password: str, token: Optional[str] = None): ...",
        'input("Password: ") or input("Again: ")',
        'labels = {"password": "Enter your password", "token": "identifier"}',
        "The password is stored in the vault. The password is base64-encoded. Password: 12-character minimum.",
        "PWD=/home/ana/app2 DB_PASSWORD_FILE=/run/secrets/db max_token=4096 secret: app-tls-2024",
        "next_page_token=CiAKGjBpNDd2Nmp2Zml2",
        "Send a Bearer authentication header: Authorization: Bearer $TOKEN",
        "sk-learn-is-not-how-scikit-learn-is-spelt, task-1234567890abcdefghij1234",
        f"A key file starts with {BEGIN} and ends with -----END PRIVATE KEY-----.",
        "Wrap it in `<private>` tags. A stray </private> is just text, as is <privateer>.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == (text, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b</private> c <PRIVATE>d\ne</Private> f", "a # c # f"),
        ("a <private>b <private>c</private> d</private> e", "a # e"),
        ("a <private>b <private>c</private> d", "a #"),
        ('İİ <private why="pay">b</private > c', "İİ # c"),
        (f"a <private>{GITHUB}</private>", "a #"),
    ],
)
def test_private_spans(text, expected):
    assert redact(text) == (expected.replace("#", "[redacted: private]"), ("private",))


def test_a_private_key_cut_short_or_escaped():
    key = private_key(random.Random(0))
    assert redact(key[:300] + "\n\nThat was all.").text == "[redacted: private-key]\n\nThat was all."
    assert redact('{"pem": "' + key.replace("\n", "\\n") + '"}').text == '{"pem": "[redacted: private-key]"}'


def test_kinds_come_once_each_in_order_and_name_the_provider():
    assert redact(f"<private>a</private> token={GITHUB} {GITHUB}").kinds == ("private", "github-token")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"\x1b[31m\x1b[K{GITHUB[:4]}\x1b[m\x1b[K{GITHUB[4:]} ok", "\x1b[31m\x1b[K[redacted: github-token] ok"),
        ("\x1b[34mpassword\x1b[0m=hunter22 ok", "\x1b[34mpassword\x1b[0m=[redacted: password] ok"),
        (f"in\x1b[1m{GITHUB}\x1b[0m", "in\x1b[1m[redacted: github-token]\x1b[0m"),
        ("\x1b[32mPASSED\x1b[0m test_token", "\x1b[32mPASSED\x1b[0m test_token"),
    ],
)
def test_a_terminals_colours_hide_no_secret(text, expected):
    assert redact(text).text == expected


FRAGMENTS = [*AWKWARD, GITHUB, "</private>", "hunter22", "ACME-12", " ", "\n", '"', "`", "@host", "[redacted: jwt]"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*FRAGMENTS, "\x1b[1m"]) | st.text(max_size=3), max_size=12), st.booleans())
def test_redacting_twice_changes_nothing(fragments, with_patterns):
    extra = [r"ACME-\S+", "red"] if with_patterns else []
    once = redact("".join(fragments), extra).text
    assert redact(once, extra) == (once, ())


def test_a_key_is_found_at_the_end_of_a_long_awkward_text():
    text = "".join(unit * (SIZE // len(AWKWARD) // len(unit)) for unit in AWKWARD if "<" not in unit)
    assert redact(f"{text}\n\n. {GITHUB}").text.endswith(". [redacted: github-token]")


def test_a_tenants_patterns():
    assert redact("é\ud800 ACME-1234 ok", [r"ACME-\d{4}"]) == ("é\ud800 [redacted: custom] ok", ("custom",))
    assert redact("a" * 5000, ["(a+)+b"]).kinds == ()


def test_a_pattern_that_takes_too_long_refuses_the_text():
    with pytest.raises(Invalid, match="takes too long"):
        redact("a" * SIZE * 4, ["a*b|a"])


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(", "not valid"),
        (r"(a)\1", "not valid"),
        ("(?=a)b", "look-around"),
        ("\ud800", "not valid"),
        ("", "empty text"),
        ("a*", "empty text"),
        (r"\w{900}", "too complex"),
        ("a" * 501, "500 characters"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(Invalid, match=cause):
        check_pattern(pattern)
