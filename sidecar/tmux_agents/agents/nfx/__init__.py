"""The adapter for nfx. A runner in the pane drives nfx, draws its screen and keeps a record."""
