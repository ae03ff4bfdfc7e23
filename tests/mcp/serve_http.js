// Serves a handler of the current SDK on a free loopback port, and says which.

import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";

export async function serveHttp(handler) {
  const listener = createServer(async (request, response) => {
    const { method, headers, url } = request;
    const body = method === "POST" ? Readable.toWeb(request) : undefined;
    const answer = await handler.fetch(new Request(`http://127.0.0.1${url}`, { method, headers, body, duplex: "half" }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  console.log(`port ${listener.address().port}`);
}
