"""Check the version of tmux, our key bindings, and that the badges are visible."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import LAUNCHER, is_on
from tmux_agents.features.messages import retry_rules
from tmux_agents.features.plugin import badge_placement, key_bindings
from tmux_agents.features.plugin.setup import SETTINGS
from tmux_agents.host.tmux import Tmux, check_version, show
from tmux_agents.ui.doctor.findings import Finding, Level

# badge: (what users call it, the options that can hold it)
_BADGES = {
    badge_placement.SUMMARY: ("summary", ("status-left", "status-right")),
    badge_placement.WINDOW: (
        "window marks",
        ("window-status-format", "window-status-current-format"),
    ),
}
_BY_HAND = "see docs/status-line.md to place it by hand"


def check_server(socket: str) -> list[Finding]:
    findings: list[Finding] = []
    try:
        findings.extend(_checks(Tmux(socket)))
    except Failure as failure:
        finding = _from_advice("tmux", str(failure), "start tmux, or name it with -L or -S")
        findings.append(replace(finding, remedy=_homebrew_remedy(failure) or finding.remedy))
    return findings


def _homebrew_remedy(failure: Failure) -> str | None:
    is_mac = sys.platform == "darwin"
    if is_mac and failure.code == "version_mismatch":
        return "run `brew upgrade tmux` or `brew install tmux`, and start a new tmux server"
    if is_mac and shutil.which("tmux") is None:
        return "run `brew install tmux`, and put Homebrew's bin folder on PATH"
    return None


def _checks(tmux: Tmux) -> Iterator[Finding]:
    questions = [
        show("#{version}"),
        f"show-options -gqv {LAUNCHER}",
        "list-keys -T prefix",
    ]
    version, loaded, bindings, listing, *values = (
        text.removesuffix("\n") for text in tmux.ask([*questions, "show-options -g", *SETTINGS])
    )
    check_version(version)
    yield Finding("tmux", Level.OK, f"tmux {version}")
    if not loaded:
        remedy = "add it to tmux.conf as the README shows, or run `tmux-agents load`"
        yield Finding("plugin", Level.PROBLEM, "this server has not loaded the plugin", remedy)
        return
    options = dict(zip((*badge_placement.OPTIONS, *key_bindings.OPTIONS), values, strict=True))
    yield from list(_keys(options, bindings)) or [Finding("keys", Level.OK, "no key is taken")]
    [retry] = tmux.ask([f"show-options -gqv {retry_rules.OPTION}"])
    if problem := retry_rules.parse_option(retry)[1]:
        yield Finding("retry", Level.WARNING, problem, "correct it in tmux.conf, and reload")
    if is_on(options["@agents-auto-status"]):
        hidden = list(_badges(tmux, options, badge_placement.other_formats(listing)))
        hidden += _status_off(tmux)
        yield from hidden or [Finding("badges", Level.OK, "the badges are in the status line")]


def _keys(options: Mapping[str, str], bindings: str) -> Iterator[Finding]:
    for notice in key_bindings.bind(options, bindings, "")[1]:
        yield _from_advice("keys", notice, "choose another key")
    for action, key in key_bindings.rebound(options, bindings).items():
        remedy = f"remove the other binding, or set @agents-{action}-key to another key"
        yield Finding("keys", Level.PROBLEM, f"prefix + {key} is taken", remedy)


def _badges(tmux: Tmux, options: Mapping[str, str], others: str) -> Iterator[Finding]:
    changes = badge_placement.place(options, others)
    for badge, (label, names) in _BADGES.items():
        option = badge.removeprefix("#{E:")
        if option in others:
            continue
        if lost := [n for n in names if badge in changes.get(n, "") and option not in options[n]]:
            summary = f"something, probably a theme, took the {label} out of {' and '.join(lost)}"
            remedy = f"run `tmux-agents load`; if it happens again, {_BY_HAND}"
            yield Finding("badges", Level.PROBLEM, summary, remedy)
        elif not any(name in others for name in names):
            summary = f"status-format leaves out the {label}"
            yield Finding("badges", Level.PROBLEM, summary, _BY_HAND)
        elif windows := _windows_without(tmux, option.removesuffix("}"), names):
            summary = f"a session's or window's own {' or '.join(names)} hides the {label}"
            remedy = f"unset it with `tmux set -u`, or {_BY_HAND}"
            yield Finding("badges", Level.PROBLEM, f"{summary} in {', '.join(windows)}", remedy)


def _status_off(tmux: Tmux) -> Iterator[Finding]:
    """Warn only if every session has its status line off. A popup's session often does."""
    if set(tmux.ask([command("list-sessions", "-F", "#{status}")])[0].split()) == {"off"}:
        summary = "the status line is off, so its badges do not show"
        remedy = "run `tmux set status on`, or set @agents-auto-status to off"
        yield Finding("badges", Level.WARNING, summary, remedy)


def _windows_without(tmux: Tmux, option: str, names: tuple[str, ...]) -> list[str]:
    formats = "".join(f"#{{{name}}}" for name in names)
    row = f"#{{?#{{m:*{option}*,{formats}}},,#{{window_id}}}}"
    return list(dict.fromkeys(tmux.ask([command("list-windows", "-a", "-F", row)])[0].split()))


def _from_advice(check: str, advice: str, otherwise: str) -> Finding:
    """Make a finding from one of our errors, which have the form `what happened; what to do`."""
    summary, _, remedy = advice.partition("; ")
    return Finding(check, Level.PROBLEM, summary, remedy or otherwise)
