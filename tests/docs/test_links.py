"""Every relative link leads to a file, and to a heading that it has."""

import re
from urllib.parse import unquote, urlsplit

from pages import PAGES, ROOT, each_page, tokens


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = filter(None, (token.attrGet("href") or token.attrGet("src") for token in inline))
    return [link for link in map(urlsplit, targets) if not link.scheme]


def target_of(page, link):
    return (page.parent / unquote(link.path)).resolve() if link.path else page


def anchors(page):
    """As GitHub names them."""
    parsed = tokens(page)
    titles = [
        parsed[i + 1].content for i, token in enumerate(parsed) if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each_page()
def test_links_resolve(page):
    def resolves(link):
        target = target_of(page, link)
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    assert [link.geturl() for link in links(page) if not resolves(link)] == []


def test_the_readme_links_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {target_of(readme, link) for link in links(readme)} <= {readme}
