// Usage: node partial-json.js PEER STREAM. Prints the milliseconds that a peer takes to read an Anthropic stream with
// a snapshot after each fragment. It is the best of a few runs in one process, so start-up and warm-up are left out.

import { readFile } from "node:fs/promises";
import Anthropic from "@anthropic-ai/sdk";
import { parsePartialJson } from "ai";
import { createParser } from "eventsource-parser";
import { parse } from "jsonriver";

const [peer, path] = process.argv.slice(2);
const stream = await readFile(path);
const CHUNK = 64 << 10;

function* chunks() {
  for (let at = 0; at < stream.length; at += CHUNK) yield stream.subarray(at, at + CHUNK);
}

async function* fragments() {
  const decoder = new TextDecoder();
  let found = [];
  const events = createParser({ onEvent: ({ data }) => found.push(JSON.parse(data).delta?.partial_json) });
  for (const chunk of chunks()) {
    found = [];
    events.feed(decoder.decode(chunk, { stream: true }));
    for (const fragment of found) if (fragment) yield fragment;
  }
}

const read = {
  async jsonriver() {
    let snapshot;
    for await (snapshot of parse(fragments()));
    return snapshot;
  },
  async "Vercel AI SDK"() {
    let [text, snapshot] = [""];
    for await (const fragment of fragments()) snapshot = await parsePartialJson((text += fragment));
    return snapshot;
  },
  "Anthropic SDK"() {
    const answer = async () => new Response(ReadableStream.from(chunks()));
    const client = new Anthropic({ apiKey: "none", baseURL: "http://127.0.0.1:9", fetch: answer });
    const reply = client.messages.stream({ model: "test", max_tokens: 1, messages: [] });
    return reply.on("inputJson", (fragment, snapshot) => snapshot).finalMessage();
  },
}[peer];

const times = [];
while (times.length < 5 && !(times[0] > 1000)) {
  const started = performance.now();
  if (!(await read())) throw new Error(`${peer} read nothing`);
  times.push(performance.now() - started);
}
console.log(Math.min(...times));
