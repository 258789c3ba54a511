"""What a local answer or error would leave out, for someone who has hosts."""

from __future__ import annotations

from collections.abc import Iterator

from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import host_of, without_host
from tmux_agents.core.protocol import UnparsedRequest
from tmux_agents.core.text import counted, first_few
from tmux_agents.features.hosts.forwarding import subject_of
from tmux_agents.features.hosts.hosts import Hosts
from tmux_agents.watcher.host_agents import HostAgents


def with_hosts(failure: Failure, request: UnparsedRequest, hosts: Hosts) -> Failure:
    """Add to a `not_found` if the name has a misspelt host, or is that of a host's agent."""
    entries = [each.strip() for each in (subject_of(request.arguments) or "").split(",")]
    names = ", ".join(host.name for host in hosts)
    if names and (wrong := next((e for e in entries if host_of(e) and not hosts.of(e)), None)):
        return Failure("not_found", f"no host is called {host_of(wrong)!r}; use one of {names}")
    away = [each.name for host in hosts for each in host.mirror.known[: host.mirror.count]]
    if not (away and str(failure).startswith("no live agent is")):
        return failure
    wanted = {each.casefold() for each in entries}
    meant = [name for name in away if without_host(name).casefold() in wanted]
    hint = f"did you mean {first_few(meant)}?" if meant else f"on hosts: {first_few(away, 6)}"
    said = str(failure).replace("no agent is running", "none runs on this machine")
    return Failure(failure.code, f"{said}; {hint}")


def warnings_for(request: UnparsedRequest, hosts: Hosts, agents: HostAgents) -> list[str]:
    if request.op == "list":
        # A host that has never been reached has no agent to say so.
        return [f"{host.name} is down: {host.trouble}" for host in hosts.troubled]
    is_whole_outbox = request.op == "outbox" and not request.arguments.get("target")
    return list(_messages_on_hosts(hosts, agents)) if is_whole_outbox else []


def _messages_on_hosts(hosts: Hosts, agents: HostAgents) -> Iterator[str]:
    """A spawn's prompt, a retry and whatever was sent on the host are only in its own outbox."""
    for agent in agents.infos:
        host = hosts.of(agent.id)
        if host and (more := agent.queued - len(host.outbox.waiting(agent.id))) > 0:
            hint = f"`tmux-agents outbox {agent.name}` lists all"
            yield f"{host.name} holds {counted(more, 'more message')} for {agent.name}; {hint}"
