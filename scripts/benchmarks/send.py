"""What `send` adds to a bare paste, and how soon a held message leaves, with the real agents."""

import time
from collections.abc import Callable, Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import Lab, booted, wait_for

_ROUNDS = 5
_AGENTS = {
    "claude": "Claude Code",
    "codex-0.144": "Codex 0.144",
    "codex-embedded": "Codex 0.177 embedded",
    "codex-daemon": "Codex 0.177 daemon",
}


def measure() -> Iterator[Figure]:
    for agent, label in _AGENTS.items():
        with booted(Lab()) as lab:
            lab.attach()
            trial = _Trial(lab, lab.ready(agent))
            # An agent's first turn is slower than the rest.
            trial.bare()
            added = [trial.sent() - trial.bare() for _ in range(_ROUNDS)]
            holds = {
                "turn end": trial.after_a_turn,
                "draft cleared": trial.after_a_draft,
                "copy mode left": trial.after_copy_mode,
            }
            delays = {name: [hold() for _ in range(_ROUNDS)] for name, hold in holds.items()}
        yield Figure(f"`send` over a bare paste, {label}: median", 1000 * median(added), "ms", 400)
        for name, found in delays.items():
            yield Figure(f"Held message, {name}, {label}: median", 1000 * median(found), "ms", 500)
        worst = 1000 * max(map(max, delays.values()))
        yield Figure(f"Held message, {label}: worst", worst, "ms")


class _Trial:
    """Each measurement is in seconds, and leaves the agent at rest."""

    def __init__(self, lab: Lab, pane: str) -> None:
        self._lab, self._pane = lab, pane
        self._count = 0

    def bare(self) -> float:
        paste = ["set-buffer", "SAY bare", ";", "paste-buffer", "-dp", "-t", self._pane]
        enter = ["send-keys", "-t", self._pane, "Enter"]
        return self._to_model(lambda: self._lab.tmux(*paste, ";", *enter))

    def sent(self) -> float:
        return self._to_model(lambda: self._lab.cli("send", self._pane, "SAY sent"))

    def after_a_turn(self) -> float:
        ends = len(self._lab.model.events("turn_end"))
        self._lab.cli("send", self._pane, "SLOW 2")
        pasted = self._release("busy")[1]
        return pasted - float(self._lab.model.events("turn_end")[ends]["time"])

    def after_a_draft(self) -> float:
        self._lab.tmux.paste(self._pane, "half a thought")
        self._lab.wait_text(self._pane, "half a thought")
        safe, pasted = self._release("draft", "C-u")
        return pasted - safe

    def after_copy_mode(self) -> float:
        self._lab.tmux("copy-mode", "-t", self._pane)
        safe, pasted = self._release("copy_mode", "-X", "cancel")
        return pasted - safe

    def _to_model(self, act: Callable[[], object]) -> float:
        known, began = len(self._lab.prompts()), time.time()
        act()
        prompt = wait_for(lambda: self._lab.model.events("prompt")[known:])[0]
        self._rest()
        return float(prompt["time"]) - began

    def _release(self, reason: str, *keys: str) -> tuple[float, float]:
        """Hold a message for `reason`. Returns when the keys went, and when it was pasted."""
        self._count += 1
        text, channel = f"SAY held {self._count}", f"pasted-{self._count}"
        self._lab.tmux("set-hook", "-g", "after-paste-buffer[90]", f"wait-for -S {channel}")
        message = self._lab.json("send", self._pane, text)["message"]
        assert (message["status"], message["reason"]) == ("held", reason), message
        # A paste signals once for the text and once for the key, and two unheard signals cancel.
        wait = ["wait-for", channel]
        if keys:
            # The sidecar reads busy panes on the second, so holds should end all over it.
            time.sleep((self._count / _ROUNDS - time.monotonic()) % 1)
            wait[:0] = ["send-keys", "-t", self._pane, *keys, ";"]
        safe = time.time()
        self._lab.tmux(*wait)
        pasted = time.time()
        wait_for(lambda: text in self._lab.prompts())
        self._rest()
        return safe, pasted

    def _rest(self) -> None:
        self._lab.cli("wait", self._pane, "--timeout", 20)
        # An agent goes on drawing and writing for a moment after its turn.
        time.sleep(0.5)
