"""Keys as the agents' settings name them, and how each can be sent to a terminal program."""

from __future__ import annotations

import re
from dataclasses import dataclass

_MODIFIERS = {
    "shift": "shift",
    **dict.fromkeys(("alt", "opt", "option", "meta"), "alt"),
    **dict.fromkeys(("ctrl", "control"), "ctrl"),
    **dict.fromkeys(("super", "cmd", "command", "win"), "super"),
}
_BITS = {"shift": 1, "alt": 2, "ctrl": 4, "super": 8}
_SYNONYMS = {"return": "enter", "esc": "escape"}
_CHARACTERS = {"enter": "\r", "tab": "\t", "escape": "\x1b", "space": " "}
_FUNCTION_KEYS = {
    f"f{number}": f"\x1b{code}"
    for number, code in enumerate(
        ("OP", "OQ", "OR", "OS", *(f"[{n}~" for n in (15, 17, 18, 19, 20, 21, 23, 24))), 1
    )
}
# With Ctrl, the letters h, i, j and m would arrive as Backspace, Tab, a newline and Enter.
_CONTROL_LETTERS = frozenset("abcdefgklnopqrstuvwxyz")
_MODIFIER = re.compile(rf"({'|'.join(_MODIFIERS)})[+-](?=.)")

_KEY_NAME = re.compile(
    r"([CMS]-|\^)*(.|Escape|Enter|B?Tab|B?Space|Up|Down|Left|Right|Home|End|F\d\d?"
    r"|[ID]C|Insert|Delete|[NP]Page|Page(Up|Down)|Pg(Up|Dn))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Key:
    """One key press. Two spellings of the same key compare equal."""

    name: str
    modifiers: frozenset[str] = frozenset()

    @property
    def typed(self) -> str | None:
        """The characters that a terminal sends for it, or None if they are unknown or are text.

        A key that has no traditional encoding, such as shift+enter, gets its `CSI u` one.
        """
        character = self._character
        if character is None:
            return None if self.modifiers else _FUNCTION_KEYS.get(self.name)
        if character.isprintable() and self.modifiers <= {"shift"}:
            return None
        code = 1 + sum(_BITS[each] for each in self.modifiers)
        return self._traditional(character) or f"\x1b[{ord(character)};{code}u"

    @property
    def tmux_name(self) -> str | None:
        """Its name for `send-keys`, or None if tmux might send another key or some text."""
        character = self._character
        if self.typed is None or (character and not self._traditional(character)):
            return None
        prefix = "M-" if "alt" in self.modifiers else "C-" if self.modifiers else ""
        return prefix + (self.name.capitalize() if len(self.name) > 1 else self.name)

    @property
    def _character(self) -> str | None:
        return self.name if len(self.name) == 1 else _CHARACTERS.get(self.name)

    def _traditional(self, character: str) -> str | None:
        if not self.modifiers:
            return character
        if self.modifiers == {"ctrl"} and character in _CONTROL_LETTERS:
            return chr(ord(character) - ord("a") + 1)
        if self.modifiers == {"alt"} and re.fullmatch(r"[a-z0-9\r]", character):
            return f"\x1b{character}"
        return None


def is_key_name(name: str) -> bool:
    """Return whether tmux takes this for a key. It would type out any other name."""
    return _KEY_NAME.fullmatch(name) is not None


def key_of(text: str) -> Key:
    """Parse a name such as `meta+enter` or `Ctrl-J`.

    Anything else, such as a chord of two keys, becomes a key that cannot be sent.
    """
    rest, modifiers = text.strip().lower(), set()
    while found := _MODIFIER.match(rest):
        modifiers.add(_MODIFIERS[found[1]])
        rest = rest[found.end() :]
    return Key(_SYNONYMS.get(rest, rest), frozenset(modifiers))


ENTER, TAB, ESCAPE, CTRL_C = map(key_of, ("enter", "tab", "escape", "ctrl+c"))
