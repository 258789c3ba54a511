"""The `search` command."""

from __future__ import annotations

import itertools
import os
import shutil
import sys
import time

from tmux_agents.client.conversation_search import ConversationSearch
from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, shorten
from tmux_agents.features.search.match import Match
from tmux_agents.ui.call import Call
from tmux_agents.ui.tables import directory

_INDENT = "    "


def search(call: Call) -> int:
    arguments, limit = call.arguments, _limit(call.arguments["limit"])
    if arguments["cwd"] == "":
        raise Failure("usage", "--cwd takes a directory")
    conversations = ConversationSearch(call.paths)
    under = arguments["cwd"] and os.path.expanduser(arguments["cwd"])
    query = " ".join(arguments["words"])
    scan = conversations.scan(query, kind=arguments["kind"], under=under, may_fork=True)
    found = []
    for match in itertools.islice(conversations.named_matches(scan), limit):
        found.append(match.as_json())
        if not call.as_json:
            call.show({}, _described(match))
            sys.stdout.flush()
    answer = {"matches": found, "warnings": [*conversations.warnings, *scan.warnings]}
    where = f" that began in {one_line(os.path.abspath(under))}" if under else ""
    return call.show(answer, "" if found else f"No conversation{where} has all of those words.")


def _limit(text: str | None) -> int | None:
    if text is None:
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise Failure("usage", f"--limit takes a whole number above 0, not {text!r}")
    return int(text)


def _described(match: Match) -> str:
    """Describe a match in three lines. The first begins with the id that `resume` takes."""
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(match.time))
    name = f"{match.name} (live)" if match.is_live else match.name
    place = "@".join(filter(None, (directory(match.cwd), match.branch)))
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    head = one_line("  ".join(filter(None, (match.conversation_id, when, match.kind, name))))
    about = one_line(": ".join(filter(None, (place, match.title))))
    more = (shorten(_INDENT + line, room) for line in (about, match.excerpt))
    return "\n".join((head, *more))
