"""What `hooks install` puts where, for each agent. Text goes in and text comes out."""
