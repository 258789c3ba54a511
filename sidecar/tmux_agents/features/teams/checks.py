"""Finding a team, and the mistakes in it that config.toml alone does not show."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence

from tmux_agents.agents.config import Config
from tmux_agents.agents.team_settings import Team
from tmux_agents.core.errors import Failure
from tmux_agents.core.names import check_free
from tmux_agents.features.worktrees.starting.creation import WorktreeOrder
from tmux_agents.host.tmux import Tmux, version_of
from tmux_agents.watcher.roster import Roster


def find_team(config: Config, name: str) -> Team:
    if team := config.teams.get(name.strip().lower()):
        return team
    if config.is_ignored:
        cause = "no team can start while config.toml has a mistake"
        raise Failure("config", f"{cause}: {'; '.join(config.problems)}")
    if config.teams:
        hint = f"use one of {', '.join(each.name for each in config.teams.values())}"
    else:
        problems = "; ".join((*config.team_mistakes, *config.problems))
        hint = problems or "add a [teams.NAME] table to config.toml"
    raise Failure("not_found", f"there is no team {name!r}; {hint}")


def agent_names(config: Config, team: Team) -> dict[str, str]:
    """Name each member for its preset, unless that preset sets a name."""
    presets = config.presets
    return {each: (presets[each].name if each in presets else None) or each for each in team.agents}


def name_mistakes(roster: Roster, names: Mapping[str, str]) -> Iterator[Failure]:
    """Check the names of the members that are about to start."""
    holders = {agent.name.casefold(): agent for agent in roster}
    earlier: dict[str, str] = {}
    for member, name in names.items():
        if (first := earlier.setdefault(name.casefold(), member)) != member:
            yield Failure("config", f"{first} and {member} would both be called {name}")
        elif holder := holders.get(name.casefold()):
            whose = f" of the team {holder.origin.team}" if holder.origin.team else ""
            cause = f"another agent{whose} is called {holder.name}, in pane {holder.pane.id}"
            hint = f"`tmux-agents rename {holder.name} NAME` frees the name"
            yield Failure("name_in_use", f"{member}: {cause}; {hint}")
        else:
            try:
                check_free(name, () if roster.is_free(name) else [name])
            except Failure as failure:
                yield Failure(failure.code, f"{member}: {failure}")


def branch_mistakes(orders: Sequence[WorktreeOrder]) -> Iterator[Failure]:
    """git keeps a branch as a file, so it cannot have both `fix` and `fix/cart`."""
    named = [order for order in orders if not order.is_new]
    for first, second in itertools.permutations(named, 2):
        if first.repository == second.repository and second.branch.startswith(f"{first.branch}/"):
            yield Failure("config", f"git cannot have both {first.branch} and {second.branch}")


def is_directory(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.X_OK)


def layout_mistakes(tmux: Tmux, layout: str) -> list[Failure]:
    if layout.endswith("-mirrored"):
        version = tmux.run("display-message", "-p", "#{version}")
        if version_of(version) < (3, 5):
            return [Failure("config", f"the layout {layout} needs tmux 3.5, and this is {version}")]
    return []


def refusal(team: Team, mistakes: Sequence[Failure]) -> Failure:
    """Name every mistake in one error. It has their code if they all have the same."""
    codes = {each.code for each in mistakes}
    # The command line is not what is wrong, even where `spawn` would say so.
    code = codes.pop() if len(codes) == 1 and "usage" not in codes else "config"
    count = "a mistake" if len(mistakes) == 1 else f"{len(mistakes)} mistakes"
    lines = [f"nothing was started, because the team {team.name} has {count}:"]
    lines += [f"- {each}" for each in mistakes]
    listed = [{"code": each.code, "error": str(each)} for each in mistakes]
    return Failure(code, "\n".join(lines), {"mistakes": listed})
