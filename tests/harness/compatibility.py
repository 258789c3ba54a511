"""What users rely on, as lines of text that later releases may add to but never lose."""

import os
import re
from collections.abc import Iterable, Iterator

from harness.server import ROOT

SAVED = ROOT / "tests/compatibility"
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "list"}


def assert_kept(name: str, today: Iterable[str]) -> None:
    __tracebackhide__ = True
    file, today = SAVED / name, set(today)
    saved = set(file.read_text().splitlines())
    if os.environ.get("EXTEND_COMPATIBILITY"):
        file.write_text("".join(f"{line}\n" for line in sorted(saved | today)))
    assert saved, f"{file} is empty"
    assert saved <= today, "\n".join([f"{name} promises these:", *sorted(saved - today)])


def shape(path: str, value: object, named: dict[str, set[str]]) -> Iterator[str]:
    """Each field, and its type unless it is null. An object with all the keys of one in `named`
    is described once, under that name.
    """
    yield path
    if isinstance(value, dict):
        name = next((name for name, keys in named.items() if keys <= value.keys()), None)
        yield f"{path}: {name or 'object'}"
        for key, each in value.items():
            yield from shape(f"{name or path}.{key}", each, named)
    elif value is not None:
        yield f"{path}: {_TYPES[type(value)]}"
        for each in value if isinstance(value, list) else ():
            yield from shape(f"{path}[]", each, named)


def user_options() -> set[str]:
    """The `@agents-*` settings that the code or the formats read, and the formats themselves."""
    from tmux_agents.features.plugin import key_bindings

    files = [*ROOT.glob("sidecar/**/*.py"), ROOT / "conf/formats.conf"]
    text = "".join(file.read_text() for file in files)
    names = set(re.findall(r"@agents-[a-z-]*[a-z](?![\w(*{-])", text)) | set(key_bindings.OPTIONS)
    by_kind = re.search(r'f"@agents-\{kind\}-\{key\}" for key in \((.*?)\)', text)[1]
    return names | {f"@agents-KIND-{key}" for key in re.findall(r"\w+", by_kind)}
