"""What a stand-in pretends to do: the scripts in conf/demo/scripts.toml, and their steps."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Think:
    seconds: float


@dataclass(frozen=True)
class UseTool:
    tool: str
    subject: str
    result: str
    seconds: float = 0.0
    # With a `purpose`, it first asks for permission. A lasting answer allows all of the `family`.
    purpose: str = ""
    family: str = ""


@dataclass(frozen=True)
class Ask:
    question: str
    answers: tuple[str, ...]


@dataclass(frozen=True)
class Say:
    """`{answer}` in the text stands for the answer to the last question."""

    text: str


@dataclass(frozen=True)
class Fail:
    error: str


Step = Think | UseTool | Ask | Say | Fail


@dataclass(frozen=True)
class Script:
    """One stand-in's first turn, and where it works."""

    name: str
    repository: str
    branch: str
    prompt: str
    steps: tuple[Step, ...]


def read_scripts(path: Path) -> dict[str, Script]:
    # A stand-in without a script also runs on a Python that lacks tomli.
    import tomli

    return {
        name: Script(name, **{**table, "steps": tuple(map(_step, table["steps"]))})
        for name, table in tomli.loads(path.read_text("utf-8")).items()
    }


def pretend_deployment(seconds: float) -> UseTool:
    return UseTool(
        "Bash", "./deploy --staging", "Nothing was run", seconds, "Pretend to deploy", "./deploy"
    )


def steps_for(prompt: str, seconds: float, slow_seconds: float) -> list[Step]:
    """Make the turn for a prompt that has no script. A few words in it change the turn."""
    words = re.findall(r"\w+", prompt.lower())
    steps: list[Step] = [Think(slow_seconds if "slow" in words else seconds)]
    if "deploy" in words:
        steps.append(pretend_deployment(seconds))
    if "choose" in words:
        question = Ask("Which fix do you want?", ("The quick one", "The thorough one"))
        steps += [question, Think(seconds)]
    if "fail" in words:
        return [*steps, Fail("a pretend API error")]
    # The braces are doubled so that the prompt is repeated as it is.
    echo = prompt.rstrip().replace("{", "{{").replace("}", "}}")
    return [*steps, Say(f"I only pretended, but I read this: {echo}")]


def _step(table: Mapping[str, Any]) -> Step:
    if "tool" in table:
        return UseTool(**table)
    if "question" in table:
        return Ask(table["question"], tuple(table["answers"]))
    if "text" in table:
        return Say(**table)
    return Fail(**table) if "error" in table else Think(**table)
