// Usage: node replay_extension.mjs MODULE RECORDING
// Gives pi's or OpenCode's recorded events to our module for it, as the agent would.
import fs from "node:fs";

const [source, recording] = process.argv.slice(2).map((file) => fs.readFileSync(file, "utf8"));
const loaded = await import(`data:text/javascript,${encodeURIComponent(source)}`);
const events = recording.trim().split("\n").map(JSON.parse);

if (loaded.default) {
  const handlers = [];
  await loaded.default({ on: (type, handle) => handlers.push([type, handle]) });
  const sessionManager = { getSessionId: () => "one", getSessionFile: () => "/one.jsonl" };
  for (const event of events) {
    for (const [type, handle] of handlers) if (type === event.type) handle(event, { sessionManager });
  }
} else {
  const plugin = await loaded.TmuxAgents();
  for (const event of events) await plugin.event({ event });
}
