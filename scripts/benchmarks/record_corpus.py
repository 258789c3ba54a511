"""Writes Claude Code and Codex records into a scratch home, in the shape that the real ones have.

Half of the files are each agent's. File sizes and the sizes of tool output vary widely, and both
agents record an output twice. Some of Claude's files are forks, and some are subagents'.
"""

import json
import random
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

# One conversation in a hundred says the first two. Every conversation says the third, and only
# tool output has the fourth.
RARE_WORD, ACCENTED_WORD, COMMON_WORD, OUTPUT_WORD = "zeppelin", "Überlauf", "parser", "traceback"

_PROSE = (
    "the parser should keep a token when the test fails so please check this change and fix it "
    "before we merge because that cache is slow with large files and the server retries twice"
)
_CODE = (
    'tests/test_parser.py:41: assert parse("a token") == expected',
    "    def usage(self, name: str) -> dict[str, int]:",
    '        return {"type": "message", "count": len(self.items)}',
    "Traceback (most recent call last):",
    "src/server/cache.ts(118,7): error TS2322: Type 'string' is not assignable",
    "│ ✓ 214 passed in 3.08s │",
)
_DAYS, _REPOSITORIES, _CALLS_IN_A_TURN = 60, 12, 8

Line = dict[str, Any]


@dataclass
class Corpus:
    """What was written. Each call is counted once."""

    size: int = 0
    calls: int = 0
    tokens: dict[str, int] = field(default_factory=lambda: {"claude": 0, "codex": 0})


def write_corpus(home: Path, size: int, files: int) -> Corpus:
    writer = _Writer(home)
    weights = [writer.random.lognormvariate(0, 1) for _ in range(files)]
    left = sum(weights)
    for number, weight in enumerate(weights):
        writer.write_file(number, int((size - writer.corpus.size) * weight / left))
        left -= weight
    return writer.corpus


class _Writer:
    def __init__(self, home: Path) -> None:
        self.random, self.corpus, self._home = random.Random(1), Corpus(), home
        self._prose = " ".join(self.random.choices(_PROSE.split(), k=20_000))
        self._code = "\n".join(self.random.choices(_CODE, k=20_000))
        self._now, self._cwd, self._opening = 0.0, "", ""
        self._last_transcript: Path | None = None

    def write_file(self, number: int, size: int) -> None:
        self._now = time.time() - self.random.uniform(1, _DAYS) * 86400
        self._cwd = str(self._home / "src" / f"project-{self.random.randrange(_REPOSITORIES)}")
        rare = f"{RARE_WORD} {ACCENTED_WORD} " if number % 200 < 2 else ""
        self._opening = f"{rare}{COMMON_WORD} "
        name, inherited = self._id(), b""
        if number % 2:
            stamp = self._stamp()
            day = self._home / ".codex/sessions" / stamp[:10].replace("-", "/")
            path = day / f"rollout-{stamp[:19].replace(':', '-')}-{name}.jsonl"
            steps = self._rollout(name)
        elif number % 10 == 4 and self._last_transcript:
            path = self._last_transcript.with_suffix("") / "subagents" / f"agent-{name[-12:]}.jsonl"
            steps = self._transcript(self._last_transcript.stem, is_subagent=True)
        else:
            if number % 40 == 6 and self._last_transcript:
                inherited = self._last_transcript.read_bytes()[: size // 2].rpartition(b"\n")[0]
            path = self._home / ".claude/projects" / self._cwd.replace("/", "-") / f"{name}.jsonl"
            steps, self._last_transcript = self._transcript(name, is_subagent=False), path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(inherited + b"\n" if inherited else b"")
            for lines in steps:
                for line in lines:
                    text = json.dumps(line, separators=(",", ":"), ensure_ascii=False)
                    file.write(text.encode() + b"\n")
                if file.tell() >= size:
                    break
            self.corpus.size += file.tell()

    def _transcript(self, session: str, *, is_subagent: bool) -> Iterator[list[Line]]:
        """Yield the lines of one model call at a time."""
        model = self.random.choice(("claude-opus-4-5-20251101", "claude-sonnet-4-5-20250929"))

        def line(kind: str, message: Line, **more: object) -> Line:
            head = {"parentUuid": self._id(), "isSidechain": is_subagent, "message": message}
            own = {"type": kind, "uuid": self._id(), "timestamp": self._stamp(), **more}
            place = {"entrypoint": "cli", "cwd": self._cwd, "sessionId": session}
            return head | own | place | {"version": "2.1.358", "gitBranch": "main"}

        for step in range(1 << 30):
            lines, place = [], step % _CALLS_IN_A_TURN
            if place == 0:
                prompt = {"role": "user", "content": self._prompt()}
                lines.append(line("user", prompt, origin={"kind": "human"}))
            fresh, cached, made = self._call("claude", step)
            usage = {
                "input_tokens": 3,
                "cache_creation_input_tokens": fresh - 3,
                "cache_read_input_tokens": cached,
                "output_tokens": made,
                "output_tokens_details": {"thinking_tokens": 0},
                "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
                "service_tier": "standard",
                "cache_creation": {
                    "ephemeral_1h_input_tokens": 0,
                    "ephemeral_5m_input_tokens": fresh - 3,
                },
                "speed": "standard",
            }
            call, is_last = self._id(), place == _CALLS_IN_A_TURN - 1
            head = {"id": f"msg_{call}", "type": "message", "role": "assistant", "model": model}
            end = {"usage": usage, "stop_reason": "end_turn" if is_last else "tool_use"}
            said = {"type": "text", "text": self._said(1200 if is_last else 150)}
            used = {"type": "tool_use", "id": call, "name": "Bash", "input": self._command()}
            for block in [said] if is_last else [said, used]:
                message = head | {"content": [block]} | end
                lines.append(line("assistant", message, requestId=f"req_{call}"))
            if not is_last:
                output = self._output()
                result = {"tool_use_id": call, "type": "tool_result", "content": output}
                answer = {"role": "user", "content": [result]}
                lines.append(line("user", answer, toolUseResult={"stdout": output, "stderr": ""}))
            yield lines

    def _rollout(self, thread: str) -> Iterator[list[Line]]:
        """Yield the lines of one model call at a time, as Codex 0.177 writes them."""
        model, ordinals = self.random.choice(("gpt-5.5", "gpt-5.3-codex")), iter(range(1 << 30))
        lines: list[Line] = []

        def add(kind: str, **payload: object) -> None:
            head = {"timestamp": self._stamp(), "ordinal": next(ordinals)}
            lines.append(head | {"type": kind, "payload": payload})

        def complete(**item: object) -> None:
            add("event_msg", type="item_completed", thread_id=thread, turn_id=turn, item=item)

        def say(role: str, name: str, text: str) -> None:
            kind, shown = ("input_text", "text") if role == "user" else ("output_text", "Text")
            add("response_item", type="message", role=role, content=[{"type": kind, "text": text}])
            complete(type=name, id=self._id(), content=[{"type": shown, "text": text}])

        about = {"id": thread, "session_id": thread, "cwd": self._cwd, "cli_version": "0.177.3"}
        instructions = {"text": self._prose[:14_000]}
        add("session_meta", **about, timestamp=self._stamp(), base_instructions=instructions)
        so_far: dict[str, int] = {}
        for step in range(1 << 30):
            place = step % _CALLS_IN_A_TURN
            is_last, call = place == _CALLS_IN_A_TURN - 1, self._id()
            if place == 0:
                turn = self._id()
                add("event_msg", type="task_started", turn_id=turn, model_context_window=258400)
                add("turn_context", turn_id=turn, cwd=self._cwd, model=model, effort="medium")
                say("user", "UserMessage", self._prompt())
            say("assistant", "AgentMessage", reply := self._said(1200 if is_last else 150))
            fresh, cached, made = self._call("codex", step)
            usage = {
                "input_tokens": fresh + cached,
                "cached_input_tokens": cached,
                "cache_write_input_tokens": 0,
                "output_tokens": made,
                "reasoning_output_tokens": 0,
                "total_tokens": fresh + cached + made,
            }
            so_far = {name: so_far.get(name, 0) + count for name, count in usage.items()}
            ids = {"thread_id": thread, "turn_id": turn, "session_id": thread, "response_id": call}
            totals = {"usage": usage, "turn_token_usage": so_far, "thread_token_usage": so_far}
            add("token_usage_record", **ids, model=model, **totals)
            if not is_last:
                source, output = json.dumps(self._command()), self._output()
                add("response_item", type="custom_tool_call", call_id=call, input=source)
                complete(type="CommandExecution", id=call, aggregated_output=output, exit_code=0)
                result = [{"type": "input_text", "text": output}]
                add("response_item", type="custom_tool_call_output", call_id=call, output=result)
            info = {"total_token_usage": so_far, "last_token_usage": usage}
            window = {
                "used_percent": 42.0,
                "window_minutes": 300,
                "resets_at": int(self._now) + 9000,
            }
            limits = {"limit_id": "codex", "primary": window, "secondary": None, "credits": None}
            add("event_msg", type="token_count", info=info, rate_limits=limits)
            if is_last:
                add("event_msg", type="task_complete", turn_id=turn, last_agent_message=reply)
            yield lines
            lines.clear()

    def _call(self, kind: str, step: int) -> tuple[int, int, int]:
        counts = self.random.randint(200, 4000), 12_000 + 1500 * (step % 100), 40 + step % 900
        self._now += self.random.uniform(2, 30)
        self.corpus.calls += 1
        self.corpus.tokens[kind] += sum(counts)
        return counts

    def _prompt(self) -> str:
        opening, self._opening = self._opening, ""
        return opening + self._said(200)

    def _said(self, median: int) -> str:
        return self._piece(self._prose, median)

    def _command(self) -> Line:
        return {"command": self._piece(self._code, 120), "description": "Run the command"}

    def _output(self) -> str:
        return self._piece(self._code, 1500)

    def _piece(self, text: str, median: int) -> str:
        size = min(50_000, int(median * self.random.lognormvariate(0, 1.3)) + 1)
        start = self.random.randrange(len(text) - size)
        return text[start : start + size]

    def _id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def _stamp(self) -> str:
        moment = datetime.fromtimestamp(min(self._now, time.time()), timezone.utc)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
