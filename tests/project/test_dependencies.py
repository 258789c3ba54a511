"""Every imported package is declared, and the pins agree with pyproject.toml."""

import ast
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

import tomli
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness import ROOT


def pins(folder: str) -> list[Requirement]:
    lines = (ROOT / folder / "requirements.txt").read_text().splitlines()
    return [Requirement(line) for line in lines if line and not line.startswith("#")]


def declared() -> list[Requirement]:
    project = tomli.loads((ROOT / "pyproject.toml").read_text())["project"]
    return [Requirement(line) for line in project["dependencies"]]


def names(requirements: Iterable[Requirement]) -> set[str]:
    return {canonicalize_name(each.name) for each in requirements}


def applies(requirement: Requirement) -> bool:
    return requirement.marker is None or requirement.marker.evaluate()


def modules_imported_by(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def packages_imported_by(files: Iterable[Path], own: set[str]) -> set[str]:
    """A module that is not installed is reported under its own name."""
    modules = {module for file in files for module in modules_imported_by(file)}
    providers = metadata.packages_distributions()
    return {
        canonicalize_name(providers.get(module, [module])[0])
        for module in modules - own - sys.stdlib_module_names
    }


def is_python_script(file: Path) -> bool:
    return file.is_file() and b"python" in file.read_bytes().partition(b"\n")[0]


def test_source_imports_exactly_the_declared_packages():
    assert packages_imported_by(ROOT.glob("sidecar/**/*.py"), {"tmux_agents"}) == names(declared())


def test_tests_and_scripts_import_only_pinned_packages():
    files = [*ROOT.glob("tests/**/*.py"), *ROOT.glob("scripts/**/*.py")]
    files += filter(is_python_script, ROOT.glob("scripts/*"))
    on_the_path = [
        path for top in ("tests", "tests/lab", "scripts") for path in (ROOT / top).iterdir()
    ]
    own = {"tmux_agents", *(path.stem for path in on_the_path)}

    assert packages_imported_by(files, own) - names(pins("sidecar") + pins("tests")) == set()


def test_every_declared_package_is_pinned_within_its_range():
    for wanted in declared():
        pinned = [pin for pin in pins("sidecar") if names([pin]) == names([wanted])]
        assert pinned, f"pin {wanted.name} in sidecar/requirements.txt"
        for pin in pinned:
            (exact,) = pin.specifier
            assert exact.operator == "=="
            assert exact.version in wanted.specifier, f"{pin} is outside {wanted}"


def test_pins_are_the_declared_packages_and_what_those_need():
    """The environment is built with --no-deps, so no installer would notice a missing pin."""
    needed, unread = set(), list(filter(applies, declared()))
    while unread:
        requirement = unread.pop()
        assert metadata.version(requirement.name) in requirement.specifier, requirement
        needed |= names([requirement])
        for each in map(Requirement, metadata.requires(requirement.name) or ()):
            extras = ["", *requirement.extras]
            if not each.marker or any(each.marker.evaluate({"extra": e}) for e in extras):
                unread.append(each)

    assert names(filter(applies, pins("sidecar"))) == needed
