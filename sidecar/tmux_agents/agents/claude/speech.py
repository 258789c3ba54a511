"""Reads what was said in a Claude Code transcript."""

from __future__ import annotations

import re

from tmux_agents.agents.claude.transcript import unwrapped
from tmux_agents.agents.records import content_text, table_at, tables_at, time_of
from tmux_agents.agents.speech import Said, Speech, said_in_tree, spoken
from tmux_agents.host.json_lines import Record

_HEAD = 400
# A quote inside a JSON string is escaped, so no message can imitate these.
_SILENT = re.compile(
    rb"""
    "type":"(?:
        tool_result" | progress" | system" | api-request | file-history | queue-operation"
      | (?<="attachment":\{"type":")(?!queued_command")
      | (?P<reply>message")
    )
    """,
    re.VERBOSE,
)
_ADDED = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.DOTALL)
_COMMAND = re.compile(r"<command-name>(.*?)</command-name>.*<command-args>(.*)</", re.DOTALL)
_NOT_TYPED = ("<local-command-", "<bash-", "<task-notification>", "[Request interrupted by user")


class ClaudeSpeech(Speech):
    def may_speak(self, line: bytes) -> bool:
        found = _SILENT.search(line, 0, _HEAD)
        return found is None or (found.lastgroup == "reply" and b'"text":' in line)

    def said_in(self, record: Record) -> Said | None:
        if record.get("isSidechain") or record.get("isMeta") or record.get("isCompactSummary"):
            return None
        message, attachment = table_at(record, "message"), table_at(record, "attachment")
        match record.get("type"):
            case "assistant" if not record.get("isApiErrorMessage"):
                if message.get("model") != "<synthetic>":
                    return spoken("agent", content_text(message.get("content")), time_of(record))
            case "user" if _is_from_a_person(record):
                if all(each.get("type") != "tool_result" for each in tables_at(message, "content")):
                    return spoken("user", _typed(message.get("content")), time_of(record))
            case "attachment" if attachment.get("type") == "queued_command":
                if _is_from_a_person(attachment):
                    return spoken("user", _typed(attachment.get("prompt")), time_of(record))
        return None

    def said(self, path: str) -> list[Said]:
        return said_in_tree(self, path, "uuid", "parentUuid")


def _is_from_a_person(record: Record) -> bool:
    return table_at(record, "origin").get("kind") in (None, "human")


def _typed(content: object) -> str:
    """Return what the user typed. A slash command counts only if it has arguments."""
    text = _ADDED.sub("", unwrapped(content)).strip()
    if text.startswith("<command-"):
        command = _COMMAND.search(text)
        return f"{command[1]} {command[2]}" if command and command[2].strip() else ""
    return "" if text.startswith(_NOT_TYPED) else text
