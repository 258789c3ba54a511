"""The paths of one tmux server's files. Front ends import this, so it must load quickly."""

from __future__ import annotations

import errno
import os
import stat

from tmux_agents.core.errors import Failure
from tmux_agents.host.folder_name import folder_name

# A Unix socket's path holds about a hundred bytes.
_LONGEST_RUNTIME_BASE = 60


def server_socket(name: str | None = None, path: str | None = None) -> str:
    """Return the socket that `tmux [-L name | -S path]` would use."""
    if path is None and name is None:
        path = os.environ.get("TMUX", "").rsplit(",", 2)[0]
    if not path:
        folder = os.environ.get("TMUX_TMPDIR") or "/tmp"
        path = os.path.join(folder, f"tmux-{os.getuid()}", name or "default")
    return os.path.realpath(path)


def config_folder() -> str:
    return os.path.join(_xdg("XDG_CONFIG_HOME", ".config"), "tmux-agents")


def agents_folders() -> dict[str, str]:
    """Return this process's environment variables that can choose an agent's config folder."""
    return {k: v for k, v in os.environ.items() if k.endswith(("_HOME", "_CONFIG_DIR"))}


def state_folder() -> str:
    """Return the top state folder, which also holds what belongs to no single tmux server."""
    return os.path.join(_xdg("XDG_STATE_HOME", ".local/state"), "tmux-agents")


def cache_folder() -> str:
    return os.path.join(_xdg("XDG_CACHE_HOME", ".cache"), "tmux-agents")


def heard_stamp(kind: str) -> str:
    """Return the file that is touched when any sidecar gets a hook event from this kind."""
    return os.path.join(state_folder(), "heard", kind)


def make_private(folder: str) -> None:
    """Create our folder and its parent, and refuse either if it is someone else's."""
    for path in (os.path.dirname(folder), folder):
        try:
            _create(path)
            found = os.stat(path)
            if {found.st_uid, os.lstat(path).st_uid} != {os.getuid()}:
                raise Failure("not_permitted", f"{path} belongs to another user; have it removed")
            if stat.S_IMODE(found.st_mode) != 0o700:
                os.chmod(path, 0o700)
        except OSError as error:
            no_room = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
            code = "storage" if no_room else "not_permitted"
            raise Failure(code, f"cannot create {path}: {error.strerror}") from error


def _create(folder: str) -> None:
    """Create a folder and its parents as private. `makedirs` leaves parents to the umask."""
    if not os.path.lexists(parent := os.path.dirname(folder) or "."):
        _create(parent)
    os.makedirs(folder, mode=0o700, exist_ok=True)


def make_folders(paths: ServerPaths) -> None:
    """Create the server's folders. The state folder is optional on a full or read-only disk."""
    try:
        make_private(paths.state)
    except Failure as failure:
        if failure.code != "storage":
            raise
    for folder in (os.path.dirname(paths.runtime), paths.runtime):
        if os.path.islink(folder):
            raise Failure("not_permitted", f"{folder} is a link, not a folder; have it removed")
    for folder in (paths.runtime, paths.spool, paths.events):
        make_private(folder)


class ServerPaths:
    def __init__(self, tmux_socket: str) -> None:
        self.tmux_socket = tmux_socket
        # A hook knows only $TMUX, so it finds the events folder through a link beside the socket.
        folder, name = os.path.split(tmux_socket)
        self.events_link = os.path.join(folder, f".{name}.agents")
        key = folder_name(state_folder(), tmux_socket, self.events_link)
        self.state = os.path.join(state_folder(), key)
        self.store = os.path.join(self.state, "store.sqlite")
        self.log = os.path.join(self.state, "sidecar.log")
        self.unloaded = os.path.join(self.state, "unloaded")
        self.runtime = os.path.join(_runtime_base(), key)
        self.refusal = os.path.join(self.runtime, "refusal.json")
        self.socket = os.path.join(self.runtime, "socket")
        self.menu_pipe = os.path.join(self.runtime, "menu")
        self.spool = os.path.join(self.runtime, "spool")
        self.events = os.path.join(self.runtime, "events")


def _xdg(variable: str, default: str) -> str:
    value = os.environ.get(variable, "")
    return value if os.path.isabs(value) else os.path.expanduser(f"~/{default}")


def _runtime_base() -> str:
    base = os.environ.get("XDG_RUNTIME_DIR", "")
    usable = len(os.fsencode(base)) <= _LONGEST_RUNTIME_BASE and os.access(base, os.W_OK)
    folder = os.path.join(base, "tmux-agents")
    # The runtime folder gets deleted, and has a lock of its own, so it cannot be the store's.
    if usable and os.path.realpath(folder) != os.path.realpath(state_folder()):
        return folder
    return f"/tmp/tmux-agents-{os.getuid()}"
