"""Declares every command and flag. The parser, `help` and `help --json` are built from this."""

from __future__ import annotations

# The agent's own arguments: those after `--`, or all after the kind.
PASSED_ON = ("[-- AGENT_ARGS]", "[AGENT_ARGS...]")
# These take a list of targets, or `@all`.
FOR_SEVERAL = ("send", "wait", "retry", "stop")

# The tasks by which `help` groups the commands, in its order.
GROUPS = (
    STARTING := "Start agents",
    WATCHING := "See what they are doing",
    STEERING := "Talk to them, and stop them",
    REVIEWING := "Review their work",
    CONNECTING := "Connect other machines and tools",
    SETTING_UP := "Set up",
    DIAGNOSING := "Find out what is wrong",
)


class Argument:
    """A command's argument.

    `name` is `--flag`, `WORD`, `[WORD]` if optional, `[WORD...]`, or one of `PASSED_ON`.
    """

    def __init__(
        self, name: str, summary: str, value: str | None = None, choices: tuple[str, ...] = ()
    ) -> None:
        self.name, self.summary, self.value, self.choices = name, summary, value, choices


class Command:
    """A command in one of the `GROUPS`. Its `summary` must fit on its row of `help`.

    `handler` is `module.function` under `ui`, imported only when it runs.
    """

    def __init__(self, group: str, handler: str, summary: str, *arguments: Argument) -> None:
        self.group, self.handler, self.summary, self.arguments = group, handler, summary, arguments


_TARGET = Argument("TARGET", "an agent's name, its id or a pane id")
_TARGETS = Argument("TARGET", f"{_TARGET.summary}; several, with commas; or @all")
_TIMEOUT = Argument("--timeout", "stop waiting after this many seconds; nothing is cancelled", "S")
_NAME = Argument("--name", "the agent's name (default: KIND-N)", "N")
_SPLIT = Argument("--split", "beside this pane, instead of in a new window")

COMMANDS = {
    "spawn": Command(
        STARTING,
        "cli.launch_commands.spawn",
        "start an agent in a new window, in the background",
        Argument("KIND_OR_PRESET", "claude, codex or the like, or a preset; several, with commas"),
        Argument("--cwd", "the directory to start in (default: this one)", "D"),
        _NAME,
        Argument("--model", "the model", "M"),
        Argument("--effort", "the reasoning effort", "E"),
        Argument("--permissions", "force prompts, or bypass them", choices=("ask", "skip")),
        Argument("--prompt", "its first message", "T"),
        Argument("--wait", "wait for the reply to --prompt, and print it"),
        _TIMEOUT,
        Argument("--role", "a role in config.toml", "R"),
        Argument("--worktree", "start in this branch's git worktree, made if need be", "BRANCH"),
        Argument("--new-worktree", "give each agent a worktree, on a branch named from --prompt"),
        Argument("--base", "what a new branch starts from (default: this branch)", "REF"),
        _SPLIT,
        Argument("--host", "start it on this host in config.toml", "H"),
        Argument("[-- AGENT_ARGS]", "passed to the agent unchanged"),
    ),
    "run": Command(
        STARTING,
        "cli.attach_commands.run",
        "start an agent and go there, starting tmux if need be",
        Argument("KIND", "a kind or a preset"),
        Argument("[AGENT_ARGS...]", "passed to the agent unchanged"),
    ),
    "up": Command(
        STARTING,
        "cli.team_command.up",
        "start those agents of a team that are not running, and go there",
        Argument("[TEAM]", "a team in config.toml (default: list them)"),
    ),
    "resume": Command(
        STARTING,
        "cli.resume_command.resume",
        "open a past conversation again, as it was",
        Argument("[TARGET_OR_CONVERSATION_ID]", "an exited agent, or an id (default: choose)"),
        Argument("--kind", "whose id it is, for an agent whose files are not read", "K"),
        _NAME,
        _SPLIT,
    ),
    "fork": Command(
        STARTING,
        "cli.launch_commands.fork",
        "copy an agent's conversation, or hand its work to another kind",
        Argument("TARGET", "a live or exited agent, or a conversation's id"),
        Argument("--kind", "hand over to this kind or preset (default: the same)", "K"),
        _NAME,
        Argument("--worktree", "work on this new branch, with a copy of the changes", "BRANCH"),
        Argument("--prompt", "what it should do next", "T"),
        Argument("--model", "the model (default: the same, for the same kind)", "M"),
        Argument("--effort", "the reasoning effort (default: likewise)", "E"),
        Argument("--permissions", "force prompts, or bypass them", choices=("ask", "skip")),
        _SPLIT,
    ),
    "restore": Command(
        STARTING,
        "cli.restore_command.restore",
        "bring back the agents that were lost with the last tmux server",
        Argument("--dry-run", "only say what would come back"),
        Argument("--dismiss", "only take the offer out of the summary and the menu"),
    ),
    "list": Command(
        WATCHING,
        "cli.status_commands.list_agents",
        "show the agents, those who need you first",
        Argument("--all", "also those that have exited"),
        Argument("--sessions", "one row for each tmux session"),
        Argument("--session", "only this session, by name or id", "S"),
    ),
    "board": Command(
        WATCHING, "open_board.board", "answer, steer and stop every agent from one place"
    ),
    "monitor": Command(
        WATCHING, "open_monitor.monitor", "see what each agent is doing and has used, live"
    ),
    "next": Command(
        WATCHING, "cli.status_commands.go_to_next", "go to the agent that most needs you"
    ),
    "attach": Command(
        WATCHING,
        "cli.attach_commands.attach",
        "go to an agent, from inside tmux or outside",
        Argument("[TARGET]", "an agent (default: the one that most needs you)"),
    ),
    "rename": Command(
        WATCHING,
        "cli.status_commands.rename",
        "give an agent another name",
        _TARGET,
        Argument("NAME", "the new name"),
    ),
    "send": Command(
        STEERING,
        "cli.message_commands.send",
        "send an agent a message, as soon as that is safe",
        Argument("[TARGET]", f"{_TARGETS.summary} (default: choose from a list)"),
        Argument("[TEXT]", "the message (default, or `-`: stdin)"),
        Argument("--stdin", "send TEXT, a blank line, and then stdin"),
        Argument("--now", "during a turn, put it in the agent's own queue"),
        Argument("--command", "it is a slash command, such as /compact"),
        Argument("--after", "hold it until these agents are done; or @all the others", "A,B"),
        Argument("--with-reply", "with --after: add their last replies to it"),
        Argument("--wait", "wait for the reply, and print it"),
        _TIMEOUT,
    ),
    "wait": Command(
        STEERING,
        "cli.message_commands.wait",
        "wait until an agent has answered its messages and no longer runs",
        _TARGETS,
        Argument("--until", "wait for one of these states instead", "STATE,…"),
        Argument("--marker", "wait for a reply with this word on a line of its own", "WORD"),
        _TIMEOUT,
    ),
    "read": Command(
        STEERING,
        "cli.message_commands.read",
        "print an agent's last reply",
        _TARGET,
        Argument("--screen", "print what its pane shows instead"),
    ),
    "outbox": Command(
        STEERING,
        "cli.message_commands.outbox",
        "list the messages, or cancel, edit, resend or release them",
        Argument("[TARGET]", "only this agent's; or `cancel`, `edit`, `resend` or `release`"),
        Argument("[ID]", "the message to act on, or the agent whose messages to release"),
        Argument("[TEXT]", "edit: the message's new text (default, or `-`: stdin)"),
        Argument("--to", "resend it to this agent instead", "TARGET"),
    ),
    "dialog": Command(
        STEERING, "cli.dialog_commands.dialog", "print what an agent is asking", _TARGET
    ),
    "answer": Command(
        STEERING,
        "cli.dialog_commands.answer",
        "answer what an agent is asking",
        _TARGET,
        Argument("CHOICE", "`allow` (this once), `deny`, or an option's number"),
        Argument("--text", "a free answer, or what to do instead of what is denied", "T"),
        Argument("--dialog", "the id that `dialog` gave (default: show it, and ask)", "ID"),
    ),
    "retry": Command(
        STEERING,
        "cli.retry_command.retry",
        "ask a failed agent to continue, once any usage limit has reset",
        _TARGETS,
        Argument("--now", "do not wait for the usage limit"),
    ),
    "interrupt": Command(STEERING, "cli.stop_commands.interrupt", "end an agent's turn", _TARGET),
    "stop": Command(
        STEERING,
        "cli.stop_commands.stop",
        "end an agent",
        _TARGETS,
        Argument("--force", "kill it, and the commands that it started"),
    ),
    "diff": Command(
        REVIEWING,
        "cli.diff_command.diff",
        "show all that an agent has changed since its base",
        Argument("TARGET", "a live or exited agent, or a branch"),
        Argument("--stat", "only list the files, with their counts of lines"),
    ),
    "worktree": Command(
        REVIEWING,
        "cli.worktree_command.worktree",
        "list, merge, discard or clean up worktrees, or undo a removal",
        Argument("ACTION", "what to do", choices=("list", "merge", "discard", "clean", "undo")),
        Argument("[TARGET]", "merge, discard: a live or exited agent, or a branch; undo: a branch"),
        Argument("--squash", "merge: as one commit"),
        Argument("--rebase", "merge: repeat its commits on top of the base"),
        Argument("--into", "merge: into this branch (default: its base)", "BRANCH"),
        Argument("--commit", "merge: first commit what is uncommitted"),
        Argument("--message", "merge: the commit's message (default: the agent's task)", "T"),
        Argument("--keep", "merge: keep the agent, the worktree and the branch"),
        Argument(
            "--resolve", "merge: if it conflicts or `check` fails, ask the agent to mend that"
        ),
        Argument("--force", "discard: even while other programs use the folder"),
        Argument("--dry-run", "clean: only say what would be removed"),
        Argument("--empty-trash", "clean: also delete for good what is in the trash"),
    ),
    "action": Command(
        REVIEWING,
        "cli.action_command.action",
        "list your own [actions], or run one in an agent's directory",
        Argument("[NAME]", "an action in config.toml (default: list them)"),
        Argument("[TARGET]", "a live or exited agent's name or id, or a pane id"),
    ),
    "search": Command(
        REVIEWING,
        "cli.search_command.search",
        "find the conversations in which all of these words were said",
        Argument("WORDS...", "in any letter case; put a phrase in double quotes"),
        Argument("--kind", "only this kind's conversations", "K"),
        Argument("--cwd", "only those that began in this directory, or below it", "D"),
        Argument("--limit", "stop after this many (default: list them all)", "N"),
    ),
    "usage": Command(
        REVIEWING,
        "usage.command.usage",
        "show tokens, their cost at list prices, and the plans' quotas",
        Argument(
            "--by", "one row for each (default: day)", choices=("day", "model", "repo", "kind")
        ),
        Argument("--since", "only since then: today, 12h, 7d, 4w or YYYY-MM-DD", "WHEN"),
        Argument("--agent", "only this agent's conversations", "TARGET"),
        Argument("--progress", "report a long scan on stderr, even if that is no terminal"),
    ),
    "hosts": Command(
        CONNECTING,
        "hosts.command.hosts",
        "list the other machines whose agents show here, and their links",
    ),
    "adopt": Command(
        CONNECTING,
        "cli.status_commands.adopt",
        "let an agent behind ssh or in a container take messages",
        Argument("PANE", "a pane id, such as %3"),
        Argument("--kind", "which agent it is (default: the one that its badge names)", "K"),
    ),
    "watch": Command(
        CONNECTING,
        "cli.status_commands.watch",
        "print every agent, then one JSON line for each change",
    ),
    "report": Command(
        CONNECTING,
        "cli.status_commands.report",
        "give a pane a badge, from any tool",
        Argument("STATE", "a state, `waiting` for blocked, or `clear`"),
        Argument("--kind", "what to call the tool (default: agent)", "K"),
        Argument("--pane", "a pane id (default: the caller's pane)", "P"),
    ),
    "attention": Command(
        CONNECTING,
        "cli.status_commands.attention",
        "raise a ! until the user goes there",
        Argument("[TARGET]", "an agent, a pane id or a session (default: the caller's pane)"),
        Argument("--clear", "lower it instead"),
    ),
    "mcp": Command(
        CONNECTING,
        "mcp.server.serve",
        "the MCP server, on stdio, through which agents work together",
    ),
    "demo": Command(
        SETTING_UP,
        "demo.command.demo",
        "try the plugin in a private tmux, with stand-in agents",
        Argument("--real", "also start your installed agents, and offer them in the menu"),
    ),
    "link": Command(SETTING_UP, "cli.plugin_commands.link", "put this command in ~/.local/bin"),
    "completions": Command(
        SETTING_UP,
        "cli.completions.completions",
        "print a shell's script for completing this command",
        Argument("SHELL", "the shell", choices=("bash", "zsh", "fish")),
    ),
    "hooks": Command(
        SETTING_UP,
        "cli.hooks_command.hooks",
        "add, remove or check the optional hooks in the agents' settings",
        Argument("ACTION", "what to do", choices=("install", "uninstall", "status")),
        Argument("[KIND...]", "kinds of agent (default: all that are on this machine)"),
        Argument("--mcp", "install: also the MCP server; uninstall: only that"),
        Argument("--skill", "install: also the skill; uninstall: only that"),
    ),
    "load": Command(
        SETTING_UP, "cli.plugin_commands.load", "set up formats and keys, and start the sidecar"
    ),
    "unload": Command(
        SETTING_UP,
        "cli.unload_command.unload",
        "stop the sidecar, and take all of ours out of tmux",
    ),
    "doctor": Command(
        DIAGNOSING,
        "doctor.command.doctor",
        "check the set-up, and say how to mend what is wrong",
        Argument("--report", "also write a redacted file for a bug report"),
    ),
    "explain": Command(
        DIAGNOSING, "cli.status_commands.explain", "say why an agent is in its state", _TARGET
    ),
    "record": Command(
        DIAGNOSING,
        "cli.record_command.record",
        "capture an agent's screens, and say which its profile misreads",
        Argument("KIND", "the kind of agent; it needs no profile yet"),
        Argument("--pane", "the pane id of the agent (default: find it, or choose)", "P"),
        Argument("--only", "only these steps, such as permission,question", "STEP,…"),
        Argument("--dir", "the screens' folder (default: a new one; --check: the latest)", "D"),
        Argument("--check", "judge the saved screens again, without tmux"),
    ),
    "classify": Command(
        DIAGNOSING,
        "cli.classify_command.classify_screens",
        "judge screens, given as JSON lines on stdin",
    ),
    "sidecar": Command(
        DIAGNOSING,
        "cli.plugin_commands.sidecar",
        "look at, stop or restart the sidecar",
        Argument("ACTION", "what to do", choices=("status", "stop", "restart")),
    ),
    "help": Command(
        DIAGNOSING,
        "cli.help.show_help",
        "list the commands, or describe one",
        Argument("[COMMAND]", "a command"),
    ),
}

EVENTS = {
    "state": "an agent appeared, changed or exited; `agent` is the whole AGENT",
    "message": "a message was stored, or its status changed; `message` is the whole MESSAGE",
    "rate_limited": "a message between two agents was refused; `from` and `to`",
    "attention": "a flag was raised or lowered; `pane` or `session`, and `raised`",
}
