"""Lists the situations that `record` asks for, and what each must show beyond its label."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.states import Ending


@dataclass(frozen=True)
class Step:
    name: str
    label: str
    instruction: str = ""
    reason: str | None = None
    # How the last turn may have ended. None stands for no turn, and an empty tuple for anything.
    endings: tuple[Ending | None, ...] = ()
    has_draft: bool = False


STEPS = (
    Step(
        "fresh",
        "idle",
        "Start the agent, or clear its conversation. Leave its input box empty.",
        endings=(None,),
    ),
    Step("one-line", "draft", "Type a few words into its input box, and do not submit them."),
    Step("multi-line", "draft", "Add a second line to those words, and do not submit them."),
    Step(
        "working",
        "running",
        "Empty the input box, and submit a prompt that takes a while, such as "
        '"Write a long story". Capture while the agent works.',
    ),
    Step(
        "with-draft",
        "running",
        "While the agent works, type a few words, and do not submit them.",
        has_draft=True,
    ),
    Step(
        "after-turn",
        "idle",
        "Let the agent finish its reply, and empty the input box.",
        endings=(Ending.FINISHED,),
    ),
    Step(
        "permission",
        "blocked",
        'Ask for something that needs your permission, such as "Run: touch example.txt". '
        "Leave the dialog open.",
        reason="permission",
    ),
    Step(
        "question",
        "blocked",
        'Close that dialog. Have the agent ask you something, as with "Ask me a multiple-choice '
        'question with your question tool". Leave the dialog open.',
        reason="question",
    ),
    Step(
        "interrupted",
        "idle",
        "Close any dialog. Submit a long prompt, and interrupt the agent once its reply has "
        "begun, usually with Esc or Ctrl-C. Leave the input box empty.",
        endings=(Ending.INTERRUPTED,),
    ),
    Step("menu", "blocked", "Open one of the agent's own menus, such as its list of models."),
    Step(
        "viewer",
        "overlay",
        "Close the menu. Open a view that takes the keys and asks nothing, such as the "
        "transcript or a search of the history.",
    ),
    Step(
        "failed",
        "error",
        "Close any view. Make a turn fail, as by choosing a model that does not exist or by "
        "going offline. Wait for the error, and leave the input box empty.",
        endings=(Ending.FAILED,),
    ),
    Step(
        "quit",
        "exited",
        "Quit the agent, so that the shell's prompt shows under what it left. "
        "Skip this if the pane would close with it.",
    ),
    Step(
        "trust",
        "blocked",
        "Start the agent in the same pane, in a folder that it has never seen. Capture if it "
        "asks whether you trust that folder.",
        reason="trust",
    ),
)


def steps_named(names: str | None) -> tuple[Step, ...]:
    """Return the steps in a list such as `fresh,blocked`, in which a label means all its steps."""
    if names is None:
        return STEPS
    wanted = {name.strip().lower() for name in names.split(",")}
    if unknown := wanted - {word for step in STEPS for word in (step.name, step.label)}:
        known = ", ".join(step.name for step in STEPS)
        raise Failure("usage", f"{min(unknown)!r} is no step; choose from {known}")
    return tuple(step for step in STEPS if wanted & {step.name, step.label})


def step_for(label: str, scenario: str) -> Step:
    """A screen that was named by hand has no step, so only its label says what it must show."""
    found = (step for step in STEPS if (step.label, step.name) == (label, scenario))
    return next(found, Step(scenario, label))
