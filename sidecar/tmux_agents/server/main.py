"""The sidecar as a process: one for each server, with its lock, log and store."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import json
import logging
import os
import shlex

from tmux_agents.core.errors import Failure
from tmux_agents.core.tmux_options import LAUNCHER
from tmux_agents.features.plugin.removal import keep_sidecar_down, remove
from tmux_agents.host import installation
from tmux_agents.host.capabilities import process_table
from tmux_agents.host.heap import share_one_heap
from tmux_agents.host.lock import take_lock
from tmux_agents.host.paths import ServerPaths, make_folders
from tmux_agents.host.private_files import write_private
from tmux_agents.host.tmux import Tmux
from tmux_agents.server.kept_code import import_everything, keep_code
from tmux_agents.server.log_file import LogFile
from tmux_agents.server.sidecar import DONE, Sidecar
from tmux_agents.store.store import Store

log = logging.getLogger(__name__)


def run_sidecar(paths: ServerPaths) -> int:
    status = _run_alone(paths)
    if installation.fingerprint() is not None:
        return status
    with contextlib.suppress(Failure):
        _leave(paths)
    return DONE


def check_sidecar() -> int:
    """Fail, with Python's traceback, if this copy of the code cannot be imported."""
    import_everything()
    return 0


def _leave(paths: ServerPaths) -> None:
    """The plugin's folder has been deleted, or moved."""
    tmux = Tmux(paths.tmux_socket)
    loaded = shlex.split(tmux.run("show-options", "-gqv", LAUNCHER))
    if loaded and loaded[0] != installation.launcher()[0] and os.path.exists(loaded[0]):
        # Another copy has been loaded meanwhile, and started no sidecar because we ran.
        tmux.run("run-shell", "-b", f"#{{{LAUNCHER}}} load >/dev/null 2>&1 || true")
    else:
        keep_sidecar_down(paths)
        remove(tmux, paths)


def _run_alone(paths: ServerPaths) -> int:
    if not os.path.exists(paths.tmux_socket) or os.path.exists(paths.unloaded):
        return DONE
    make_folders(paths)
    this = process_table().get(os.getpid())
    if not take_lock(paths, os.getpid(), this.born if this else 0):
        return DONE
    if os.path.exists(paths.unloaded):
        return DONE
    handler = LogFile(paths.log)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", handlers=[handler])
    logging.raiseExceptions = False
    try:
        with contextlib.closing(Store(paths.store, paths.runtime)) as store:
            return asyncio.run(_serve(paths, store))
    except Failure as failure:
        log.error("cannot run: %s", failure)
        if failure.code == "timeout":
            return 1
        # Trying again would not help. Whoever started us reads why.
        with contextlib.suppress(OSError):
            write_private(paths.refusal, json.dumps([failure.code, str(failure)]))
        return DONE
    except Exception:
        log.exception("the sidecar crashed")
        return 1


async def _serve(paths: ServerPaths, store: Store) -> int:
    share_one_heap()
    keep_code()
    # What has been imported never becomes garbage, so no later collection need walk through it.
    gc.collect()
    gc.freeze()
    return await Sidecar(paths, store).run()
