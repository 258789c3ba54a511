"""Takes a real agent back to before its last prompt, as a person would."""

from harness.waiting import wait_for


def press_until(lab, pane, key, text):
    lab.keys(pane, key)
    lab.wait_text(pane, text)


def clear_draft(lab, pane, draft):
    shown = lab.screen(pane).count(draft)
    lab.keys(pane, "C-u")
    wait_for(lambda: lab.screen(pane).count(draft) < shown, 10, lambda: lab.screen(pane))


# The command, and each later key with the text that shows that it has had its effect.
_REWINDS = {
    "claude": ("/rewind", "(current)", ("Up", "\u276f {}"), ("Enter", "Restore conversation")),
    "cline": ("/undo", "Restore to Checkpoint", ("Enter", "Restore chat only")),
    "gemini": ("/rewind", "Stay at current", ("Up", "● {}"), ("Enter", "Rewind conversation")),
    "pi": ("/tree", "Session Tree", ("Up", "\u203a • user: {}"), ("Enter", "No summary")),
    "opencode": ("/undo", "message reverted"),
}


def rewind(lab, pane, prompt):
    """Go back to before the last prompt, and leave the composer empty."""
    kind = lab.option(pane, "@agent-kind")
    if kind == "codex":
        return rewind_codex(lab, pane, prompt)
    if kind == "qwen":
        return rewind_qwen(lab, pane, prompt)
    command, first, *steps = _REWINDS[kind]
    lab.cli("send", pane, command, "--command")
    lab.wait_text(pane, first)
    for key, text in steps:
        press_until(lab, pane, key, text.format(prompt))
    if steps:
        lab.keys(pane, "Enter")
        wait_for(lambda: steps[-1][1] not in lab.screen(pane))
    lab.wait_text(pane, prompt)
    if kind == "cline":
        # It hands the prompt back with the cursor at its start.
        lab.wait_text(pane, f"\n\u276f {prompt}")
        lab.keys(pane, "End")
    return clear_draft(lab, pane, prompt)


def rewind_qwen(lab, pane, prompt):
    """Its `/rewind` opens nothing, and a second Escape counts only soon after the first."""
    wait_for(lambda: "Rewind Conversation" in lab.screen(pane) or _escape_once(lab, pane), 30)
    press_until(lab, pane, "Enter", "Restore conversation only")
    lab.keys(pane, "Enter")
    wait_for(lambda: "Rewind Conversation" not in lab.screen(pane), 10, lambda: lab.screen(pane))
    wait_for(lambda: f"\n> {prompt}" in lab.screen(pane), 10, lambda: lab.screen(pane))
    clear_draft(lab, pane, prompt)


def _escape_once(lab, pane):
    before = lab.screen(pane)
    lab.keys(pane, "Escape")
    wait_for(lambda: lab.screen(pane) != before, 10, lambda: before)


def rewind_codex(lab, pane, prompt):
    press_until(lab, pane, "Escape", "esc again")
    press_until(lab, pane, "Escape", "Browsing")
    press_until(lab, pane, "Enter", "Conversation reverted")
    wait_for(lambda: f"\u203a {prompt}" in lab.screen(pane).rpartition("reverted")[2])
    clear_draft(lab, pane, prompt)
