"""Turns what a person asked for into one of a dialog's options."""

from __future__ import annotations

from tmux_agents.core.dialog import Dialog, Effect, Option
from tmux_agents.core.errors import Failure


def chosen(dialog: Dialog, choice: str, *, has_text: bool, may_omit_text: bool) -> Option:
    """Return the option that `allow`, `deny` or a number means, if the text fits it."""
    option = option_for(dialog, choice, has_text=has_text)
    if option.needs_text and not (has_text or may_omit_text):
        raise Failure("usage", f"option {option.number}, {option.label!r}, needs --text")
    if has_text and not (option.needs_text or option.effect is Effect.DENY):
        cause = "it goes with a free answer, or with one that denies"
        raise Failure("usage", f"option {option.number}, {option.label!r}, takes no text; {cause}")
    return option


def option_for(dialog: Dialog, choice: str, *, has_text: bool) -> Option:
    if not dialog.options:
        hint = "type into it from the board with Tab, or go to its pane"
        raise Failure("usage", f"this dialog has no options that can be chosen; {hint}")
    choice = choice.strip().lower()
    listed = ", ".join(f"{each.number} ({each.label})" for each in dialog.options)
    if choice == "allow":
        fitting = [each for each in dialog.options if each.effect is Effect.ALLOW]
        cause = "no option here allows only this once"
    elif choice == "deny":
        denying = [each for each in dialog.options if each.effect is Effect.DENY]
        fitting = sorted(denying, key=lambda each: each.needs_text != has_text)
        cause = "no option here denies"
    else:
        fitting = [each for each in dialog.options if str(each.number) == choice]
        cause = f"there is no option {choice!r}"
    if not fitting:
        raise Failure("usage", f"{cause}; choose a number: {listed}")
    return fitting[0]
