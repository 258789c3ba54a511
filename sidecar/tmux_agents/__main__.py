import sys

from tmux_agents.ui.cli.main import main

sys.exit(main())
