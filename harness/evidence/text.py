"""Making text from a pool safe to show."""

import re

# XML cannot hold these, and a terminal would obey them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Replace control characters by their escapes."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def headline(message: str) -> str:
    """Return the message's first line."""
    return message.strip().partition("\n")[0]
