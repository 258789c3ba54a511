"""The types that a feature uses to declare the requests that it answers on the socket."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

# A JSON object, on its way out to a front end.
Answer = dict[str, Any]
# Each operation's name, and the method that answers it. The annotation of that method's `request`
# parameter says which subclass of `Request` the arguments are parsed into.
Handler = Callable[[Any], Awaitable[Answer]]
Handlers = Mapping[str, Handler]


@dataclass(frozen=True)
class Peer:
    """The process at the other end of the socket."""

    # This is the same for each retry, so that what must happen once can be keyed on it.
    request_id: str
    pid: int
    # This sends one line ahead of the answer.
    stream: Callable[[Answer], None]
    # The MCP server gives "mcp" here, and the agent's thread if the agent has named one. The
    # sidecar of another host gives "link".
    via: str | None = None
    thread: str | None = None
    # The caller's TMUX_PANE, if that is a pane of this server.
    own_pane: str | None = None
    # A request from another host is refused if it arrives after this reading of `uptime`.
    expires: float | None = None


@dataclass(frozen=True)
class UnparsedRequest:
    """A request as it came, which may be for another host."""

    op: str
    arguments: Mapping[str, Any]
    peer: Peer


# Answers a request with this sidecar's own handler.
Locally = Callable[[UnparsedRequest], Awaitable[Answer]]


@dataclass(frozen=True, kw_only=True)
class Request:
    """A request with no arguments. A subclass has one field for each of its arguments.

    An argument that is left out or null gets its field's default, and is required if there is
    none. Unknown arguments are ignored, since a front end can be from another release.
    """

    peer: Peer


@dataclass(frozen=True, kw_only=True)
class TargetRequest(Request):
    # An agent's name, its id or its pane's id.
    target: str
