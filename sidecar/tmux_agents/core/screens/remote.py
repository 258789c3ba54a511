"""Agents behind ssh or in a container, of which only the screen and the title get through."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tmux_agents.core.identify import Invocation
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.excerpt import Excerpt
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.screens.rules import ScreenRules
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import Composer, Source, State

_LOGINS = {"ssh": "ssh", "autossh": "ssh", "mosh": "mosh", "mosh-client": "mosh"}
_ENGINES = ("docker", "docker-compose", "podman", "podman-compose", "kubectl")
# `docker logs` can show an agent's screen too, but leads to no agent.
_ENTERING = frozenset({"exec", "run", "attach", "start", "debug"})
_PREFIXES = ("env", "sudo", "doas", "sshpass")
_SIGIL = re.compile(r"[$#%>\u276f»λ] ?\Z")
_SSH_ESCAPE = re.compile(r"^(?=~[~.#&?BCIRVv])", re.MULTILINE)


def gateway_of(called: Invocation | None) -> str | None:
    """The way by which this command leads elsewhere: ssh, mosh, docker, podman or kubectl."""
    name = posixpath.basename(called.path) if called else ""
    if called and name in _ENGINES and not _ENTERING.isdisjoint(called.arguments):
        return name.removesuffix("-compose")
    return _LOGINS.get(name)


def gateway_in(command: Sequence[str]) -> str | None:
    """The same for a command that is to be launched, perhaps behind `sudo` or the like."""
    starts = range(len(command) if posixpath.basename(command[0]) in _PREFIXES else 1)
    calls = (Invocation(command[n], tuple(command[n + 1 :]), interpreted=False) for n in starts)
    return next(filter(None, map(gateway_of, calls)), None)


def passed_through(gateway: str | None, arguments: Sequence[str]) -> list[str]:
    """ssh joins its arguments for a shell to split again. The others hand them on as they are."""
    return [_quoted(word) if gateway == "ssh" else word for word in arguments]


def _quoted(word: str) -> str:
    # fish reads a backslash even between single quotes, so that goes outside them.
    return word if shlex.quote(word) == word else "'" + re.sub(r"['\\]", r"'\\\g<0>'", word) + "'"


def without_escapes(text: str) -> str:
    """At the start of a line, ssh takes `~.` for "disconnect" and `~~` for one tilde.

    A space helps whatever EscapeChar is set to, and however many connections are nested.
    """
    return _SSH_ESCAPE.sub(" ", text)


def read_remote(rules: ScreenRules, view: View) -> Reading:
    """No process vouches for this screen, and an agent that ends leaves its frame and title."""
    reading = classify(rules, _as_sent(view))
    cursor_row = view.cursor[1] if view.cursor else -1
    if reading.composer_row is not None:
        if cursor_row < reading.composer_row and is_at_prompt(view):
            return Reading()
        if cursor_row <= reading.composer_row + reading.draft.count("\n"):
            return reading
    elif reading.source is Source.TITLE:
        return Reading()
    elif reading.state is State.BLOCKED and not _may_be_left_over(rules, view, cursor_row):
        return reading
    return Reading() if is_at_prompt(view) or ends_in_cursor(view) else reading


def _may_be_left_over(rules: ScreenRules, view: View, cursor_row: int) -> bool:
    """Whether the cursor's row is no part of what reads as a dialog, as a `[y/n]` would be."""
    rows = Screen(view.screen).text.split("\n")
    last = len(rows) - 1
    if cursor_row != last:
        # A killed agent leaves the cursor, and so the prompt, in the middle of its frame.
        return 0 <= cursor_row < last and not rows[cursor_row].startswith(" ")
    above = replace(view, screen="\n".join(view.screen.split("\n")[:last]))
    return classify(rules, above).state is State.BLOCKED


def recognised(kinds: Mapping[str, ScreenRules], view: View) -> str | None:
    """The one kind whose signature shows, with its composer or a dialog that it can name."""
    title, screen = Excerpt.whole(Screen(_as_sent(view).title)), Excerpt.whole(Screen(view.screen))

    def shows(rules: ScreenRules) -> bool:
        signature = rules.signature
        try:
            if not (title.first_of(signature.title) or screen.first_of(signature.match)):
                return False
        except TimeoutError:
            return False
        reading = read_remote(rules, view)
        named = reading.state is State.BLOCKED and reading.reason != "dialog"
        return named or reading.composer is not Composer.ABSENT

    found = [kind for kind, rules in kinds.items() if shows(rules)]
    return found[0] if len(found) == 1 else None


def is_at_prompt(view: View) -> bool:
    """Whether the cursor stands just after a sign such as `$`."""
    if view.cursor is None:
        return False
    x, y = view.cursor
    row = "".join(Screen(view.screen).text.split("\n")[y : y + 1])
    return bool(_SIGIL.search(row.ljust(x)[:x]))


def ends_in_cursor(view: View) -> bool:
    """Whether the cursor shows after all of the text, as at a prompt of any shape."""
    if view.cursor is None or not view.cursor_visible:
        return False
    x, y = view.cursor
    return x > 0 and y == Screen(view.screen).text.count("\n")


def _as_sent(view: View) -> View:
    return replace(view, title=view.title.removeprefix("[mosh] "))
