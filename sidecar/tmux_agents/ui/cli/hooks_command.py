"""The `hooks` command: it chooses the agents, asks for consent where needed, and reports."""

from __future__ import annotations

import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

from tmux_agents.agents.config import Config, load_config
from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line
from tmux_agents.features.integrations.install import InstallOutcome, install, uninstall
from tmux_agents.features.integrations.install_status import InstallStatus, status_of
from tmux_agents.features.integrations.install_targets import InstallTarget, targets
from tmux_agents.features.integrations.pieces import Part, Parts
from tmux_agents.ui.call import Call


@dataclass
class _Row:
    target: InstallTarget
    status: InstallStatus
    outcome: InstallOutcome = field(default_factory=InstallOutcome)
    skipped: str | None = None
    notes: list[str] = field(default_factory=list)


def hooks(call: Call) -> int:
    config, action, named = load_config(), call.arguments["action"], call.arguments["kind"]
    flagged = frozenset(part for part in (Part.MCP, Part.SKILL) if call.arguments[part.value])
    chosen = _chosen(config, named)
    if action == "install":
        rows = [_install(call, target, flagged | {Part.HOOKS}) for target in chosen]
    elif action == "uninstall":
        rows = [_uninstall(target, flagged or frozenset(Part)) for target in chosen]
    else:
        rows = [_Row(target, status_of(target)) for target in chosen]
    failure = _failure(rows, must_be_present=bool(named) and action == "install")
    answer = {"agents": [_as_json(row) for row in rows], "warnings": list(config.problems)}
    text = "\n".join(line for row in rows for line in _lines(row, action))
    call.show({**answer, **(failure.as_json() if failure else {})}, text)
    if failure:
        call.warn([str(failure)])
    return 0 if failure is None else 1


def _chosen(config: Config, named: Sequence[str]) -> list[InstallTarget]:
    known = targets(config)
    kinds = list(dict.fromkeys(kind.lower() for kind in named))
    for kind in kinds:
        if kind not in known:
            what = "takes no hooks" if kind in config.profiles else "is no kind of agent"
            raise Failure("not_found", f"{kind!r} {what}; use one of {', '.join(known)}")
    return [known[kind] for kind in kinds or known]


def _install(call: Call, target: InstallTarget, asked: Parts) -> _Row:
    before, integration = status_of(target), target.integration
    if not (target.present or before.parts):
        return _Row(target, before, skipped="not found on this machine")
    if not (asked & target.offers or before.parts):
        return _Row(target, before, skipped="it takes only the MCP server, with --mcp")
    has_agreed = before.parts or call.arguments["kind"]
    if integration.consent and not (has_agreed or _agrees(call, target)):
        by_name = f"`tmux-agents hooks install --mcp {target.kind}` adds ours"
        return _Row(target, before, skipped=f"{integration.consent}; {by_name}")
    outcome = install(target, asked)
    row = _Row(target, status_of(target), outcome)
    new = row.status.parts - before.parts
    row.notes += dict.fromkeys(note for part, note in integration.notes.items() if part in new)
    if outcome.changes:
        row.notes.append(f"restart any {target.label} that is running")
    return row


def _agrees(call: Call, target: InstallTarget) -> bool:
    if call.as_json or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    question = f"{target.label}: {target.integration.consent}. Add ours? [y/N] "
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _uninstall(target: InstallTarget, asked: Parts) -> _Row:
    outcome = uninstall(target, asked)
    row = _Row(target, status_of(target), outcome)
    uninstall_note = target.integration.uninstall_note
    lists = {piece.path for piece in target.integration.pieces if Part.HOOKS in piece.offers}
    if uninstall_note and any(c.path in lists and c.action == "edited" for c in outcome.changes):
        row.notes.append(uninstall_note)
    if outcome.changes:
        row.notes.append(f"restart any {target.label} that is running")
    return row


def _failure(rows: Sequence[_Row], *, must_be_present: bool) -> Failure | None:
    if refused := [refusal.path for row in rows for refusal in row.outcome.refused]:
        advice = "correct that and run this again, or edit by hand"
        return Failure("config", f"could not change {', '.join(refused)}; {advice}")
    absent = [row.target.kind for row in rows if row.skipped and not row.target.present]
    if absent and must_be_present:
        advice = f"install it, or set agents.{absent[0]}.command in config.toml"
        return Failure("not_installed", f"{absent[0]} is not on PATH; {advice}")
    return None


def _parts(status: InstallStatus) -> list[Part]:
    return [part for part in Part if part in status.parts]


def _as_json(row: _Row) -> dict[str, object]:
    status = row.status
    return {
        "kind": row.target.kind,
        "present": row.target.present,
        "state": status.state,
        "parts": _parts(status),
        "files": status.files,
        "heard": status.heard and int(status.heard),
        "problems": [vars(obstacle) for obstacle in status.obstacles],
        "skipped": row.skipped,
        **asdict(row.outcome),
        "notes": row.notes,
    }


def _headline(row: _Row, action: str) -> str:
    status, outcome = row.status, row.outcome
    if row.skipped:
        return f"skipped: {row.skipped}"
    said = f"has {', '.join(_parts(status))}" if status.parts else "has nothing of ours"
    if status.is_in_unreadable_file and not status.parts:
        return "has ours in a file that cannot be read"
    if not (status.parts or row.target.present or outcome.changes):
        return "not found on this machine"
    if action != "status":
        return said if outcome.changes or outcome.refused else f"{said}; nothing changed"
    if Part.HOOKS not in status.parts:
        return said
    when = status.heard and time.strftime("%Y-%m-%d %H:%M", time.localtime(status.heard))
    return f"{said}; last heard {when}" if when else f"{said}; never heard from"


def _lines(row: _Row, action: str) -> Iterator[str]:
    def detail(label: str, text: str) -> str:
        return f"  {label:<9}{one_line(text)}"

    yield f"{row.target.label}: {_headline(row, action)}"
    if action == "status":
        yield from (detail("in", path) for path in row.status.files)
    for change in row.outcome.changes:
        yield detail(change.action, change.path)
        if change.backup:
            yield detail("backup", change.backup)
    for refusal in row.outcome.refused:
        yield detail("refused", f"{refusal.path}: {refusal.cause}")
        if refusal.by_hand:
            yield detail("", f"To do it by hand, {'add' if action == 'install' else 'take out'}:")
            yield textwrap.indent(refusal.by_hand.rstrip(), "    ")
    for obstacle in row.status.obstacles:
        if action == "status" or (row.status.parts and obstacle.state != "unreadable"):
            yield detail("problem", obstacle.summary)
            yield detail("to do", obstacle.remedy)
    yield from (detail("note", note) for note in row.notes)
