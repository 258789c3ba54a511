"""The `hosts` command, and the commands that another machine runs on this one."""
