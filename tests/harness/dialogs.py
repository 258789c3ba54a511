"""Reading and answering dialogs through the command line."""

from harness.server import Server
from harness.waiting import wait_for


def dialog_of(server: Server, pane: str, holding: str = "", other_than: str = "") -> dict:
    """Wait for a dialog with options and this text, whose id has stayed the same for two looks."""
    seen = [None]

    def steady() -> dict | None:
        seen.append(dialog := server.json("dialog", pane, check=False).get("dialog"))
        fits = dialog and dialog["options"] and holding in dialog["text"]
        return dialog if fits and dialog == seen[-2] and dialog["id"] != other_than else None

    return wait_for(steady, 30, lambda: f"{seen[-1]}\n{server.screen(pane)}")


def answer(server: Server, pane: str, dialog: dict, *words: str) -> dict:
    return server.json("answer", pane, *words, "--dialog", dialog["id"], check=False)


def outcome(given: dict) -> str | None:
    """The effect of the option that was chosen, or the error's code."""
    return given["answered"]["effect"] if "answered" in given else given["error_detail"]["code"]


def effects(dialog: dict) -> list[str | None]:
    return [option["effect"] for option in dialog["options"]]
