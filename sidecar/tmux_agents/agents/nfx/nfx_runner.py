"""What an nfx pane runs. The profile knows the process by this file's name."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Under -I, nothing else leads to a checkout's package.
    sys.path.insert(0, str(Path(__file__).parents[3]))
    from tmux_agents.agents.nfx.runner import main

    sys.exit(main(sys.argv[1:]))
