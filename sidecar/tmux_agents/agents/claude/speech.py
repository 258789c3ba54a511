"""Reads what was said in a Claude Code transcript."""

from __future__ import annotations

import os
import re

from tmux_agents.agents.claude.transcript import unwrapped
from tmux_agents.agents.records import content_text, table_at, tables_at, text_at, time_of
from tmux_agents.agents.speech import Labels, Opening, Said, Speech, parsed, said_in_tree, spoken
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record
from tmux_agents.host.line_scan import Damage, Noise, last_record_with, scan_lines

_ADDED = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?</\1>", re.DOTALL)
_COMMAND = re.compile(r"<command-name>(.*?)</command-name>.*<command-args>(.*)</", re.DOTALL)
_OTHER_KINDS = ("attachment", "system", "summary", "progress", "file-history", "api-request")
_NOT_TYPED = ("<local-command-", "<bash-", "<task-notification>", "[Request interrupted by user")


class ClaudeSpeech(Speech):
    noise = Noise(
        rb"""
          \{"type":"(?:api-request|file-history|queue-operation")
        | \{[^{]*\{(?:
            "role":"user","content":\[\{(?:"tool_use_id":"[^"]*",)?"type":"tool_result"
          | (?<="message":\{)[^\[]*\[(?<="content":\[)\{"type":"tool_use"
          | (?<="attachment":\{)"type":"(?!queued_command")
          | (?<="type":"progress","data":\{)
        )
        """
    )

    def conversation_id(self, path: str) -> str:
        return os.path.basename(path).removesuffix(".jsonl")

    def opening(self, path: str) -> Opening | None:
        opening = None
        for record in parsed(scan_lines(path, Damage())):
            if cwd := as_path(record.get("cwd")):
                return Opening(cwd)
            if self.is_known(record):
                opening = Opening(None)
        return opening

    def labels(self, home: str, path: str) -> Labels:
        named = last_record_with(path, b'"customTitle":') or last_record_with(path, b'"aiTitle":')
        branch = text_at(last_record_with(path, b'"gitBranch":'), "gitBranch")
        title = text_at(named, "customTitle") or text_at(named, "aiTitle")
        # Claude writes HEAD where there is no branch.
        return Labels(title, None if branch == "HEAD" else branch)

    def is_known(self, record: Record) -> bool:
        kind = text_at(record, "type")
        if kind in ("user", "assistant"):
            return isinstance(table_at(record, "message").get("content"), str | list)
        # Each release adds kinds of notes. They name their session, and hold no message.
        is_note = "sessionId" in record and "message" not in record
        return kind is not None and (is_note or kind.startswith(_OTHER_KINDS))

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

    def said(self, path: str, damage: Damage) -> list[Said]:
        return said_in_tree(self, path, damage, "uuid", "parentUuid")


def _is_from_a_person(record: Record) -> bool:
    return table_at(record, "origin").get("kind") in (None, "human")


def _typed(content: object) -> str:
    """Return what the user typed. A slash command counts only if it has arguments."""
    text = _ADDED.sub("", unwrapped(content)).strip()
    if text.startswith("<command-"):
        command = _COMMAND.search(text)
        return f"{command[1]} {command[2]}" if command and command[2].strip() else ""
    return "" if text.startswith(_NOT_TYPED) else text
