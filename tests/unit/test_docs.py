"""Code in the docs is the code that the tests run, and the messages that they explain are the product's.

A block headed `<!-- from PATH -->` is that file. One headed `<!-- part of PATH -->` is adjacent lines of it.
"""

import ast
import re
from pathlib import Path
from textwrap import dedent

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SCRIPT_TESTS = ROOT / "tests/integration/test_example_scripts.py"


def blocks(page):
    """Each code block's line number, language and text, and whatever stands just before it."""
    tokens = MarkdownIt().parse(page)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block"):
            yield (
                token.map[0] + 1,
                token.info.strip().lower(),
                token.content,
                before.content if before else "",
            )


def is_part(text, whole):
    lines, length = whole.splitlines(keepends=True), text.count("\n")
    return bool(text.strip()) and any(
        dedent("".join(lines[n : n + length])) == text for n in range(len(lines))
    )


def is_run(source, testpaths):
    if source.match("test_*.py"):
        return any(source.is_relative_to(folder) for folder in testpaths)
    return source.parent == Path("examples") and f'"{source.name}"' in SCRIPT_TESTS.read_text()


def complaint(language, text, heading, testpaths):
    if not language:
        return "It names no language, so it could be Python. Use `text` for plain text."
    is_python = language.startswith("py")
    if not (quote := re.fullmatch(r"<!-- (from|part of) (\S+) -->\s*", heading)):
        return (
            "Nothing runs it. Head it with <!-- from PATH --> or <!-- part of PATH -->." if is_python else ""
        )
    source = Path(quote[2])
    whole = (ROOT / source).read_text()
    if not (text == whole if quote[1] == "from" else is_part(text, whole)):
        return f"It differs from {source}."
    return f"No test runs {source}." if is_python and not is_run(source, testpaths) else ""


@pytest.fixture
def complaints(pytestconfig):
    def about(page):
        testpaths = pytestconfig.getini("testpaths")
        return [f"line {n}: {text}" for n, *block in blocks(page) if (text := complaint(*block, testpaths))]

    return about


def test_the_docs_have_python_blocks():
    assert any(language == "python" for page in PAGES for _, language, *_ in blocks(page.read_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_quotes_are_current_and_all_python_is_run(page, complaints):
    assert complaints(page.read_text()) == []


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("```python\npass\n```", "Nothing runs it"),
        ("- In a list:\n\n  ~~~py\n  pass\n  ~~~", "Nothing runs it"),
        ("```\npass\n```", "names no language"),
        ("<!-- from examples/test_own_fault.py -->\n```python\n@dataclass\n```", "differs"),
        ("<!-- part of examples/test_own_fault.py -->\n```python\ndataclass\n```", "differs"),
        ("<!-- part of ci/leave_out.py -->\n```python\nimport pytest\n```", "No test runs"),
    ],
    ids=["no source", "nested", "no language", "not the whole file", "not whole lines", "never run"],
)
def test_a_block_that_could_go_stale_is_refused(page, reason, complaints):
    [found] = complaints(page)
    assert reason in found


def text_in_the_source():
    """Every string in the product, one to a line. An f-string gives the pieces around its fields."""
    files = [
        file for name in ("containers", "fault_injectors", "harness") for file in (ROOT / name).rglob("*.py")
    ]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    return "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))


def test_troubleshooting_quotes_messages_that_the_product_has():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    messages = re.findall(r"^\| `(.+?)` \|", page, re.MULTILINE)
    pieces = [piece.strip() for message in messages for piece in message.split("…")]
    source = text_in_the_source()

    assert messages
    assert [piece for piece in pieces if piece not in source] == []
