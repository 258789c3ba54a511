"""Which of the things in a tmux server are ours, and the commands that take them out."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import LAUNCHER

# Names the settings that the user had made before the defaults were filled in.
USERS_OWN = "@agent-users-own"
# By name, because other plugins have options that begin with `@agent-` too. These patterns are
# compiled when used, since every load imports this.
_OUR_OPTION = r"""(?x) @tmux-agents
    | @agents-(summary | (pane|window|session)-badge | tree | quota | set-up-pid)
    | @agent-(
        (f|top|count|notice|displaced)-[\w-]+
        | (window|session)-(state|since|pane) | window-(marks|owner|name) | (session-)?attention
        | state | since | kind | name | reason | source | unseen | queued | background
        | permissions | place | task | context-full | resets-at | will-continue | extras
        | report(-kind)? | quota-text
        | counts | unvisited | undelivered | redraw | poke | told | message | was
        | right-length | border-status | users-own | piped | keys-sent | summary-end | team | member
        | view | placed
    )"""
_OUR_HOOK = rf"(?m)^(\S+\[\d+\]) .*#\{{(?:@agent-poke|T:@agent-f-now|{LAUNCHER})\}}"
_OUR_INDEXES = ("[77]", "[78]")
_OUR_VARIABLE = r"(?m)^(TMUX_AGENTS_\w+)="
_DEFAULT = re.compile(r"^set -goq (\S+) '?(.*?)'?$", re.MULTILINE)


def defaults_in(conf: str) -> dict[str, str]:
    return dict(_DEFAULT.findall(conf))


def note_users_own(names: Iterable[str]) -> str:
    """Make the command that sets `USERS_OWN`. Only the first load can know its value."""
    present = "".join(f"#{{?#{{n:{name}}},{name} ,}}" for name in names)
    return command("set-option", "-gFoq", USERS_OWN, present)


def drop_earlier_default(name: str, value: str, suffix: str = "") -> list[str]:
    """Make the commands that unset an option to which an earlier release gave this default.

    They do so only at the first load after that release, so the user can still choose that value.
    Each further default of the same option needs a `suffix` of its own.
    """
    done = f"@agent-f-renewed-{name.removeprefix('@')}{suffix}"
    is_theirs = f"#{{||:#{{{done}}},#{{m:*{name} *,#{{{USERS_OWN}}}}}}}"
    is_stale = f"#{{?{is_theirs},,#{{==:#{{{name}}},{value}}}}}"
    unset = command("set-option", "-gu", name)
    return [command("if-shell", "-F", is_stale, unset), command("set-option", "-g", done, "1")]


def is_our_option(name: str) -> bool:
    return re.fullmatch(_OUR_OPTION, name) is not None


def options_in(listing: str) -> list[str]:
    """Pick our options from what `show-options` prints."""
    return [name for line in listing.split("\n") if is_our_option(name := line.split(" ")[0])]


def unset_hooks(listing: str) -> list[str]:
    """Make the commands that unset our hooks, from what `show-hooks` prints."""
    ours = (name for name in re.findall(_OUR_HOOK, listing) if name.endswith(_OUR_INDEXES))
    return [command("set-hook", "-gu", name) for name in ours]


def unset_variables(listing: str) -> list[str]:
    """Make the commands that unset our variables, from what `show-environment -h` prints."""
    return [command("set-environment", "-gu", name) for name in re.findall(_OUR_VARIABLE, listing)]
