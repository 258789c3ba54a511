// tmux-agents for pi: says which conversation this pane has, and offers MCP servers' tools.
// It is copied into pi's folder, so it imports nothing of the plugin's.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";

const MCP = null;
const ENDINGS = { aborted: "interrupted", error: "failed" };
const START_UP_MS = 5000;

let count = 0;

// Leaves an event for the sidecar of this tmux server, if one listens.
function tell(event) {
  try {
    const socket = (process.env.TMUX ?? "").replace(/(,[^,]*){2}$/, "");
    const events = path.join(path.dirname(socket), `.${path.basename(socket)}.agents`);
    if (!socket || fs.statSync(events).uid !== process.getuid()) return;
    const name = `${process.pid}.${Date.now() * 1000 + (count++ % 1000)}.pi`;
    fs.writeFileSync(path.join(events, name), JSON.stringify(event), { mode: 0o600 });
  } catch {
    // The agent must not suffer for a badge.
  }
}

function connect({ command: [program, ...args], env }) {
  const child = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const waiting = new Map();
  let next = 0;
  let gone = null;
  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const fail = () => {
    gone = { error: { message: "the MCP server has ended; /reload starts it again" } };
    for (const answer of waiting.values()) answer(gone);
  };
  child.on("error", fail).on("exit", fail).stdin.on("error", fail);
  readline.createInterface({ input: child.stdout }).on("line", (line) => {
    try {
      const message = JSON.parse(line);
      if (!message.method) waiting.get(message.id)?.(message);
    } catch {
      // A server may print other things too.
    }
  });
  const ask = (method, params, signal) =>
    new Promise((resolve, reject) => {
      const id = next++;
      const answer = ({ result, error }) => {
        waiting.delete(id);
        signal?.removeEventListener("abort", cancel);
        error ? reject(new Error(error.message)) : resolve(result);
      };
      const cancel = () => {
        write({ method: "notifications/cancelled", params: { requestId: id } });
        answer({ error: { message: "cancelled" } });
      };
      if (gone) return answer(gone);
      waiting.set(id, answer);
      signal?.addEventListener("abort", cancel);
      write({ id, method, params });
    });
  return { ask, write, close: () => child.stdin.end() };
}

async function offer(pi, name, settings) {
  const server = connect(settings);
  pi.on("session_shutdown", server.close);
  const patience = AbortSignal.timeout(START_UP_MS);
  const clientInfo = { name: "pi", version: "1" };
  await server.ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo }, patience);
  server.write({ method: "notifications/initialized" });
  for (const tool of (await server.ask("tools/list", {}, patience)).tools) {
    pi.registerTool({
      name: `${name}_${tool.name}`,
      label: tool.name,
      description: tool.description ?? "",
      parameters: tool.inputSchema,
      async execute(_id, values, signal) {
        const result = await server.ask("tools/call", { name: tool.name, arguments: values }, signal);
        if (result.isError) throw new Error(result.content.map((part) => part.text).join("\n"));
        return { content: result.content, details: {} };
      },
    });
  }
}

export default async function (pi) {
  // The installed copy and a launch's own may both load; the first does the work.
  const shared = (globalThis[Symbol.for("tmux-agents")] ??= {
    servers: JSON.parse(process.env.TMUX_AGENTS_MCP ?? "null"),
  });
  delete process.env.TMUX_AGENTS_MCP;
  if (shared.active) return;
  shared.active = true;
  pi.on("session_shutdown", () => void (shared.active = false));

  const on = (event, meaning) =>
    pi.on(event, (details, { sessionManager }) =>
      tell({
        hook_event_name: meaning(details),
        session_id: sessionManager.getSessionId(),
        transcript_path: sessionManager.getSessionFile(),
      }),
    );
  on("session_start", () => "opened");
  on("agent_start", () => "running");
  on("agent_end", ({ messages }) => ENDINGS[messages.at(-1)?.stopReason] ?? "finished");
  on("ui_prompt_start", () => "question");
  on("ui_prompt_end", () => "running");

  const servers = shared.servers ?? (MCP ? { tmux_agents: { command: MCP } } : {});
  await Promise.allSettled(Object.entries(servers).map(([name, each]) => offer(pi, name, each)));
}
