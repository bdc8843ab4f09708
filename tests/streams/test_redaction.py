"""Fake secrets are built in pieces, so that no scanner takes them for leaks."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehear_streams.domain.events import Statement, Turn
from rehear_streams.policy.redact import Redact
from rehear_streams.safety.secrets import by_label, by_shape
from rehear_streams.safety.secrets.redaction import MARKER, redacted
from rehear_streams.stages.admit import Arrival, admit

DEFAULT, STRICT = Redact(), Redact(emails=True, phones=True)
NOISE = "q7Zt" + "Lm2X" * 8
WORD = "Otter" + "!58x"
VISA = "4111 1111 " + "1111 1111"
KEY_EDGE = "-----{} RSA PRIVATE" + " KEY-----"

SECRETS = [
    *[
        ("Try {} on staging.", prefix + NOISE)
        for prefix in ("sk-", "sk-" + "ant-", "gh" + "p_", "xo" + "xb-", "hf_", "AI" + "za")
    ],
    *[
        ("Try {} on staging.", key)
        for key in (
            "pscale_" + "tkn_" + NOISE,
            "nf" + "p_" + NOISE,
            "pu" + "l-" + "0a1b" * 10,
            "0a1b" * 8 + "-us" + "14",
            "r" + "e_" + NOISE[:8] + "_" + NOISE[:24],
            "pa" + "t" + NOISE[:14] + "." + "0a1b" * 16,
            NOISE[:14] + ".atlas" + "v1." + NOISE * 2,
            "M" + NOISE[:25] + "." + NOISE[:6] + "." + NOISE,
        )
    ],
    ("aws id {}, region eu-west-1", "AK" + "IA" + "Q7ZT" * 4),
    ("got {} back", "ey" + "J" + NOISE + "." + NOISE + "." + NOISE),
    ("key:\n{}\nthanks", f"{KEY_EDGE.format('BEGIN')}\n{NOISE}\nab==\n{KEY_EDGE.format('END')}"),
    ("{}\nand it was cut off", f"{KEY_EDGE.format('BEGIN')}\n{NOISE}"),
    ("-H 'Authorization: Bearer {}' -v", NOISE),
    ("Authorization: Basic {}", "dXNl" + "cjpw"),
    ("amqp://app:{}@queue.example.com:5672/jobs", "p@" + "ss"),
    ("redis://:{}@cache:6379", "plain" + "word"),
    ("https://{}@git.example.com/a.git", NOISE),
    ("https://example.com/a?access_token={}&page=2", NOISE),
    ("https://example.com/a?v=1&sig={}", NOISE),
    ("export PGPASSWORD={} && psql", "marma" + "lade"),
    ("DB_PASS={}\nDB_HOST=db", WORD),
    ('{{"apiKey": "{}", "retries": 3}}', "a1b2" + "c3d4"),
    ("SESSION_TOKEN={} next", NOISE * 30),
    ("AWS_SECRET_ACCESS_KEY = {}", NOISE + "/x+Y"),
    ("password: {}\nport: 22", "marma" + "lade"),
    ("<password>{}</password>", WORD),
    ("Server=db;Pwd={};Database=shop", WORD),
    ("deploy --password {} --force", "marma" + "lade"),
    ("mysql -u root -p{} shop", WORD),
    ("curl -u ana:{} example.com", WORD),
    ("My password is {}.", "marma" + "lade"),
    ("my password is {} and I hate it", "marma" + "lade"),
    ("The password for the clinic portal is {}, I think.", WORD),
    ("I changed my password to {} yesterday", WORD),
    ("I changed the password from {0} to {0}.", WORD),
    ('The passphrase is "{}".', "it rains in " + "june"),
    ("my passphrase is {}.", "purple walrus " + "candle river"),
    ("user ana, pw {}", WORD),
    ("{} is my new password", WORD),
    ("I sign in to the portal with {} every day", WORD),
    ("the login is ana / {}", "otter" + "58"),
    ("My PIN is {}.", "48" + "21"),
    ("the alarm code for the shop is {}", "90" + "417"),
    ("cvv {}, expires in May", "73" + "10"),
    ("cvv {}, expires in May", "7" + "31"),
    ("Mein Passwort ist {}.", WORD),
    ("Mi contraseña es {}", WORD),
    ("我的密码是{}。", WORD),
    ("İİİ password={} ok", WORD),
    ("Charge {} 12/29 please", VISA),
    ("Since 2024 {} is the one", VISA),
    ("use {}.", VISA.replace(" ", "")),
    ("Amex {}", "3782-822463-" + "10005"),
]

HARMLESS = [
    "The password is stored in the vault.",
    "My password is too short, and the old password was compromised.",
    "The password is incorrect.",
    "The password is case-sensitive.",
    "The password must be 12 characters; the password is 16 characters long.",
    "I need a password to continue.",
    "Our password manager is 1Password and we log in with Office365.",
    "I log in with ana@example.com",
    "password: ask the office manager",
    "password = os.environ['DB_PASSWORD']",
    "connect(password=password, token=self.token)",
    "def login(password: str, token: str | None = None):",
    "PASSWORD=${DB_PASSWORD} API_KEY=<your key> TOKEN=$TOKEN",
    "postgres://user:password@localhost/db",
    "The API key is in ~/.config/shop/key.json and the token is valid for 3600 seconds.",
    "max_tokens=4096, password_min_length=12, next_page_token=" + NOISE,
    "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8 yesterday.",
    "The primary key is 550e8400-e29b-41d4-a716-446655440000.",
    "Order number " + VISA.replace(" ", "") + " has shipped.",
    "Card-like 4111 1111 1111 1112 fails the check; pi is 3.4111111111111111.",
    "Pod api-gateway-7d9f8b6c5d-x2x4z runs sk-learn-compatible-estimators.",
    "http://localhost:8080/users/@ana and git@example.com:shop/app.git",
    "Call re_validate_everythingbeforethecommit in MessageDeliveryController.Create.",
    "The secret is patience. Pin 13 drives the LED. We pin numpy to 2.1.",
    "Write to ana@example.com or ring +44 20 7946 0123.",
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_goes_and_its_sentence_stays(sentence, secret):
    assert redacted(sentence.format(secret), DEFAULT) == sentence.format(MARKER)


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_what_only_resembles_a_secret_is_left_alone(text):
    assert redacted(text, DEFAULT) == text


@pytest.mark.parametrize(
    "contact",
    ["ana.b+x@mail.example.com", "+44 20 7946 0123", "(415) 555-0132", "020 7946 0123"],
)
def test_a_policy_can_add_contact_details(contact):
    rest = "on 2026-03-02 at 10.0.0.12, order 0123456789."
    assert redacted(f"Try {contact}, {rest}", STRICT) == f"Try {MARKER}, {rest}"


PIECES = [*(s.format(x) for s, x in SECRETS), *HARMLESS, MARKER, " ", "\n", "password", "=", '"']


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join))
def test_redacting_twice_changes_nothing_more(text):
    once = redacted(text, STRICT)
    assert redacted(once, STRICT) == once


def admitted(statement=None, text="hello", **fields):
    arrival = Arrival("t", datetime(2026, 3, 2, tzinfo=UTC))
    return admit(Turn(space="s", text=text, **fields), arrival, DEFAULT, statement)


def test_metadata_is_redacted_at_any_depth_by_shape_and_by_key():
    metadata = {
        "calls": [{"note": f"card {VISA}", "dbPassword": "plain", "pin": 4821, "tokens": 12}],
        "credentials": {"user": "ana", "valid": True},
        "card": int(VISA.replace(" ", "")),
        "sk-" + NOISE: 1,
    }
    assert admitted(metadata=metadata).metadata == {
        "calls": [{"note": f"card {MARKER}", "dbPassword": MARKER, "pin": MARKER, "tokens": 12}],
        "credentials": {"user": MARKER, "valid": True},
        "card": MARKER,
        MARKER: 1,
    }


def test_a_source_keeps_its_address_and_loses_its_credentials():
    event = admitted(source=f"web:https://ana:{WORD}@example.com/a?token={NOISE}")
    assert event.origin.source == f"web:https://ana:{MARKER}@example.com/a?token={MARKER}"


@pytest.mark.parametrize(
    ("key", "kept"),
    [("wifi password", MARKER), ("stripe.api_key", MARKER), ("password_manager", "plain")],
)
def test_a_stated_value_goes_when_its_key_names_a_secret(key, kept):
    assert admitted(Statement(key=key), "plain").text == kept


def test_no_file_in_the_folder_holds_a_recorded_secret(memory, folder):
    memory.record("s", f"My bakery is Crumbs and my password is {WORD}", metadata={"secret": WORD})
    assert "Crumbs" in memory.brief("s", "bakery").text
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    assert any(b"Crumbs" in content for content in files)
    assert not any(WORD.encode() in content for content in files)


@pytest.mark.parametrize("kind", by_label._LABELS)
@given(data=st.data())
def test_the_quick_look_passes_over_no_label(kind, data):
    label = data.draw(st.from_regex(by_label._LABELS[kind], fullmatch=True))

    assert any(stem in label for stem in by_label._stems_for(label))


@given(
    st.sampled_from(by_shape._VENDOR_KEYS).flatmap(
        lambda shape: st.from_regex(
            re.compile(re.sub(r"(?<=[}*+])\+", "", shape), re.ASCII), fullmatch=True
        )
    )
)
def test_the_quick_look_passes_over_no_key(key):
    assert by_shape._LONG_ENOUGH_FOR_A_KEY.fullmatch(key)
