"""The script that an nfx pane runs. The profile recognises the process by this file's name."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Under -I, the package of a checkout is not otherwise on the import path.
    sys.path.insert(0, str(Path(__file__).parents[3]))
    from tmux_agents.agents.nfx.runner import main

    sys.exit(main(sys.argv[1:]))
