import base64
from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.evidence import Result
from harness.evidence.scrub import Scrubber

KEY = "5e" * 32
STARTD = "<198.18.0.4:9618?alias=ep1.pool.test>"
PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\nTUlJRXZRSUJBREFO\n-----END PRIVATE KEY-----"
CASES = [
    (f"- {'zdWIiOiJ4' * 3}.{'c2ln-_A' * 6}Q", "- [hidden]"),
    (f'{STARTD}#1798947482#3#[Integrity="YES";]{KEY} is gone', f"{STARTD}#[claim 3] is gone"),
    (f'ClaimId "{STARTD}#1798947482#3#[Integrity=\\"YES\\";]{KEY}"', f'ClaimId "{STARTD}#[claim 3]"'),
    (f"({STARTD}#1798947482#3#...)", f"({STARTD}#[claim 3])"),
    (f"{STARTD}#1798947482#3#5e5e5", f"{STARTD}#[claim 3]"),
    (f"KEYPRINTF: [32] {KEY[:48]}", "KEYPRINTF: [32] [hidden]"),
    ("got eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln-_A here", "got [hidden] here"),
    ("read transkey=1#6b39c29b64e1069648c2838d", "read transkey=[hidden]"),
    ('TransferKey = "1#6b39c29b"', 'TransferKey = "[hidden]"'),
    ('103 1.0 TransferKey "1#6b39c29b"', '103 1.0 TransferKey "[hidden]"'),
    ('Environment = "A=1 API_TOKEN=made-up B=2"', 'Environment = "A=1 API_TOKEN=[hidden] B=2"'),
    ("""Environment = "'API_TOKEN=made-up'\"""", """Environment = "'API_TOKEN=[hidden]'\""""),
    ("db_password = made up", "db_password = [hidden]"),
    ("E   DB_PASSWORD = made-up", "E   DB_PASSWORD = [hidden]"),
    ("{'password': 'made up', 'user': 'alice'}", "{'password': '[hidden]', 'user': 'alice'}"),
    ("https://alice:made-up@example.org/", "https://alice:[hidden]@example.org/"),
    (f"a\n{PRIVATE_KEY}\nb", "a\n[hidden]\n\n\nb"),
    (PRIVATE_KEY[:40], "[hidden]\n"),
]


@pytest.mark.parametrize(("text", "scrubbed"), CASES)
def test_what_has_the_shape_of_a_secret_is_hidden(text, scrubbed):
    assert Scrubber()(text) == scrubbed
    assert Scrubber()(scrubbed) == scrubbed


VALUES = [
    "/Zq9",
    "$Zq9",
    "$(Zq9)",
    "a Zq9",
    "a'Zq9",
    'a"Zq9',
    "\\Zq9",
    "=Zq9",
    "'a' Zq9",
    '"a" Zq9',
    "a, Zq9",
]
FORMS = [
    "DB_PASSWORD = %s",
    "DB_PASSWORD=%s",
    "    db_password\t=  %s",
    "E   no use for 'my.api_key = %s'. Is it a typo?",
    'Environment = "A=1 DB_PASS=%s B=2"',
    "Environment = \"'DB_PASSWORD=a b=%s'\"",
    "DB_PASSWORD = a \\\n  %s\nA = 1",
    "SIGNING_KEY @=end\na@end\n%s\n@end\nA = 1",
    'secret = """\n%s\n"""\nA = 1',
    'os.environ["TOKEN"] = "%s"',
    '{"Token": "a\\", %s", "user": 1}',
    '{\\"token\\":\\"%s\\"}',
    "  passphrase: %s",
    "103 1.0 DbPassword %s",
    "client --password %s",
]


@pytest.mark.parametrize("form", FORMS)
def test_a_named_secret_is_hidden_whatever_its_value(form):
    for text in (form % value for value in VALUES):
        scrubbed = Scrubber()(text)
        assert "Zq9" not in scrubbed
        assert Scrubber()(scrubbed) == scrubbed
        assert scrubbed.count("\n") == text.count("\n")
        assert scrubbed.endswith("\nA = 1") == text.endswith("\nA = 1")


@pytest.mark.parametrize(
    "text",
    [
        "SEC_PASSWORD_FILE = /etc/condor/passwords.d/POOL",
        "SEC_TOKEN_ISSUER_KEY = POOL",
        "SEC_TOKEN_DIRECTORY = $(ETC)/tokens.d",
        "USE_TOKEN = true",
        "cat: /etc/condor/pool_password: No such file or directory",
        'GlobalJobId = "ap.pool.test#2.0#1798948405"',
        'UpdatesHistory = "00000000000000000000000000000000"',
        "    token = pool['cm'].issue_token()",
        "    assert token == other",
        'getpwnam("alice") failed: Uid for "alice" not found in passwd file',
    ],
)
def test_what_explains_a_failure_stays(text):
    assert Scrubber()(text) == text


def test_a_pools_own_secrets_are_hidden_whatever_their_shape():
    password, binary = "correct-horse-battery-staple", bytes(range(120, 160))
    stored = bytes(a ^ b for a, b in zip(f"{password}\0".encode(), cycle(b"\xde\xad\xbe\xef")))
    scrub = Scrubber([stored, binary, b"plain words\n"])

    assert scrub(f"is {password}, or plain words") == "is [hidden], or [hidden]"
    assert scrub(f"{base64.b64encode(binary).decode()} {binary!r}") == "[hidden] b'[hidden]'"
    assert scrub(f"'{password[:12]}...{password[-13:]}'") == "'[hidden]...[hidden]'"


def test_a_digest_in_a_source_survives_so_that_the_command_still_runs():
    source = f"image:condor@sha256:{KEY}"
    result = Scrubber().result(Result("t", source, "failed", KEY, figures=[KEY], rerun=f"run {source}"))
    assert (result.version, result.rerun) == (source, f"run {source}")
    assert (result.message, result.figures) == ("[hidden]", ["[hidden]"])


@given(st.lists(st.lists(st.sampled_from([text for text, _ in CASES]) | st.text()).map("\n".join)))
def test_texts_scrubbed_together_keep_their_own_lines(texts):
    assert [text.count("\n") for text in Scrubber().each(texts)] == [text.count("\n") for text in texts]
