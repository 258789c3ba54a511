"""The errors that are reported to users and scripts, and their codes."""

from __future__ import annotations

CODES = {
    "usage": "the command line is wrong",
    "no_server": "no tmux server answers",
    "no_sidecar": "the sidecar does not start or does not answer",
    "not_found": "no such agent, pane or message",
    "name_in_use": "a live agent has that name",
    "prompt_too_large": "a message holds at most 256 KiB",
    "outbox_full": "1,000 messages already wait for that agent",
    "storage": "the store is full, read-only or locked",
    "agent_exited": "the agent has exited, or is being stopped",
    "not_installed": "the agent's program is not on PATH",
    "spawn_failed": "the agent ended as it started, or its pane or worktree could not be made",
    "invalid_effort": "the agent or its model has no such effort",
    "invalid_model": "the agent does not offer that model",
    "conversation_open": "another agent has the conversation open",
    "blocked": "a dialog, a draft or copy mode is in the way",
    "dialog_changed": "that dialog no longer shows, or someone has just typed in its pane",
    "agent_busy": "an agent in that worktree is running or blocked, or a program uses it",
    "uncommitted": "uncommitted work, or an unfinished merge or rebase, is in the way",
    "check_failed": "the `check` command failed, so nothing was merged",
    "conflict": "the branch conflicts with its base, or undo would overwrite something",
    "git_failed": "git, one of its hooks or its signing program refused",
    "identity_mismatch": "the agent's pid is another process's now; nothing was signalled",
    "effort_required": "an agent that spawns this kind must choose an effort",
    "rate_limited": "two agents have exchanged too many messages",
    "deadlock": "agents are waiting for each other",
    "host_down": "the agent's host cannot be reached",
    "sandboxed": "a sandbox keeps this command from the sidecar; MCP works from there",
    "version_mismatch": "tmux or git is too old, or the store or sidecar is from a newer release",
    "not_permitted": "a rule or a file's owner forbids it",
    "timeout": "the time ran out",
    "interrupted": "the command was interrupted",
    "config": "a config file or profile is wrong",
    "internal": "a fault in tmux-agents",
}
_RETRYABLE = frozenset({"no_sidecar", "timeout", "outbox_full", "storage", "host_down"})


class Failure(Exception):
    """An error whose message says what happened and what to do. `code` is a key of `CODES`."""

    def __init__(self, code: str, message: str, detail: dict[str, object] | None = None) -> None:
        super().__init__(message)
        # `detail` is added to `error_detail` in the JSON.
        self.code, self.detail = code, detail or {}

    def as_json(self) -> dict[str, object]:
        detail = {"code": self.code, "retryable": self.code in _RETRYABLE, **self.detail}
        return {"error": str(self), "error_detail": detail}


def sandboxed() -> Failure:
    return Failure(
        "sandboxed",
        "a sandbox keeps this command from reaching tmux. Use the tmux_agents MCP tools instead: "
        "list_instances, send_message, wait_for, read_reply and read_diff",
    )


class BadSetting(ValueError):
    """A wrong value in a TOML file. `where` is its key path, such as `("rule", 2, "state")`."""

    def __init__(self, where: tuple[str | int, ...], cause: str) -> None:
        super().__init__(cause)
        self.where = where
