"""A stand-in's dialog, which asks for permission or asks a question."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.ui.demo.script import Ask, UseTool
from tmux_agents.ui.demo.stand_in_text import wrapped

_PERMISSION_HINTS = "  stand-in: y allows, n refuses, a digit chooses"
_QUESTION_HINTS = "  stand-in: a digit answers, Esc refuses"
_OWN_ANSWER = "Something else:"
_MOVES = {"\x1b[A": -1, "\x1bOA": -1, "\x1b[B": 1, "\x1bOB": 1}


@dataclass(frozen=True)
class Answer:
    text: str = ""
    refuses: bool = False
    lasts: bool = False


class Dialog:
    def __init__(self, step: UseTool | Ask) -> None:
        self.step = step
        self._highlighted, self._own_answer = 0, ""
        if isinstance(step, Ask):
            self._options = [Answer(text) for text in (*step.answers, _OWN_ANSWER)]
        else:
            lasting = Answer(f"Yes, and don't ask again for: {step.family}", lasts=True)
            self._options = [Answer("Yes"), lasting, Answer("No", refuses=True)]

    @property
    def is_typing(self) -> bool:
        return self._options[self._highlighted].text == _OWN_ANSWER

    def press(self, key: str) -> Answer | None:
        """Return the answer, if this key gives one."""
        if key == "\x1b":
            return Answer(refuses=True)
        if key in _MOVES:
            self._highlighted = (self._highlighted + _MOVES[key]) % len(self._options)
            return None
        if self.is_typing:
            return self._type(key)
        numbers = {str(index + 1): index for index in range(len(self._options))}
        letters = {"y": 0, "n": 2} if isinstance(self.step, UseTool) else {}
        if (index := {**numbers, **letters, "\r": self._highlighted}.get(key)) is None:
            return None
        self._highlighted = index
        return None if self.is_typing else self._options[index]

    def paste(self, text: str) -> None:
        if self.is_typing:
            self._own_answer += text.replace("\n", " ")

    def lines(self, width: int) -> list[str]:
        """The options end two lines before the last, which holds the hints."""
        if isinstance(self.step, Ask):
            lines, hints = ["Question", *wrapped(" ", self.step.question, width)], _QUESTION_HINTS
        else:
            lines, hints = ["Allow this command?"[:width]], _PERMISSION_HINTS
            lines += wrapped(" ", self.step.purpose, width)
            lines += wrapped("  $", self.step.subject, width)
        lines.append("")
        for index, option in enumerate(self._options):
            mark = f"{'❯' if index == self._highlighted else ' '} {index + 1}."
            own = f" {self._own_answer}" if option.text == _OWN_ANSWER else ""
            lines += wrapped(mark, option.text + own, width)
        return [*lines, "", hints[:width]]

    def _type(self, key: str) -> Answer | None:
        if key == "\r" and self._own_answer.strip():
            return Answer(self._own_answer.strip())
        if key in ("\x7f", "\b"):
            self._own_answer = self._own_answer[:-1]
        elif key.isprintable():
            self._own_answer += key
        return None
