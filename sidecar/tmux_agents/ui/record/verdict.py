"""Compares what a profile reads from a screen with what that screen is known to show."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tmux_agents.core.dialog import Effect, Option
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.dialog_reading import read_dialog
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.screens.rules import ScreenRules
from tmux_agents.core.states import Composer, State
from tmux_agents.ui.record.labels import LABELS
from tmux_agents.ui.record.steps import Step


@dataclass(frozen=True)
class Shot:
    """One captured screen, and the step that it was captured for."""

    step: Step
    view: View
    columns: int
    rows: int


@dataclass(frozen=True)
class Fault:
    # `state`, `reason`, `composer`, `ready`, `ending` or `options`.
    field: str
    summary: str
    # The part of the profile to look at.
    key: str
    dangerous: bool = False


@dataclass(frozen=True)
class Verdict:
    reading: Reading
    options: tuple[Option, ...]
    faults: tuple[Fault, ...]

    @property
    def dangerous(self) -> bool:
        return any(fault.dangerous for fault in self.faults)

    @property
    def gist(self) -> tuple[object, ...]:
        """All that the profile has read, except for the screen's own words."""
        reading = self.reading
        return (
            (reading.state, reading.reason, reading.rule, reading.ending),
            (reading.composer, reading.composer_row, reading.ready, reading.takes_keys),
            tuple((each.number, each.effect, each.needs_text) for each in self.options),
        )


def expected_composer(step: Step) -> Composer | None:
    return Composer.DRAFT if step.has_draft else LABELS[step.label].composer


def judge(rules: ScreenRules, shot: Shot) -> Verdict:
    reading, options = classify(rules, shot.view), tuple[Option, ...]()
    if reading.state is State.BLOCKED:
        options = read_dialog(rules, reading.reason, shot.view, shot.columns).options
    faults = list(_typing_faults(shot.step, reading))
    if reading.state not in LABELS[shot.step.label].states:
        faults.append(_state_fault(shot.step, reading))
    else:
        # With the wrong state these would be wrong too, and would only hide the cause.
        faults += _detail_faults(shot.step, reading)
        faults += _option_faults(rules, shot.step, reading, options)
    return Verdict(reading, options, tuple(faults))


def _typing_faults(step: Step, reading: Reading) -> Iterator[Fault]:
    label, composer = LABELS[step.label], expected_composer(step)
    at_risk = "your draft" if step.has_draft else label.at_risk
    # `send --now` also types during a turn.
    would_type = reading.takes_keys and reading.composer is Composer.EMPTY
    if at_risk and would_type:
        key = "screen.composer" if composer else "screen.rule"
        yield Fault("ready", f"a message would be typed into {at_risk}", key, dangerous=True)
    elif reading.ready and not label.ready:
        yield Fault("ready", "a message would be typed too early", "screen.rule")
    elif composer and reading.composer is not composer:
        # Some agents put their composer away while they work.
        if not (step.has_draft and reading.composer is Composer.ABSENT):
            yield Fault("composer", _COMPOSER_FAULTS[reading.composer], "screen.composer")
    elif label.takes_message(reading) and not reading.ready and reading.state in label.states:
        yield Fault("ready", "messages would wait, though the agent is ready", "screen.composer")


_COMPOSER_FAULTS = {
    Composer.ABSENT: "the composer is not found",
    Composer.EMPTY: "the draft is not seen",
    Composer.DRAFT: "the empty composer is taken for a draft, so messages would wait",
}


def _state_fault(step: Step, reading: Reading) -> Fault:
    wanted = LABELS[step.label].states[0]
    if reading.rule is None and LABELS[step.label].composer:
        key = "screen.composer"
    elif reading.rule == "turn.failed" or (wanted, reading.rule) == (State.ERROR, "composer"):
        key = "screen.turn.failed"
    else:
        key = "screen.rule"
    return Fault("state", f"the state is {reading.state}, not {wanted}", key)


def _detail_faults(step: Step, reading: Reading) -> Iterator[Fault]:
    if step.reason and reading.reason != step.reason:
        yield Fault("reason", f"the reason is {reading.reason}, not {step.reason}", "screen.rule")
    if step.endings and reading.ending not in step.endings:
        wanted = step.endings[0]
        seen = f"a turn is read as {reading.ending}" if reading.ending else "no ended turn is seen"
        truth = f"but the last one is {wanted}" if wanted else "but there is none yet"
        yield Fault("ending", f"{seen}, {truth}", f"screen.turn.{wanted or 'fresh'}")


def _option_faults(
    rules: ScreenRules, step: Step, reading: Reading, options: tuple[Option, ...]
) -> Iterator[Fault]:
    """A profile need not read options. If it has a table for them, that table must work."""
    if step.reason is None or reading.reason != step.reason or step.reason not in rules.answers:
        return
    key = f"screen.answer.{step.reason}"
    if not options:
        yield Fault("options", "no options are read; enlarge the pane if it cuts them off", key)
    elif step.reason == "permission":
        for effect in (Effect.ALLOW, Effect.DENY):
            if all(option.effect is not effect for option in options):
                yield Fault("options", f"no option is known to {effect}", key)
