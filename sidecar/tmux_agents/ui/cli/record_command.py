"""The `record` command. It needs no sidecar, and with `--check` it needs no tmux."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from tmux_agents.agents.config import Config, load_config
from tmux_agents.core.errors import Failure
from tmux_agents.core.names import check_word, is_name
from tmux_agents.host.paths import config_folder
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call, own_pane
from tmux_agents.ui.cli.confirmation import has_terminal
from tmux_agents.ui.record.asking import ask, say, say_wrapped
from tmux_agents.ui.record.folder import Folder, latest_folder, new_folder
from tmux_agents.ui.record.pane_choice import choose_pane, described
from tmux_agents.ui.record.panes import Candidate, list_candidates
from tmux_agents.ui.record.process_verdict import ProcessVerdict, judge_process
from tmux_agents.ui.record.recorder import Recorder
from tmux_agents.ui.record.report import Report
from tmux_agents.ui.record.steps import steps_named
from tmux_agents.ui.record.verdict import judge
from tmux_agents.ui.record.walk import KEYS, walk

_BEFORE_SHARING = (
    "Read every file there before you share it. Credentials, e-mail addresses and "
    "your own names are masked where they were recognised. Your prompts, the "
    "agent's replies and your projects' names are not."
)


def record(call: Call) -> int:
    kind, chosen = call.arguments["kind"].lower(), call.arguments["dir"]
    check_word(kind, "kind")
    if chosen == "":
        raise Failure("usage", "--dir needs the name of a folder")
    path = Path(os.path.abspath(os.path.expanduser(chosen))) if chosen else None
    config = load_config()
    # A file with a mistake is left out, so the verdict would be on another profile.
    own_file = _profile_file(kind).lower()
    if mistake := next((p for p in config.problems if p.lower().startswith(own_file)), None):
        raise Failure("config", mistake)
    call.warn(config.problems)
    if not call.arguments["check"]:
        return _record(call, config, kind, path)
    if call.arguments["pane"] is not None or call.arguments["only"] is not None:
        raise Failure("usage", "--check reads saved screens, so it takes no --pane or --only")
    return _show_verdict(call, config, kind, Folder(path or latest_folder(kind), kind))


def _record(call: Call, config: Config, kind: str, path: Path | None) -> int:
    steps = steps_named(call.arguments["only"])
    if not has_terminal():
        advice = "run it in one, or add --check to judge screens that are saved"
        raise Failure("usage", f"`record` asks you for each screen on a terminal; {advice}")
    tmux, profile = Tmux(call.paths.tmux_socket), config.profiles.get(kind)
    candidates = list_candidates(tmux, config.profiles.values())
    folder = Folder(path or new_folder(kind), kind)
    folder.check_writable()
    if profile is None:
        known = ", ".join(config.profiles)
        say_wrapped(f"There is no profile for {kind}, only for {known}. You can still record it.")
    try:
        candidate = choose_pane(candidates, kind, call.arguments["pane"], own_pane(call))
        _introduce(config, kind, candidate)
        version = _ask_version(call, candidate)
    except EOFError:
        raise Failure("interrupted", "nothing was recorded") from None
    rules = profile.screen if profile else None
    recorder = Recorder(tmux, candidate.pane.id, rules, folder, version)
    say(f"\nAt each step, type one of these here:\n{KEYS}")
    status, warnings = 0, []
    try:
        with contextlib.suppress(EOFError):
            walk(recorder, steps)
    except KeyboardInterrupt:
        if not recorder.saved:
            raise
        status = 130
    except Failure as failure:
        if not recorder.saved:
            raise
        status, warnings = 1, [f"the recording ended early: {failure}"]
    if not recorder.saved:
        raise Failure("not_found", "no screen was captured, so there is nothing to judge")
    say("\n")
    warnings += [warning for each in recorder.saved.values() for warning in each]
    judged = _show_verdict(call, config, kind, folder, warnings)
    say()
    say_wrapped(_BEFORE_SHARING)
    return status or judged or int(bool(recorder.distorted))


def _introduce(config: Config, kind: str, candidate: Candidate) -> None:
    say_wrapped(f"Recording pane {described(candidate)}")
    if process := _judge_process(config, kind, candidate.commands):
        say_wrapped(f"Its process {process.summary}.")
    else:
        say_wrapped(f"Start {kind} there before the first step.")
    say_wrapped(
        "You work the agent yourself: no key is pressed in its pane. Use a conversation that "
        "you could show to others."
    )


def _ask_version(call: Call, candidate: Candidate) -> str:
    """The version names a folder. The program on PATH may not be the one in the pane."""
    known = None
    with contextlib.suppress(Failure):
        agents = (call.sidecar.ask_if_running("list", 2) or {}).get("agents", ())
        known = next((a["version"] for a in agents if a["pane"] == candidate.pane.id), None)
    usual = known if known and is_name(known) else "unknown"
    while not is_name(version := ask(f"Which version is the agent? [{usual}] ") or usual):
        say("Use letters, digits, '.' and '-', as in 1.2.3.")
    return version


def _show_verdict(
    call: Call, config: Config, kind: str, folder: Folder, warnings: Sequence[str] = ()
) -> int:
    shots, missing = folder.load()
    if not shots:
        raise Failure("not_found", f"{folder.path} holds no screens of {kind}")
    profile = config.profiles.get(kind)
    report = Report(
        kind=kind,
        folder=str(folder.path),
        profile_file=_profile_file(kind),
        has_profile=profile is not None,
        process=_judge_process(config, kind, folder.load_commands()),
        screens={
            path: (shot.step, judge(profile.screen, shot) if profile else None)
            for path, shot in shots.items()
        },
    )
    call.show({**report.as_json(), "warnings": [*warnings, *missing]}, report.as_text())
    return 0 if report.ok else 1


def _judge_process(config: Config, kind: str, commands: list[list[str]]) -> ProcessVerdict | None:
    kinds = {name: profile.process for name, profile in config.profiles.items()}
    return judge_process(kinds, kind, commands) if commands else None


def _profile_file(kind: str) -> str:
    return os.path.join(config_folder(), "agents", f"{kind}.toml")
