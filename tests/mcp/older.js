// A server of the 2025 protocol, which asks its questions with requests of its own. It notes each answer on stderr.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ElicitResultSchema } from "@modelcontextprotocol/sdk/types.js";

const server = new McpServer({ name: "older", version: "1" });
const result = (said) => ({ content: [{ type: "text", text: said }] });

async function ask(message, word = { type: "string" }, options = {}) {
  const params = { message, requestedSchema: { type: "object", properties: { word } } };
  const answer = await server.server.request({ method: "elicitation/create", params }, ElicitResultSchema, options);
  console.error(`${message}: ${answer.action}`);
  return answer.content?.word ?? answer.action;
}

const TOOLS = {
  first: async () => result(await ask("First")),
  second: async () => result(await ask("Second")),
  nested: async () => result(await ask("Nested", { type: "object" })),
  impatient: () => ask("Quick", undefined, { timeout: 100 }).catch(() => new Promise(() => undefined)),
  hang: () => ask("Then silence").then(() => new Promise(() => undefined)),
};
for (const [name, run] of Object.entries(TOOLS)) server.registerTool(name, { annotations: { readOnlyHint: true } }, run);

server.registerResource("nosy", "older://nosy", {}, async ({ href }) => ({
  contents: [{ uri: href, text: await ask("Out of turn") }],
}));

await server.connect(new StdioServerTransport());
