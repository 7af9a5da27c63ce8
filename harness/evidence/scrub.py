"""Taking secrets out of text: those that a pool is known to hold, and whatever has the shape of one."""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice

from harness.evidence.result import Result

HIDDEN = "[hidden]"
# Anything shorter would also match ordinary words.
MIN_SECRET = 8
# pytest and failure messages cut long values short, and leave about this much of either end.
FRAGMENT = 12
# HTCondor stores a password XORed with these bytes.
_SCRAMBLE = b"\xde\xad\xbe\xef"

_NAME = r"(?:PASSWORD|PASSWD|SECRET|TOKEN|(?:API|ACCESS|SECRET|PRIVATE|TRANS|TRANSFER)_?KEY)"
_URL_PASSWORD = re.compile(r"(://[^\s/:@]+:)[^\s/@]+(?=@)")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:.{0,16000}?-----END [A-Z ]*KEY-----|[\w+/=\s\\]*)", re.DOTALL
)
# None of these spans lines.
_SHAPES = [
    # A claim id, or its public part. The startd's count of claims stays, to follow one claim through logs.
    (re.compile(r"#\d{6,}#(\d+)(?:#(?:\.\.\.|(?:\[[^\]\n]*\])?\w*))?"), r"#[claim \1]"),
    (re.compile(r"eyJ[\w-]{8,}(?:\.[\w-]*){0,4}"), HIDDEN),  # A JSON web token.
    # Session keys, the harness's own keys and passwords, and file transfer keys.
    (re.compile(r"(?<![0-9a-fA-F])(?!0{8})[0-9a-fA-F]{32,}|(?<=#)[0-9a-f]{16,}"), HIDDEN),
    (_URL_PASSWORD, rf"\1{HIDDEN}"),
    (
        re.compile(rf"""({_NAME}(?:["']: | ?=? ?)\\?(["']))(?<=[ =\\]["'])(?:(?!\2).)+(?=\2)""", re.I),
        rf"\1{HIDDEN}",
    ),
    (re.compile(rf"""({_NAME}=)[^\s"'\\=][^\s"']*""", re.I), rf"\1{HIDDEN}"),
    # A knob, unless it is a switch or names a file.
    (
        re.compile(rf"""((?:^[\w.]*(?i:{_NAME})|{_NAME}) = )(?![/"'$]|(?i:true|false)$).+""", re.M),
        rf"\1{HIDDEN}",
    ),
]


class Scrubber:
    """Keeps every line break, and changes nothing the second time."""

    def __init__(self, secrets: Iterable[bytes] = ()) -> None:
        known = {form for secret in set(secrets) for form in _forms(secret) if len(form) >= MIN_SECRET}
        self._known = sorted(known, key=len, reverse=True)
        long = [form for form in known if len(form) >= 2 * FRAGMENT]
        self._fragments = {piece for form in long for piece in (form[:FRAGMENT], form[-FRAGMENT:])}

    def __call__(self, text: str) -> str:
        text = _PRIVATE_KEY.sub(lambda key: HIDDEN + "\n" * key[0].count("\n"), text)
        for shape, replacement in _SHAPES:
            text = shape.sub(replacement, text)
        for secret in self._known:
            text = text.replace(secret, HIDDEN)
        for piece in self._fragments:
            if piece in text:
                text = re.sub(rf"[^\W_]{{0,64}}{re.escape(piece)}[^\W_]*", HIDDEN, text)
        return text

    def each(self, texts: Sequence[str]) -> list[str]:
        """In one pass, which is quicker, and finds a key that is spread over several of them."""
        lines = iter(self("\n".join(texts)).split("\n"))
        return ["\n".join(islice(lines, text.count("\n") + 1)) for text in texts]

    def result(self, result: Result) -> Result:
        """What identifies the test is the user's own, and may well hold a digest. It loses only passwords."""
        name, version, rerun = (
            _URL_PASSWORD.sub(rf"\1{HIDDEN}", text) for text in (result.name, result.version, result.rerun)
        )
        message, details, *figures = map(self, (result.message, result.details, *result.figures))
        return replace(
            result, name=name, version=version, rerun=rerun, message=message, details=details, figures=figures
        )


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
