"""Says where Gemini CLI keeps its settings."""

from tmux_agents.agents.gemini_family import SettingsLayers

SETTINGS = SettingsLayers(
    "GEMINI_CLI", "gemini-cli", "GeminiCli", in_home=".gemini", in_project=".gemini"
)
