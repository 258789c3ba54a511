"""Loads the user's config.toml and profiles, which override those in conf/."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tmux_agents.agents.profiles import Profile, load_profiles
from tmux_agents.agents.settings_file import SettingsTable, describe_mistake, read_settings
from tmux_agents.agents.system_paths import comparable
from tmux_agents.core.errors import BadSetting, Failure
from tmux_agents.core.mcp import AgentPolicy
from tmux_agents.core.names import is_name
from tmux_agents.core.recipe import PERMISSIONS, McpServer, Recipe, Role
from tmux_agents.core.user_actions import BOARD_KEYS, PAGE_KEYS, UserAction
from tmux_agents.host.paths import config_folder

if TYPE_CHECKING:
    from tmux_agents.agents.host_settings import HostSettings
    from tmux_agents.agents.price_settings import Price
    from tmux_agents.agents.team_settings import Team

_TABLES = (
    "agents",
    "presets",
    "roles",
    "worktrees",
    "repositories",
    "mcp",
    "actions",
    "teams",
    "prices",
    "hosts",
)
_PRESET_KEYS = [each.name for each in fields(Recipe)]
_KIND_KEYS = ("command", "model", "effort", "permissions", "role", "split", "key", "args", "env")
_CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_HOME = re.compile(r"\A(~|\$HOME|\$\{HOME\})(?=/|\Z)")
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@dataclass(frozen=True)
class Repository:
    """Holds the general settings, or the settings of one repository and its worktrees."""

    agents: Mapping[str, Recipe] = field(default_factory=dict)
    # A shell command for a new worktree, and the folder that worktrees are made in.
    setup: str | None = None
    folder: str | None = None
    # A shell command that must pass before a merge.
    check: str | None = None


@dataclass(frozen=True)
class Config:
    profiles: Mapping[str, Profile]
    # Each problem names its file, line and cause. A file with a problem is ignored entirely.
    problems: tuple[str, ...] = ()
    presets: Mapping[str, Recipe] = field(default_factory=dict)
    roles: Mapping[str, Role] = field(default_factory=dict)
    everywhere: Repository = field(default_factory=Repository)
    repositories: Mapping[str, Repository] = field(default_factory=dict)
    policy: AgentPolicy = field(default_factory=AgentPolicy)
    actions: Mapping[str, UserAction] = field(default_factory=dict)
    teams: Mapping[str, Team] = field(default_factory=dict)
    # The user's own prices, by the model's name in lower case.
    prices: Mapping[str, Price] = field(default_factory=dict)
    hosts: Mapping[str, HostSettings] = field(default_factory=dict)
    # These are not among the `problems`, since the rest of the file is used.
    team_mistakes: tuple[str, ...] = ()
    # Whether config.toml is one of the files that have a problem.
    is_ignored: bool = False

    def at(self, directory: str) -> Repository:
        """Return a directory's settings: its closest listed repository's, over the general ones."""
        own, base = self.repositories.get(self._closest(directory)), self.everywhere
        if own is None:
            return base
        changed = {kind: r.over(base.agents.get(kind, Recipe())) for kind, r in own.agents.items()}
        agents = {**base.agents, **changed}
        return Repository(
            agents, own.setup or base.setup, own.folder or base.folder, own.check or base.check
        )

    def in_repository(self, directory: str, repository: str) -> Repository:
        """Like `at`, but a worktree that is not listed itself has its repository's settings."""
        # An entry that covers the repository too, such as `~/src`, is no closer to the worktree.
        closest = self._closest(directory)
        is_own = closest and not Path(comparable(repository)).is_relative_to(comparable(closest))
        return self.at(directory if is_own else repository)

    def _closest(self, directory: str) -> str:
        place = Path(comparable(directory))
        inside = [root for root in self.repositories if place.is_relative_to(comparable(root))]
        return max(inside, key=len, default="")


def load_config() -> Config:
    folder = Path(config_folder())
    profiles, problems = load_profiles(folder / "agents")
    problems += _misnamed_files(folder)
    config = Config(profiles)
    if os.path.lexists(folder / "config.toml"):
        try:
            config = read_settings(folder / "config.toml", partial(_config, profiles))
        except Failure as problem:
            problems.append(str(problem))
            config = replace(config, is_ignored=True)
    return replace(config, problems=tuple(problems))


def config_stamp() -> frozenset[tuple[Path, int]]:
    """Return a value that changes whenever one of the user's config files does."""
    folder = Path(config_folder())
    stamps = set()
    for path in (*folder.glob("*"), *folder.glob("agents/*")):
        # An editor's temporary files can vanish at any moment.
        with contextlib.suppress(OSError):
            stamps.add((path, path.stat().st_mtime_ns))
    return frozenset(stamps)


def _misnamed_files(folder: Path) -> Iterator[str]:
    """Yield a problem for each file that is clearly meant for us but is not read."""
    for path in sorted(folder.glob("*")):
        wanted = path.name.lower().removesuffix(".txt")
        if wanted in ("config.toml", "agents") and not (folder / wanted).exists():
            yield f"{path}: is not read; rename it to {wanted}"
    kinds: dict[str, Path] = {}
    for path in sorted(folder.glob("agents/[!.]*")):
        name = path.name.lower()
        if name.endswith(".toml.txt"):
            yield f"{path}: is not read; rename it to {name.removesuffix('.txt')}"
        elif name.endswith(".toml"):
            if name in kinds:
                yield f"{kinds[name]}: is not read, since {path.name} has the same kind; keep one"
            kinds[name] = path


def _config(profiles: Mapping[str, Profile], values: Mapping[str, Any]) -> Config:
    top = SettingsTable(values, (), _TABLES)
    roles = {
        name: _role(table)
        for name, table in top.named_tables("roles", ("prompt", "tools", "mcp_servers")).items()
    }
    presets = {}
    for name, table in top.named_tables("presets", _PRESET_KEYS).items():
        if not is_name(name):
            raise BadSetting(table.where, "must be named with a plain word")
        kind = table.word("kind", profiles, name if name in profiles else None)
        presets[name] = replace(_recipe(table, roles), kind=kind)
    repositories = {
        os.path.realpath(os.path.expanduser(root)): _repository(table, profiles, roles)
        for root, table in top.tables("repositories", ("agents", "worktrees"))
    }
    everywhere, policy = _repository(top, profiles, roles), _policy(top)
    config = Config(profiles, (), presets, roles, everywhere, repositories, policy, _actions(top))
    if "prices" in values:
        from tmux_agents.agents.price_settings import prices_in

        config = replace(config, prices=prices_in(top))
    if "hosts" in values:
        from tmux_agents.agents.host_settings import hosts_in

        config = replace(config, hosts=hosts_in(top))
    return _with_teams(config, values["teams"]) if "teams" in values else config


def _with_teams(config: Config, tables: object) -> Config:
    # A sidecar whose user has no teams is spared the memory.
    from tmux_agents.agents.team_settings import teams_in

    describe = partial(describe_mistake, Path(config_folder(), "config.toml"))
    if not isinstance(tables, Mapping):
        mistake = BadSetting(("teams",), "must hold a table for each team, such as [teams.shop]")
        return replace(config, team_mistakes=(describe(mistake),))
    teams = teams_in(tables, {**config.presets, **config.profiles}, describe)
    mistakes = tuple(mistake for team in teams.values() for mistake in team.mistakes)
    return replace(config, teams=teams, team_mistakes=mistakes)


def _actions(top: SettingsTable) -> dict[str, UserAction]:
    by_key: dict[str, UserAction] = {}
    for name, table in top.named_tables("actions", ("key", "command")).items():
        if not is_name(name):
            raise BadSetting(table.where, "must be named with a plain word")
        key = table.word("key")
        if not re.fullmatch(r"[!-~]", key):
            raise table.wrong("key", f"is {key!r}; use one ASCII letter or punctuation mark")
        if key in BOARD_KEYS | PAGE_KEYS:
            free = (c for c in key.swapcase() + _CAPITALS if c not in {*BOARD_KEYS, *by_key})
            spare = next(filter(str.isalpha, free), "+")
            user = "the board" if key in BOARD_KEYS else "the menu"
            cause = f"is {key!r}, which {user} uses; choose another, such as {spare}"
            raise table.wrong("key", cause)
        if key in by_key:
            raise table.wrong(
                "key", f"is {key!r}, which actions.{by_key[key].name} has too; change one"
            )
        by_key[key] = UserAction(name, key, table.word("command"))
    return {action.name: action for action in by_key.values()}


def _policy(top: SettingsTable) -> AgentPolicy:
    defaults = vars(AgentPolicy())
    table = top.table("mcp", list(defaults))
    values: dict[str, Any] = {
        key: table.flag(key, default=usual)
        if isinstance(usual, bool)
        else table.count(key, default=usual)
        for key, usual in defaults.items()
    }
    return AgentPolicy(**values)


def _repository(
    table: SettingsTable, profiles: Mapping[str, Profile], roles: Mapping[str, Role]
) -> Repository:
    kinds = table.table("agents", None)
    for kind in kinds.values:
        if kind.lower() not in profiles:
            raise kinds.wrong(kind, f"is no kind of agent; use one of {', '.join(profiles)}")
    named = table.named_tables("agents", _KIND_KEYS)
    agents = {kind: _recipe(own, roles) for kind, own in named.items()}
    worktrees = table.table("worktrees", ("setup", "folder", "check"))
    return Repository(
        agents, worktrees.text("setup"), worktrees.text("folder"), worktrees.text("check")
    )


def _recipe(table: SettingsTable, roles: Mapping[str, Role]) -> Recipe:
    cwd, key = table.text("cwd"), table.text("key")
    if key and not (len(key) == 1 and key.isalnum()):
        raise table.wrong("key", "must be one letter or digit")
    if table.text("role") and not roles:
        raise table.wrong("role", "names a role, but there is no [roles.NAME] table")
    new_worktree = table.flag("new_worktree") if "new_worktree" in table.values else None
    if new_worktree and table.text("worktree"):
        raise table.wrong("new_worktree", "cannot go with `worktree`; keep one of them")
    return Recipe(
        command=table.command("command") or None,
        cwd=os.path.expanduser(cwd) if cwd else None,
        name=table.text("name"),
        model=table.text("model"),
        effort=table.text("effort"),
        permissions=table.text("permissions", PERMISSIONS),
        prompt=table.text("prompt"),
        role=table.text("role", roles),
        worktree=table.text("worktree"),
        new_worktree=new_worktree,
        base=table.text("base"),
        split=table.flag("split") if "split" in table.values else None,
        key=key,
        args=table.command("args"),
        env=_variables(table),
    )


def _role(table: SettingsTable) -> Role:
    servers = {}
    for name, server in table.tables("mcp_servers", ("command", "args", "env")):
        if not re.fullmatch(r"[\w-]+", name, re.ASCII):
            raise table.table("mcp_servers", None).wrong(name, "must be named with a plain word")
        servers[name] = McpServer(
            server.word("command"), server.command("args"), _variables(server)
        )
    tools = table.words("tools") if "tools" in table.values else None
    return Role(table.text("prompt") or "", tools, servers)


def _variables(table: SettingsTable) -> dict[str, str]:
    variables = table.table("env", None)
    for name, value in variables.values.items():
        if not _VARIABLE.fullmatch(name) or not isinstance(value, str):
            raise variables.wrong(name, 'must be a variable with a value in quotes, as A = "1"')
    return {name: _with_home(name, str(value)) for name, value in variables.values.items()}


def _with_home(variable: str, value: str) -> str:
    """No shell reads these values, so an agent would make a folder named `~` in its directory."""
    is_folder = variable.endswith(("_HOME", "_DIR"))
    return _HOME.sub(lambda _: os.path.expanduser("~"), value) if is_folder else value
