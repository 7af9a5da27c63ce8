"""JUnit XML in which failed, error and unsupported stay apart."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from harness.evidence.result import Result
from harness.evidence.table import split_name
from harness.evidence.text import headline, printable

_TAGS = {
    "failed": "failure",
    "error": "error",
    "unsupported": "skipped",
    "skipped": "skipped",
    "xfailed": "skipped",
}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(results: Sequence[Result]) -> str:
    """Render the results as one JUnit test suite."""
    root = Element("testsuites")
    seconds = sum(result.seconds for result in results)
    suite = SubElement(root, "testsuite", name="condor-chaos", tests=str(len(results)), time=f"{seconds:.3f}")
    suite.extend([_case(result) for result in results])
    _count(suite)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return f"{document.decode()}\n"


def correct_pytest_xml(path: Path) -> None:
    """Refile the failures that are marked as errors, since pytest calls whatever a test raises a failure."""
    tree = ElementTree.parse(path)
    for suite in tree.iter("testsuite"):
        for case in suite.iter("testcase"):
            if case.find("properties/property[@name='outcome'][@value='error']") is not None:
                for failure in case.findall("failure"):
                    failure.tag = "error"
        _count(suite)
    tree.write(path, "utf-8", xml_declaration=True)


def _case(result: Result) -> Element:
    group, test = split_name(result.title)
    case = _element("testcase", classname=group or "condor-chaos", name=test, time=f"{result.seconds:.3f}")
    facts = [
        ("outcome", result.outcome),
        ("htcondor", result.reported),
        ("verdict", result.shown_verdict),
        *(("figures", line) for line in result.figures),
        ("rerun", result.rerun),
        ("bundle", str(result.bundle or "")),
    ]
    properties = SubElement(case, "properties")
    properties.extend([_element("property", name=name, value=value) for name, value in facts if value])
    if tag := _TAGS.get(result.outcome):
        case.append(_element(tag, type=result.outcome, message=headline(result.message)))
        case[-1].text = printable(result.details or result.message)
    return case


def _element(tag: str, **attributes: str) -> Element:
    return Element(tag, {name: printable(value) for name, value in attributes.items()})


def _count(suite: Element) -> None:
    for attribute, tag in _COUNTS.items():
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
