import sys

from tmux_agents.ui.cli import main

sys.exit(main())
