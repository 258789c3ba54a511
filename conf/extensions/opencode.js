// tmux-agents for OpenCode: says which conversation this pane has, and how its turns go.
// It is copied into OpenCode's folder, so it imports nothing of the plugin's.
import fs from "node:fs";
import path from "node:path";

const MCP = null;

let count = 0;

// Leaves an event for the sidecar of this tmux server, if one listens.
function tell(event) {
  try {
    const socket = (process.env.TMUX ?? "").replace(/(,[^,]*){2}$/, "");
    const events = path.join(path.dirname(socket), `.${path.basename(socket)}.agents`);
    if (!socket || fs.statSync(events).uid !== process.getuid()) return;
    const name = `${process.pid}.${Date.now() * 1000 + (count++ % 1000)}.opencode`;
    fs.writeFileSync(path.join(events, name), JSON.stringify(event), { mode: 0o600 });
  } catch {
    // The agent must not suffer for a badge.
  }
}

export const TmuxAgents = async () => {
  const subagents = new Set();
  // For each conversation in a turn, how that will have ended.
  const endings = new Map();

  function meaning(type, { sessionID, status, error, reply }) {
    if (type === "session.status" && status.type !== "idle") {
      const isNews = !endings.has(sessionID);
      // Giving up between two tries leaves no other trace.
      endings.set(sessionID, status.type === "retry" ? "interrupted" : "finished");
      return isNews && "running";
    }
    if (!endings.has(sessionID)) return null;
    if (type === "session.error") {
      endings.set(sessionID, error?.name === "MessageAbortedError" ? "interrupted" : "failed");
    } else if (type === "question.rejected" || reply === "reject") {
      endings.set(sessionID, "interrupted");
    } else if (type === "session.idle") {
      const ending = endings.get(sessionID);
      endings.delete(sessionID);
      return ending;
    }
    const [, asks, step] = /^(permission|question)\.(asked|replied)$/.exec(type) ?? [];
    return step === "asked" ? asks : step && "running";
  }

  return {
    config: async (config) => {
      if (MCP && fs.existsSync(MCP[0])) {
        (config.mcp ??= {}).tmux_agents ??= { type: "local", command: MCP, timeout: 3_700_000 };
      }
    },
    event: async ({ event: { type, properties = {} } }) => {
      if (type.startsWith("session.") && properties.info?.parentID) subagents.add(properties.info.id);
      const word = !subagents.has(properties.sessionID) && meaning(type, properties);
      if (word) tell({ hook_event_name: word, session_id: properties.sessionID });
    },
  };
};
