"""Shows tokens and their cost: the `usage` command, and the words that the board uses too."""
