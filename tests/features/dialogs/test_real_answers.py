"""Every kind of dialog, answered on every real agent that has it."""

import json
import re
import subprocess

import pytest

from harness.dialogs import answer, dialog_of, effects, outcome
from harness.lab import ASKING, kind_of
from harness.waiting import wait_for

MAIN = ("claude", "codex-daemon")


def each_of(agents):
    marked = (pytest.param(a, marks=[pytest.mark.main_flow] * (a in MAIN)) for a in agents)
    return pytest.mark.parametrize("agent", list(marked))


def asks(lab, pane, prompt, holding=""):
    lab.cli("send", pane, prompt)
    return dialog_of(lab, pane, holding)


def at_rest(lab, pane):
    lab.cli("wait", pane, "--until", "idle,complete", "--timeout", 60)


def heard(lab, text):
    """Wait until the text has reached the model, as a prompt or as a tool's result."""

    def events():
        return [e for e in lab.model.events() if text in e.get("text", "")]

    return wait_for(events, 20, lambda: (lab.model.events()[-6:], lab.screens()))


@each_of(ASKING)
def test_permission_is_allowed_once_or_denied(lab, agent):
    pane = lab.ready(agent)
    first = asks(lab, pane, "RUN touch a", "touch a")
    assert (first["reason"], first["summary"], first["cut"]) == ("permission", "touch a", False)
    assert (effects(first)[0], effects(first)[-1]) == ("allow", "deny")
    # Copilot CLI's own refusal is a text field, so Escape is offered after it.
    between = {"cline": set(), "copilot": {"allow_always", "deny"}}.get(agent, {"allow_always"})
    assert set(effects(first)[1:-1]) == between

    assert outcome(answer(lab, pane, first, "allow")) == "allow"
    at_rest(lab, pane)
    (lab.work / "a").unlink()

    again = asks(lab, pane, "RUN touch a", "touch a")
    assert outcome(answer(lab, pane, first, "allow")) == "dialog_changed"
    waiting = lab.json("send", pane, "SAY later")["message"]
    assert outcome(answer(lab, pane, again, "deny", "--text", "SAY use b")) == "deny"
    heard(lab, "SAY later")
    assert waiting["status"] == "held"
    if agent == "copilot":
        # The text of that field reaches the model as the tool's result.
        assert [event["event"] for event in heard(lab, "SAY use b")] == ["tool_result"]
        assert lab.prompts()[-2:] == ["RUN touch a", "SAY later"]
    else:
        assert lab.prompts()[-2:] == ["SAY use b", "SAY later"]
    assert not (lab.work / "a").exists()


@pytest.mark.parametrize("agent", ASKING)
def test_command_that_the_pane_cuts_off_comes_from_the_record(lab, agent):
    pane = lab.ready(agent)
    lab.tmux.resize(pane, 80, 24)
    # Of the longer command, Claude Code and Codex 0.144 show nothing at all.
    for count in (100, 400) if agent in ("claude", "codex-0.144") else (100,):
        files = [f"generated-file-{n}" for n in range(count)]
        command = f"touch {' '.join(files)}; echo 'the  end'"

        dialog = asks(lab, pane, f"RUN {command}", command)

        assert not dialog["cut"]
        assert outcome(answer(lab, pane, dialog, "allow")) == "allow"
        wait_for((lab.work / files[-1]).exists)
        at_rest(lab, pane)


@pytest.mark.parametrize(
    ("agent", "tool"), [("claude", "Bash"), ("gemini", "run_shell_command"), ("opencode", "bash")]
)
def test_command_of_several_lines_or_with_control_codes_shows_as_it_will_run(lab, agent, tool):
    pane = lab.ready(agent)
    lines = "\n".join(f"touch file-{n}" for n in range(9))

    for command, shown in ((lines, lines), ("touch a \x1b]0; touch hid; echo \x07b", "touch hid")):
        prompt = f"MCP {tool} {json.dumps({'command': command, 'description': 'Touch'})}"
        lab.cli("send", pane, prompt)
        if agent == "claude" and command != lines:
            # It refuses such a command by itself.
            at_rest(lab, pane)
            continue
        dialog = dialog_of(lab, pane, shown)
        assert "file-8" in dialog["summary"] if command == lines else dialog["cut"]
        assert outcome(answer(lab, pane, dialog, "deny")) == "deny"
        at_rest(lab, pane)

    assert not (lab.work / "hid").exists()


@pytest.mark.parametrize("agent", ["claude", "codex-embedded", "opencode"])
def test_command_of_a_subagent_is_marked_as_cut(lab, agent):
    pane = lab.ready(agent)
    command = "touch " + " ".join(f"generated-file-{n}" for n in range(400))

    dialog = asks(lab, pane, f"SUB RUN {command}")

    assert dialog["cut"]
    assert outcome(answer(lab, pane, dialog, "allow")) == "allow"
    wait_for((lab.work / "generated-file-399").exists)


@pytest.mark.parametrize("agent", ASKING)
def test_small_pane_can_still_deny(lab, agent):
    pane = lab.ready(agent)
    lab.tmux.resize(pane, 44, 15)
    dialog = asks(lab, pane, "RUN touch a-file-with-quite-a-long-name another-one")

    assert outcome(answer(lab, pane, dialog, "deny")) == "deny"

    at_rest(lab, pane)
    assert not (lab.work / "another-one").exists()


@pytest.mark.parametrize("agent", ASKING)
def test_question_takes_a_number_or_a_text(lab, agent):
    is_codex = kind_of(agent) == "codex"
    pane = lab.ready(agent, *(["-m", "lab-model"] if is_codex else []))
    if is_codex:
        lab.cli("send", pane, "--command", "/plan")
    dialog = asks(lab, pane, "ASK", "Which colour")
    assert [option["label"] for option in dialog["options"][:2]] == ["Red", "Blue"]
    assert (dialog["reason"], effects(dialog)) == ("question", [None] * 3)
    assert outcome(answer(lab, pane, dialog, "allow")) == "usage"

    assert answer(lab, pane, dialog, "2")["answered"]["label"] == "Blue"
    heard(lab, "Blue")
    texts = ("1 green\r\n/or teal \\", "! see @", "a long answer\n" * 60 + "marigold")
    if agent == "cline":
        # Its field takes only keys, so a line break would submit the answer.
        texts = tuple(" ".join(text.split()) for text in texts)
    for text, expected in zip(texts, ("/or teal", "! see @", "marigold"), strict=True):
        at_rest(lab, pane)
        given = answer(lab, pane, asks(lab, pane, "ASK", "Which colour"), "3", "--text", text)
        assert "answered" in given, (given, lab.screen(pane))
        assert [event["event"] for event in heard(lab, expected)] == ["tool_result"]


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_highlight_in_the_text_field_takes_no_digit_and_a_draft_gets_no_key(lab, agent):
    pane = lab.ready(agent)
    dialog = asks(lab, pane, "ASK", "Which colour")
    wait_for(lambda: "to submit" in lab.screen(pane) or lab._nudge(pane, "Down"))

    assert answer(lab, pane, dialog, "2")["answered"]["label"] == "Blue"
    heard(lab, "Blue")

    at_rest(lab, pane)
    dialog = asks(lab, pane, "ASK", "Which colour")
    wait_for(lambda: "to submit" in lab.screen(pane) or lab._nudge(pane, "3"))
    lab.tmux.paste(pane, "half a thought")
    lab.wait_text(pane, "half a thought")
    assert outcome(answer(lab, pane, dialog, "1")) == "dialog_changed"
    assert lab.json("dialog", pane)["dialog"]["options"] == []


def test_option_is_chosen_while_the_highlight_is_in_the_text_field_of_copilot(lab):
    pane = lab.ready("copilot")
    asks(lab, pane, "ASK", "Which colour")
    lab.keys(pane, "Down", "Down")
    lab.wait_text(pane, "Type your answer...")
    dialog = lab.json("dialog", pane)["dialog"]
    assert dialog["options"][-1]["label"] == "Type your answer..."
    # The id outlasts the timer that appears above the dialog.
    wait_for(lambda: re.search(r"Waiting for response +\d+s", lab.screen(pane)), 20)

    given = answer(lab, pane, dialog, "1")

    assert "answered" in given, (given, lab.screen(pane))
    assert [event["event"] for event in heard(lab, "Red")] == ["tool_result"]


def test_dialogs_of_gemini_above_its_composer_are_answered(lab):
    file = lab.home / ".gemini/settings.json"
    settings = json.loads(file.read_text())
    settings.setdefault("ui", {})["collapseDrawerDuringApproval"] = False
    file.write_text(json.dumps(settings))
    pane = lab.ready("gemini")

    assert outcome(answer(lab, pane, asks(lab, pane, "RUN touch a"), "allow")) == "allow"
    at_rest(lab, pane)
    assert "answered" in answer(lab, pane, asks(lab, pane, "ASK", "colour"), "2")
    heard(lab, "Blue")
    at_rest(lab, pane)
    given = answer(lab, pane, asks(lab, pane, "ASK", "colour"), "3", "--text", "teal")

    assert "answered" in given, (given, lab.screen(pane))
    assert [event["event"] for event in heard(lab, "teal")] == ["tool_result"]
    assert (lab.work / "a").exists()
    assert lab.json("explain", pane)["evidence"]["reading"]["composer"] == "empty"


@pytest.mark.parametrize("agent", ["claude", "codex-embedded", "gemini"])
@pytest.mark.parametrize("setting", ["vim", "no-color"])
def test_answers_work_in_vim_mode_and_without_colours(lab, agent, setting):
    if setting == "no-color":
        lab.tmux("set-environment", "-g", "NO_COLOR", "1")
    elif agent == "codex-embedded":
        with (lab.home / ".codex/config.toml").open("a") as config:
            config.write("[tui]\nvim_mode_default = true\n")
    else:
        file = lab.home / f".{agent}/settings.json"
        settings = json.loads(file.read_text())
        if agent == "claude":
            settings["editorMode"] = "vim"
        else:
            settings.setdefault("general", {})["vimMode"] = True
        file.write_text(json.dumps(settings))
    pane = lab.ready(agent, *(["-m", "lab-model"] if agent == "codex-embedded" else []))

    for choice in ("deny", "allow"):
        assert outcome(answer(lab, pane, asks(lab, pane, f"RUN touch {choice}"), choice)) == choice
        at_rest(lab, pane)
    if agent == "codex-embedded":
        lab.cli("send", pane, "--command", "/plan")
    given = answer(lab, pane, asks(lab, pane, "ASK", "colour"), "3", "--text", "dark teal")

    assert "answered" in given, (given, lab.screen(pane))
    heard(lab, "dark teal")
    assert [(lab.work / name).exists() for name in ("deny", "allow")] == [False, True]


def plan_of_claude(lab, pane):
    lab.cli("send", pane, "SAY planning", "--wait")
    records = "".join(each.read_text() for each in lab.home.glob(".claude/projects/*/*.jsonl"))
    file = lab.home / re.search(r"\.claude/plans/[\w-]+\.md", records)[0]
    file.parent.mkdir(exist_ok=True)
    file.write_text("# Plan\n\n1. Yes\n2. Then finish\n")
    return "MCP ExitPlanMode {}"


def plan_of_gemini(lab, pane):
    lab.cli("send", pane, "SAY planning", "--wait")
    [folder] = (each.parent for each in lab.home.glob(".gemini/tmp/*/chats"))
    file = folder / lab.agent(pane)["conversation_id"] / "plans" / "p.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("# Plan\n\n1. Yes\n2. Then finish\n")
    return 'MCP exit_plan_mode {"plan_filename": "p.md"}'


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_allowing_a_plan_does_not_switch_to_an_automatic_mode(lab, agent):
    flag = "--permission-mode" if agent == "claude" else "--approval-mode"
    pane = lab.ready(agent, flag, "plan")
    prompt = (plan_of_claude if agent == "claude" else plan_of_gemini)(lab, pane)

    dialog = asks(lab, pane, prompt, "Then finish")
    assert (dialog["reason"], effects(dialog)) == (
        "permission",
        ["allow_always", "allow", "deny", "deny"],
    )
    assert outcome(answer(lab, pane, dialog, "deny", "--text", "add tests")) == "deny"
    assert heard(lab, "add tests")[0]["event"] == "tool_result"
    at_rest(lab, pane)

    assert answer(lab, pane, asks(lab, pane, prompt, "finish"), "allow")["answered"]["number"] == 2
    at_rest(lab, pane)
    tool = "Write" if agent == "claude" else "write_file"
    arguments = json.dumps({"file_path": str(lab.work / "new.txt"), "content": "1. Yes\n"})
    edit = asks(lab, pane, f"MCP {tool} {arguments}", "new.txt")
    assert outcome(answer(lab, pane, edit, "allow")) == "allow"
    wait_for((lab.work / "new.txt").exists)


@pytest.mark.parametrize("agent", ["codex-0.144", "codex-embedded"])
def test_plan_of_codex_is_denied_or_implemented(lab, agent):
    pane = lab.ready(agent, "-m", "lab-model")
    lab.cli("send", pane, "--command", "/plan")
    prompt = "SAY <proposed_plan>"

    assert outcome(answer(lab, pane, asks(lab, pane, prompt, "this plan"), "deny")) == "deny"
    assert lab.prompts() == [prompt]
    assert outcome(answer(lab, pane, asks(lab, pane, prompt, "this plan"), "allow")) == "allow"
    heard(lab, "Implement the plan")


@pytest.mark.parametrize("agent", ["codex-0.144", "codex-embedded"])
def test_edit_of_codex_shows_its_changes_or_is_marked_as_cut(lab, agent):
    pane = lab.ready(agent, "-s", "read-only", "-a", "on-request")
    for count in (2, 90):
        lines = "".join(f"+line-{n}\n" for n in range(count))
        patch = json.dumps(f"*** Begin Patch\n*** Add File: f{count}\n{lines}*** End Patch")
        dialog = asks(lab, pane, f"MCP apply_patch {patch}", "edits?")

        shown = len(re.findall(r"\+line-\d", dialog["text"]))
        assert (dialog["cut"], shown == count) == (count == 90, count == 2), dialog
        assert outcome(answer(lab, pane, dialog, "allow")) == "allow"
        wait_for((lab.work / f"f{count}").exists)
        at_rest(lab, pane)


@pytest.mark.parametrize("agent", ["claude", "codex-0.144", "codex-daemon", "gemini", "pi-1.10"])
def test_folder_trust_takes_its_number(lab, agent):
    folder = lab.folder / "new"
    (folder / ".pi").mkdir(parents=True)
    (folder / ".pi/settings.json").write_text("{}")
    subprocess.run(["git", "init", "-q", folder], check=True)
    lab.load()
    pane = lab.start(agent, cwd=folder)
    lab.wait_state(pane, "blocked", reason="trust", timeout=60)
    dialog = dialog_of(lab, pane)
    assert outcome(answer(lab, pane, dialog, "allow")) == "usage"

    number = effects(dialog).index("allow_always") + 1
    assert outcome(answer(lab, pane, dialog, str(number))) == "allow_always"

    lab.wait_state(pane, "idle", timeout=60)


@pytest.mark.parametrize("agent", ["pi", "pi-1.10"])
def test_dialog_of_a_pi_extension_takes_its_number(lab, agent):
    extension = lab.folder / "gate.js"
    extension.write_text(
        """export default (pi) => pi.on("tool_call", async (event, ctx) =>
          (await ctx.ui.select(`Run ${event.input.command}?`, ["No", "Yes"])) === "Yes"
            ? undefined : {block: true, reason: "refused"})"""
    )
    pane = lab.ready(agent, "-e", str(extension))

    for name, number in (("a", "1"), ("b", "2")):
        dialog = asks(lab, pane, f"RUN touch {name}", f"touch {name}")
        assert (effects(dialog), "answered" in answer(lab, pane, dialog, number)) == (
            [None, None],
            True,
        )
        at_rest(lab, pane)

    assert [(lab.work / name).exists() for name in "ab"] == [False, True]


def test_lasting_option_of_opencode_asks_again(lab):
    pane = lab.ready("opencode")
    assert outcome(answer(lab, pane, asks(lab, pane, "RUN touch a"), "2")) == "allow_always"

    again = dialog_of(lab, pane, "Always allow")

    assert outcome(answer(lab, pane, again, "allow")) == "usage"
    assert outcome(answer(lab, pane, again, "1")) == "allow_always"
    wait_for((lab.work / "a").exists)


@pytest.mark.parametrize("agent", ["claude", "codex-embedded", "codex-daemon"])
def test_agent_that_runs_the_command_is_refused(lab, agent):
    other = lab.ready("claude")
    dialog = asks(lab, other, "RUN touch a")
    pane = lab.ready(agent)
    command = f"{lab.launcher} -S {lab.socket} answer {other} allow --dialog {dialog['id']} --json"

    answer(lab, pane, asks(lab, pane, f"RUN {command}"), "allow")

    heard(lab, "not_permitted")
    assert lab.json("dialog", other)["dialog"] == dialog
