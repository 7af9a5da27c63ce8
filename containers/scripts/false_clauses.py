#!/usr/bin/python3 -I
"""Prints as JSON the clauses of an expression that are not true.

Reads JSON with "expression", and the ads "my" and "target" in HTCondor's long form.
"""

import json
import re
import sys
from collections.abc import Iterator

import classad2

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|&&|\|\||=\?=|[()\[\]{}?]')


def clauses(text: str) -> Iterator[str]:
    """Yield the operands of the outermost &&, and of each && in parentheses among them."""
    text, depth, outer = text.strip(), 0, []
    for token in _TOKEN.finditer(text):
        if token[0] in ")]}":
            depth -= 1
        if depth == 0 and token[0][0] != '"' and token[0] != "=?=":
            outer.append(token)
        if token[0] in "([{":
            depth += 1
    signs = [token[0] for token in outer]
    if signs == ["(", ")"] and text[0] + text[-1] == "()":
        yield from clauses(text[1:-1])
    elif "&&" in signs and not {"||", "?"}.intersection(signs):
        cuts = [token.start() for token in outer if token[0] == "&&"]
        for start, end in zip([-2, *cuts], [*cuts, len(text)]):
            yield from clauses(text[start + 2 : end])
    else:
        yield text


def parse(text: str) -> classad2.ClassAd:
    """Read an ad in HTCondor's long form, which may be empty."""
    if not text.strip():
        return classad2.ClassAd()
    return classad2.parseOne(f"{text.strip()}\n", classad2.ParserType.Old)


def main() -> None:
    """Print the clauses that are not true, looking into those that only name another expression."""
    request = json.load(sys.stdin)
    my, target = parse(request["my"]), parse(request["target"])

    def failing(text: str) -> Iterator[str]:
        for clause in clauses(text):
            if classad2.ExprTree(f"({clause}) ? true : false").eval(my, target) is not True:
                inner = my.get(re.sub(r"(?i)^MY\.", "", clause))
                if isinstance(inner, classad2.ExprTree):
                    yield from failing(str(inner))
                else:
                    yield clause

    json.dump(list(failing(request["expression"])), sys.stdout)


if __name__ == "__main__":
    main()
