"""The `unload` command, which undoes `load` and lists what is left for the user to remove."""

from __future__ import annotations

import os

from tmux_agents.agents.config import load_config
from tmux_agents.features.integrations.install_status import status_of
from tmux_agents.features.integrations.install_targets import targets
from tmux_agents.features.plugin.removal import keep_sidecar_down, remove
from tmux_agents.host import installation
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli.plugin_commands import LINK, stop_sidecar


def unload(call: Call) -> int:
    paths = call.paths
    tmux = Tmux(paths.tmux_socket)
    keep_sidecar_down(paths)
    stop_sidecar(call)
    warnings = remove(tmux, paths)
    store = paths.state if os.path.isdir(paths.state) else None
    hooked = [kind for kind, target in targets(load_config()).items() if status_of(target).parts]
    link = os.path.expanduser(LINK)
    linked = os.path.islink(link) and os.path.realpath(link) == os.path.realpath(
        installation.executable()
    )
    lines = ["Unloaded; the agents run on. To keep it so, take the plugin out of tmux.conf."]
    if store:
        lines.append(f"The history and the messages stay in {store}")
    if hooked:
        lines.append(f"`tmux-agents hooks uninstall` cleans the settings of {', '.join(hooked)}.")
    if linked:
        lines.append(f"The command stays on your PATH until you delete {link}")
    answer = {"store": store, "hooks": hooked, "link": link if linked else None}
    return call.show({**answer, "warnings": warnings}, "\n".join(lines))
