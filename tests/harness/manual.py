"""The manual's pages, and the examples in them."""

import re

from harness.server import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def blocks(language: str, page: str | None = None) -> list[str]:
    texts = (path.read_text() for path in PAGES if page in (None, path.name))
    found = [code for text in texts for kind, code in FENCED.findall(text) if kind == language]
    assert found, f"no {language} block in {page or 'the manual'}"
    return found
