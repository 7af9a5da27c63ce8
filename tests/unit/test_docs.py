"""Code in the docs is the code that the tests run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
QUOTES = [
    pytest.param(source, text, id=f"{page.name}:{source}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    for source, text in re.findall(r"<!-- from (\S+) -->\n```\w*\n(.*?)```", page.read_text(), re.DOTALL)
]


def test_the_docs_quote_something():
    assert QUOTES


@pytest.mark.parametrize(("source", "text"), QUOTES)
def test_a_quoted_file_is_current(source, text):
    assert text == (ROOT / source).read_text()
