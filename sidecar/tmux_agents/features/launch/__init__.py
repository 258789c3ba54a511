"""Starting an agent, or resuming a past conversation."""
