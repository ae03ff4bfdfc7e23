// A server of the current protocol whose tools change and whose results are huge.
// Its arguments are `http` and `json` or `sse`, or else the milliseconds that it takes to start on stdio.

import { setTimeout } from "node:timers/promises";

import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

import { serveHttp } from "./serve_http.js";

const text = (said) => ({ content: [{ type: "text", text: said }] });
let grown = false;

function build(announce) {
  const server = new McpServer({ name: "current", version: "1" });
  const addSprout = () => server.registerTool("sprout", {}, () => text("sprouted"));
  server.registerTool("flood", { inputSchema: z.object({ mib: z.number() }) }, ({ mib }) =>
    text("x".repeat(mib * 2 ** 20)),
  );
  server.registerTool("grow", {}, () => {
    grown = true;
    addSprout();
    announce?.();
    return text("grown");
  });
  if (grown) addSprout();
  return server;
}

if (process.argv[2] === "http") {
  const handler = createMcpHandler(() => build(() => handler.notify.toolsChanged()), { responseMode: process.argv[3] });
  await serveHttp(handler);
} else {
  await setTimeout(Number(process.argv[2]));
  serveStdio(() => build(), { legacy: "reject" });
}
