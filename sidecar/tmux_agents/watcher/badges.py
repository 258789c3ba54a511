"""The options that the formats draw. Each write repaints every client, so only changes go out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.layout import Pane
from tmux_agents.core.quoting import command, drawn
from tmux_agents.core.rollup import by_need, needs_user
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line, shorten
from tmux_agents.core.tmux_options import ATTENTION, GLOBAL, SESSION_ATTENTION, assign, scope
from tmux_agents.host.tmux import show

Options = dict[str, dict[str, str]]

_PANE = ["state", "since", "kind", "name", "reason", "source", "unseen", "queued"]
_PANE += ["background", "permissions", "place", "task", "context-full"]
_PANE += ["resets-at", "will-continue"]
_EXTRA = ("will-continue", "background", "queued", "permissions", "context-full")
_MARKED = ("state", "unseen", *_EXTRA)
_ROLL_UP = ("state", "since", "pane")
_COUNTED = [str(state) for state in State if state is not State.EXITED] + ["attention"]
_NOTICE = ("text", "wide", "roomy", "urgent", "yields")
# From this many columns a notice shows its long form. conf/formats.conf has the same number.
ROOMY = 160
_TOP = ("name", "state", "since", "unseen", "place", "resets-at")
# tmux expands the status line for every frame of a spinning title. So what does not move with the
# clock is expanded once, when it changes: the value that we keep for these is only a signature.
_MARKS = "@agent-window-marks"
_EXTRAS = "@agent-extras"
# The start of the summary, for a narrow client and for a wide one.
_HEADS = ("@agent-top-head", "@agent-top-wide")
# The value that we keep for this one is itself the format to expand.
QUOTAS = "@agent-quota-text"
_RENDERED = {
    QUOTAS: None,
    _EXTRAS: "#{E:@agent-f-extras}",
    _MARKS: "#{P:#{E:@agent-f-mark}}",
    "@agent-top-head": "#{E:@agent-f-top-head}",
    "@agent-top-wide": "#{E:@agent-f-top-wide}",
    "@agent-counts": "#{E:@agent-f-counts}",
}
# Prints what those depend on besides the agents.
APPEARANCE = show("#{E:@agent-f-appearance}")
_NAMES = {
    "%": [f"@agent-{name}" for name in _PANE] + [_EXTRAS],
    "@": [f"@agent-window-{name}" for name in _ROLL_UP] + [_MARKS],
    "$": [f"@agent-session-{name}" for name in _ROLL_UP],
    GLOBAL[0]: [
        *(f"@agent-top-{name}" for name in _TOP),
        *(f"@agent-count-{name}" for name in _COUNTED),
        *("@agent-unvisited", *_HEADS, "@agent-counts", "@agent-undelivered", QUOTAS),
        *(f"@agent-notice-{name}" for name in _NOTICE),
    ],
}
# Lists the targets that an earlier sidecar wrote to.
LEFT_OVER = (
    "list-panes -a -F '#{?@agent-state,#{pane_id},} #{?@agent-window-marks,#{window_id},} "
    "#{?@agent-session-state,#{session_id},}'"
)


@dataclass(frozen=True)
class Notice:
    """A few words in the summary. `detail` shows only on a wide client."""

    text: str
    detail: str = ""
    urgent: bool = False
    # Takes the place of `text` where there is room.
    long: str = ""
    # It ends when the user goes somewhere, so their moves must wake the sidecar.
    awaits_visit: bool = False
    # The marks say as much, so on a narrow client it gives way to the window list.
    yields: bool = False
    # Its short form stays beside another notice, which hides any other.
    stays: bool = False


class Badges:
    def __init__(self) -> None:
        self._written: Options = {}
        # What stood before the last changes, which tmux may not have taken.
        self._before: Options = {}
        self._appearance = ""

    def distrust(self, targets: Iterable[str]) -> None:
        """Write or unset all options of these targets next time, since they may hold anything."""
        for target in (GLOBAL, *targets, *self._written, *self._before):
            unknown = dict.fromkeys(_NAMES[target[0]], "\0")
            self._written[target] = self._written.get(target, {}) | unknown

    def changes(self, wanted: Options, appearance: str) -> list[str]:
        commands, renders = [], []
        restyled, self._appearance = appearance != self._appearance, appearance
        for target in wanted.keys() | self._written.keys():
            new, old = wanted.get(target, {}), self._written.get(target, {})
            # Whoever waits for a state finds the other options already in place.
            for name in sorted(new.keys() | old.keys(), key=lambda name: name.endswith("state")):
                changed = new.get(name) != old.get(name)
                if name in _RENDERED and name in new and (changed or restyled):
                    source = _RENDERED[name] or new[name]
                    renders.append(command("set-option", "-qF", *scope(target), name, source))
                elif changed:
                    commands.append(assign(target, name, new.get(name)))
        self._before, self._written = self._written, wanted
        return commands + renders


def wanted_options(
    agents: Iterable[AgentInfo],
    shown: Collection[str],
    panes: Mapping[str, Pane],
    flagged: Collection[str],
    flagged_by_jmux: Iterable[str],
    notices: Sequence[Notice],
    nearly_full: Collection[str],
) -> Options:
    """`shown` are the ids of the agents that their panes show, rather than hold suspended."""
    wanted: Options = defaultdict(dict)
    ranked = by_need(agents)
    for agent in (each for each in reversed(ranked) if each.pane):
        values = _values(agent) | {"context-full": int(agent.id in nearly_full)}
        if agent.id in shown:
            wanted[agent.pane] = _pane_options(values)
        if pane := panes.get(agent.pane):
            wanted[pane.window] = _named("@agent-window-", _ROLL_UP, values)
            for session in pane.sessions:
                wanted[session] = _named("@agent-session-", _ROLL_UP, values)
    for holder in flagged_by_jmux:
        wanted[holder][ATTENTION if holder[0] == "%" else SESSION_ATTENTION] = "1"
    for pane in panes.values():
        if pane.id in wanted or pane.id in flagged:
            marked = [wanted.get(pane.id, {}).get(f"@agent-{name}") for name in _MARKED]
            window = wanted[pane.window]
            window[_MARKS] = f"{window.get(_MARKS, '')}{marked}{pane.id in flagged}"
    flags = len(flagged) + sum(agent.attention for agent in ranked if agent.host)
    counts = Counter(map(_counted_as, ranked)) + Counter(attention=flags)
    wanted[GLOBAL] = {f"@agent-count-{name}": str(count) for name, count in counts.items()}
    in_need = next(filter(needs_user, ranked), None)
    if ranked:
        wanted[GLOBAL] |= _named("@agent-top-", _TOP, _values(in_need or ranked[0]))
    if flags or counts["complete"] or any(notice.awaits_visit for notice in notices):
        wanted[GLOBAL]["@agent-unvisited"] = "1"
    # With nothing to attend to, the summary is only its counts.
    parts = (*_HEADS, "@agent-counts") if in_need else ("@agent-counts",)
    wanted[GLOBAL] |= dict.fromkeys(parts, str(wanted[GLOBAL]))
    if any(agent.queued and not agent.host for agent in ranked):
        wanted[GLOBAL]["@agent-undelivered"] = "1"
    wanted[GLOBAL] |= _named("@agent-notice-", _NOTICE, _said(notices))
    return dict(wanted)


def _pane_options(values: Mapping[str, object]) -> dict[str, str]:
    extras = _named("", _EXTRA, values)
    return _named("@agent-", _PANE, values) | ({_EXTRAS: str(extras)} if extras else {})


def _said(notices: Sequence[Notice]) -> dict[str, object]:
    """Word the notices for each width of client. Only one long form shows."""
    plain = [notice for notice in notices if not (notice.long or notice.awaits_visit)]
    kept = [replace(notice, long="") for notice in notices if notice.stays]
    notices = [*plain, *kept] if plain else notices
    text = ", ".join(notice.text for notice in notices if notice.text)
    detail = next((shorten(one_line(n.detail), 44) for n in notices if n.detail), "")
    wide = f"{text} ({detail})" if detail else text
    first = next((notice for notice in notices if notice.long), None)
    beside = [notice.text for notice in notices if notice.stays and notice is not first]
    roomy = ", ".join([first.long, *beside]) if first else wide
    forms = {"text": text, "wide": wide, "roomy": roomy}
    urgent, yields = any(n.urgent for n in notices), notices and all(n.yields for n in notices)
    # The format puts the blank in front of an urgent notice, so that it stays out of its colour.
    gap = "" if urgent else " "
    said = {
        name: text and f"{gap}{drawn(one_line(text))}#[default]" for name, text in forms.items()
    }
    return {**said, "urgent": int(urgent), "yields": 1 if yields else 0}


def _counted_as(agent: AgentInfo) -> str:
    return "idle" if agent.state is State.COMPLETE and not agent.unseen else str(agent.state)


def _values(agent: AgentInfo) -> dict[str, object]:
    return {
        **vars(agent),
        "reason": drawn(one_line(agent.reason or "")),
        "resets-at": agent.resets_at if agent.state is State.ERROR else None,
        "will-continue": int(agent.will_continue),
        "unseen": int(agent.unseen),
        "background": int(agent.background),
        "place": drawn(shorten(agent.place, 24)),
        "task": drawn(agent.task or ""),
    }


def _named(prefix: str, names: Iterable[str], values: Mapping[str, object]) -> dict[str, str]:
    return {prefix + name: str(values[name]) for name in names if values[name]}
