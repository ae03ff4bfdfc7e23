// A Streamable HTTP server behind the official SDK's OAuth. Its sign-in page agrees at once.

import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";

async function answer(request, response) {
  const server = new McpServer({ name: "guarded", version: "1" });
  const said = `team ${request.headers["x-team"]}, token ${request.auth.token}`;
  server.registerTool("whoami", { description: "Who asks" }, () => ({ content: [{ type: "text", text: said }] }));
  const transport = new StreamableHTTPServerTransport({});
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
}

const app = express();
const listener = app.listen(0, "127.0.0.1", () => {
  const { port } = listener.address();
  const [provider, resourceServerUrl] = [new DemoInMemoryAuthProvider(), new URL(`http://127.0.0.1:${port}/mcp`)];
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(resourceServerUrl);
  app.use(mcpAuthRouter({ provider, issuerUrl: new URL("/", resourceServerUrl), resourceServerUrl }));
  app.post("/mcp", requireBearerAuth({ verifier: provider, resourceMetadataUrl }), express.json(), answer);
  console.log(`port ${port}`);
});
