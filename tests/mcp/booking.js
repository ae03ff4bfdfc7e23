// A server of the current protocol that asks questions, and has prompts and resources. Its argument is `http` or none.

import { createMcpHandler, inputRequired, McpServer, ResourceTemplate } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

import { serveHttp } from "./serve_http.js";

const text = (said) => ({ type: "text", text: said });
const result = (said) => ({ content: [text(said)] });
const form = (message, properties, required = []) =>
  inputRequired.elicit({ message, requestedSchema: { type: "object", properties, required } });

const TABLE = form(
  "Who is the table for? <img src=x onerror=alert(1)> **Now**",
  {
    name: { type: "string", title: "Name" },
    guests: { type: "integer", title: "Guests", minimum: 1, maximum: 8, default: 2 },
    seats: { type: "string", title: "Seats", enum: ["inside", "outside"] },
  },
  ["name"],
);

function book({ mcpReq }) {
  const { table, sure } = mcpReq.inputResponses ?? {};
  if (sure) return result(`${mcpReq.requestState()} ${sure.action}`);
  if (!table) return inputRequired({ inputRequests: { table: TABLE } });
  if (table.action !== "accept") return result(table.action);
  return inputRequired({ inputRequests: { sure: form("Book it?", {}) }, requestState: JSON.stringify(table.content) });
}

function build() {
  const server = new McpServer({ name: "booking", version: "1" });
  server.registerTool("book", {}, book);
  server.registerTool("nag", {}, () => inputRequired({ inputRequests: { again: form("Again?", {}) } }));
  server.registerPrompt("review", { title: "Write a review", argsSchema: z.object({ dish: z.string() }) }, ({ dish }) => ({
    messages: [
      { role: "user", content: text(`Review the ${dish}.\u{e0041}`) },
      { role: "assistant", content: text("Gladly.") },
      { role: "user", content: { type: "audio", data: "AAAA", mimeType: "audio/wav" } },
    ],
  }));
  server.registerResource("menu", "booking://menu", { title: "Today's menu" }, ({ href }) => ({
    contents: [{ uri: href, text: `Soba and 天ぷら ${process.env.BOOKING_TOKEN ?? ""}` }],
  }));
  server.registerResource("table", new ResourceTemplate("booking://tables/{name}", {}), {}, ({ href }) => ({
    contents: [{ uri: href, text: `The table at ${href}` }],
  }));
  return server;
}

if (process.argv[2] === "http") await serveHttp(createMcpHandler(build));
else serveStdio(build, { legacy: "reject" });
