"""Taking secrets out of text: those that a pool is known to hold, and whatever has the shape of one."""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice

HIDDEN = "[hidden]"
# Anything shorter would also match ordinary words.
MIN_SECRET = 8
# pytest and failure messages cut long values short, and leave about this much of either end.
FRAGMENT = 12
# HTCondor stores a password XORed with these bytes.
_SCRAMBLE = b"\xde\xad\xbe\xef"

# A whole name of a knob, attribute, variable or option.
_NAME = (
    r"(?<![\w.-])[\w.-]*(?:PASS(?:WORD|WD|PHRASE)|SECRET|TOKEN|[_-](?:PASS|PWD)"
    r"|(?:API|ACCESS|SECRET|PRIVATE|TRANS|TRANSFER|(?<!ISSUER)[_-])KEY)"
)
_QUOTED = r""" "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+' """
_REST_OF_LINE = r"(?:.*\\\r?\n)*+.*"  # With the lines that a backslash joins to it.
# Each form of a named secret: what leads up to its value, and the value. The first that fits counts.
# Where the value's end is in doubt, it takes the rest of the line.
_NAMED_FORMS = [
    # Blocks of lines, in HTCondor's config and in TOML.
    (rf"{_NAME} [ \t]* @=(?P<tag>\w+)", r"(?s:.*?) (?= (?:\n|\\n|(?<![ \t])[ \t]) [ \t]* @(?P=tag)\b | \Z)"),
    (rf"""{_NAME} [ \t]*=[ \t]* (?P<quotes>"{{3}}|'{{3}})""", r"(?s:.*?) (?= (?P=quotes) | \Z)"),
    # At the start of a line, or inside single quotes, a space does not end the value.
    (rf"(?:^[ \t]*|') {_NAME} = (?!\"{{3}}|'{{3}})", _REST_OF_LINE),
    (rf"{_NAME} =", r"""[^\s"'\\]++ (?=[ ][\w.]+=)"""),  # One variable of several.
    (rf"""{_NAME} (?:\\?["']\]?)? (?![ ]=[=?!]=?[ ]) [ \t]*=[ \t]*""", _REST_OF_LINE),
    # JSON and Python's dicts.
    (rf"""{_NAME} ["'] [ \t]*:[ \t]*""", rf"(?:{_QUOTED}) (?=[,}}])"),
    (rf"""{_NAME} \\?["'] [ \t]*:\s*""", _REST_OF_LINE),
    # YAML, job_queue.log and command lines.
    (rf"^[ \t]* {_NAME} :[ ]", _REST_OF_LINE),
    (rf"""(?:^103[ ]\S+[ ]|(?=--)) {_NAME} [ ] | {_NAME} [ ](?=\\?["'])""", _REST_OF_LINE),
]
_PASSED_OVER = [
    r"(?:^(?!.*(?:pass|secret|token|pwd|key)).*\n)++",  # Most lines, for speed.
    r"^[ >]{4,} (?-i: [a-z_]+[ ]=[ ] (?=[a-z_]+ (?:\[.{1,40}?\])? \.[a-z_.]+\() )",  # A call in a traceback.
]
_NAMED = re.compile(
    "|".join([*_PASSED_OVER, *(f"(?:{lead})({value})" for lead, value in _NAMED_FORMS)]),
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
URL_PASSWORD = re.compile(r"(://[^\s/:@]+:)[^\s/@]+(?=@)")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:.{0,16000}?-----END [A-Z ]*KEY-----|[\w+/=\s\\]*)", re.DOTALL
)
# None of these spans lines.
_SHAPES = [
    # A claim id, or its public part. The startd's count of claims stays, to follow one claim through logs.
    (re.compile(r"#\d{6,}#(\d+)(?:#(?:\.\.\.|(?:\[[^\]\n]*\])?\w*))?"), r"#[claim \1]"),
    (re.compile(r"eyJ[\w-]{8,}(?:\.[\w-]*){0,4}"), HIDDEN),  # A JSON web token.
    (re.compile(r"(?<![\w-])[\w-]{20,}+\.[\w-]{43}(?![\w-])"), HIDDEN),  # One whose start pytest has cut off.
    # Session keys, the harness's own keys and passwords, and file transfer keys.
    (re.compile(r"(?<![0-9a-fA-F])(?!0{8})[0-9a-fA-F]{32,}|(?<=#)[0-9a-f]{16,}"), HIDDEN),
    (URL_PASSWORD, rf"\1{HIDDEN}"),
]


class TextScrubber:
    """Hides the secrets in a text. It keeps every line break, and changes nothing the second time."""

    def __init__(self, secrets: Iterable[bytes] = ()) -> None:
        known = {form for secret in set(secrets) for form in _forms(secret) if len(form) >= MIN_SECRET}
        self._known = sorted(known, key=len, reverse=True)
        long = [form for form in known if len(form) >= 2 * FRAGMENT]
        self._fragments = {piece for form in long for piece in (form[:FRAGMENT], form[-FRAGMENT:])}

    def __call__(self, text: str) -> str:
        text = _PRIVATE_KEY.sub(lambda key: HIDDEN + "\n" * key[0].count("\n"), text)
        text = _NAMED.sub(_hide_value, text)
        for shape, replacement in _SHAPES:
            text = shape.sub(replacement, text)
        for secret in self._known:
            text = text.replace(secret, HIDDEN)
        for piece in self._fragments:
            if piece in text:
                text = re.sub(rf"[^\W_]{{0,64}}{re.escape(piece)}[^\W_]*", HIDDEN, text)
        return text

    def each(self, texts: Sequence[str]) -> list[str]:
        """Scrub the texts in one pass, which is quicker, and finds a key that is spread over several."""
        lines = iter(self("\n".join(texts)).split("\n"))
        return ["\n".join(islice(lines, text.count("\n") + 1)) for text in texts]


def _hide_value(match: re.Match[str]) -> str:
    """The quotes around the value stay, and so does a switch."""
    value = match[match.lastindex] if match.lastindex else ""
    if value.strip().lower() in ("true", "false"):
        return match[0]
    lines = value.split("\n")
    for number, line in enumerate(lines):
        if secret := line.strip("\"' \t\r"):
            lines[number] = line.replace(secret, HIDDEN, 1)
    return match[0].removesuffix(value) + "\n".join(lines)


def _forms(content: bytes) -> Iterator[str]:
    """The ways in which a secret file's content might be printed."""
    unscrambled = bytes(byte ^ mask for byte, mask in zip(content, cycle(_SCRAMBLE))).partition(b"\0")[0]
    for reading in (content, unscrambled):
        text = reading.decode(errors="replace")
        if "\ufffd" not in text and "".join(text.split()).isprintable():
            for line in map(str.strip, text.splitlines()):
                if line.startswith("eyJ"):
                    yield line.rpartition(".")[2]  # A token's signature. Its start is like every other's.
                elif not line.startswith(("-----", "# ")):
                    yield line
    if not content.isascii():
        yield from (content.hex(), base64.b64encode(content).decode(), repr(content)[2:-1])
