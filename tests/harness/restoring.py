"""Stand-in agents whose conversations can be resumed, and so restored."""

import shlex

from harness import stand_in
from harness.server import ROOT
from harness.waiting import wait_for

PLUGIN = f"run-shell {shlex.quote(str(ROOT / 'agents.tmux'))}"
KEEPS_A_ROLLOUT = """
import pathlib, uuid
if os.path.exists("broken"):
    sys.exit("cannot start today")
if "mute" not in sys.argv:
    thread = sys.argv[2] if sys.argv[1:2] == ["resume"] else str(uuid.uuid4())
    path = pathlib.Path.home() / f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{thread}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    rollout = path.open("a")
    meta = {"id": thread, "cwd": os.getcwd(), "source": "cli", "cli_version": "0.144.6"}
    if not rollout.tell():
        print(json.dumps({"type": "session_meta", "payload": meta}), file=rollout, flush=True)
def draw"""  # noqa: E501


def install(server):
    stand_in.install(server).write_text(stand_in.PROGRAM.replace("\ndef draw", KEEPS_A_ROLLOUT))


def spawn(server, name, beside=None):
    """In a window that we name, or else in a split of this pane."""
    install(server)
    inside = {"TMUX": f"{server.socket},0,0", "TMUX_PANE": beside} if beside else {}
    server.cli("spawn", "codex", "--name", name, *["--split"] * bool(beside), env=inside)
    wait_for(lambda: live(server)[name]["conversation_id"])
    return live(server)[name]


def start(server, name, *words, pane=None):
    """By hand, in this pane's shell or else in a new window and a directory of that name."""
    install(server)
    (server.work / name).mkdir()
    pane = pane or server.window(cwd=server.work / name)
    server.type(pane, shlex.join(["codex", *words]))
    server.wait_state(pane, "idle")
    wait_for(lambda: "mute" in words or server.agent(pane)["conversation_id"])
    return server.json("rename", pane, name)["agent"]


def restore(server, *flags):
    answer = server.json("restore", *flags, check=False)
    return {each["lost"]["name"]: each["status"] for each in answer["agents"]}


def live(server):
    return {agent["name"]: agent for agent in server.json("list")["agents"]}
