"""Profiles, and for each agent what TOML cannot say."""
