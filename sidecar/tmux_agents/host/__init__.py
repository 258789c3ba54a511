"""The only code that touches tmux, /proc, inotify and signals."""
