"""Counts the test cases of one Bazel run, from the XML reports that its build events name."""

import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def _cases(result: dict[str, list[dict[str, str]]]) -> Iterator[ElementTree.Element]:
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            yield from ElementTree.parse(unquote(urlparse(output["uri"]).path)).iter("testcase")


def count_cases(events: Path) -> tuple[int, int]:
    """(passed, failed). A skipped case is neither, and a test that crashed is one failure."""
    passed = failed = 0
    for line in events.read_text().splitlines():
        if result := json.loads(line).get("testResult"):
            ran = [case for case in _cases(result) if case.get("status") != "notrun"]
            outcomes = [{child.tag for child in case} for case in ran]
            passed += sum(not tags & {"failure", "error", "skipped"} for tags in outcomes)
            failures = sum(bool(tags & {"failure", "error"}) for tags in outcomes)
            failed += max(failures, result.get("status") != "PASSED")
    return passed, failed
