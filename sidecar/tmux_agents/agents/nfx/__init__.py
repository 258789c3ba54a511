"""nfx has no screen of its own here: a runner in the pane drives it, and keeps a record."""
