"""Agents' profiles, and the adapters that hold the per-agent code which TOML cannot express."""
