"""The README and the pages of docs/, parsed."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

# The checkout, to which Bazel's copy of this file is a link.
ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def code(page, language):
    """All the page's blocks in that language, with each line at its number in the page."""
    text = ""
    for token in tokens(page):
        if token.type == "fence" and token.info == language:
            text += "\n" * (token.map[0] + 1 - text.count("\n")) + token.content
    return text


def each_page(language=None):
    """Runs a test on every page, or on those that have code in `language`."""
    pages = [page for page in PAGES if language is None or code(page, language)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])
