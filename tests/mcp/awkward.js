// A server that speaks only the current protocol, and misbehaves on request.

import { spawn } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";

import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const note = (what) => appendFileSync(process.argv[2], `${what}\n`);
const text = (said) => ({ content: [{ type: "text", text: String(said) }] });

const TOOLS = {
  crash() {
    writeFileSync(2, "Error: out of luck\n");
    process.exit(3);
  },
  hang({ mcpReq }) {
    note("started");
    mcpReq.signal.addEventListener("abort", () => note("cancelled"));
    return new Promise(() => undefined);
  },
  async chatter() {
    await new Promise((resolve) => process.stderr.write("noise\n".repeat(200_000), resolve));
    return text("said it all");
  },
  breed() {
    const stubborn = spawn("sh", ["-c", "trap '' TERM; sleep 600"], { stdio: "ignore" });
    setInterval(() => undefined, 1000);
    return text(`${process.pid} ${stubborn.pid}`);
  },
  "a.dotted/name": () => text("found"),
};

serveStdio(
  () => {
    const server = new McpServer({ name: "awkward", version: "1" });
    for (const [name, run] of Object.entries(TOOLS)) server.registerTool(name, { description: name }, run);
    return server;
  },
  { legacy: "reject" },
);
