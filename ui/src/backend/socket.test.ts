import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { Socket } from "./socket";
import type { Request } from "./types/Request";

class FakeWebSocket {
  static all: FakeWebSocket[] = [];
  readonly sent: { id: number; received: number[] }[] = [];
  closedWith: number | null = null;
  onmessage: ((event: { data: string }) => void) | null = null;
  onclose: (() => void) | null = null;

  constructor() {
    FakeWebSocket.all.push(this);
  }

  send(message: string): void {
    this.sent.push(JSON.parse(message));
  }

  close(code: number): void {
    this.closedWith = code;
  }

  says(message: object): void {
    this.onmessage?.({ data: JSON.stringify(message) });
  }
}

const REQUEST: Request = { name: "refresh", args: {} };
const events = { serverStatus: vi.fn(), forgotten: vi.fn() };

function latest(): FakeWebSocket {
  const socket = FakeWebSocket.all.at(-1);
  if (!socket) throw new Error("Nothing has connected.");
  return socket;
}

function connected(): Socket {
  const socket = new Socket("0".repeat(32));
  socket.events = events;
  socket.connect();
  latest().says({ resumed: false });
  return socket;
}

async function cutAndWait(): Promise<void> {
  latest().onclose?.();
  await vi.advanceTimersByTimeAsync(4000);
}

beforeEach(() => {
  FakeWebSocket.all = [];
  vi.useFakeTimers();
  vi.clearAllMocks();
  vi.stubGlobal("WebSocket", FakeWebSocket);
  vi.stubGlobal("fetch", () => Promise.reject(new Error("Refused")));
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test("a request that the server could never take is refused, and holds up no other", async () => {
  const socket = connected();
  const huge: Request = { name: "search", args: { text: "東".repeat(45_000_000), pages: 1 } };
  await expect(socket.request(huge)).rejects.toMatchObject({ kind: "invalid" });
  void socket.request(REQUEST);
  expect(latest().sent).toHaveLength(1);
}, 60_000);

test("after a cut, only the unanswered requests go again, in order", async () => {
  const socket = connected();
  const answers = [socket.request(REQUEST), socket.request(REQUEST)];
  latest().says({ id: 2, ok: "second" });
  await cutAndWait();
  answers.push(socket.request(REQUEST));
  expect([latest().sent, events.serverStatus.mock.lastCall]).toEqual([[], ["reconnecting"]]);

  latest().says({ resumed: true });
  expect(latest().sent).toMatchObject([{ id: 1 }, { id: 3, received: [2] }]);
  latest().says({ id: 3, ok: "third" });
  latest().says({ id: 1, ok: "first" });
  expect(await Promise.all(answers)).toEqual(["first", "second", "third"]);
  expect(events.forgotten).not.toHaveBeenCalled();
});

test("a server that has forgotten the page is sent nothing twice", async () => {
  const answer = connected().request(REQUEST);
  await cutAndWait();
  latest().says({ resumed: false });
  await expect(answer).rejects.toMatchObject({ kind: "network" });
  expect(latest().sent).toEqual([]);
  expect(events.forgotten).toHaveBeenCalledOnce();
});

test("a silent socket is given up with a code that lets the page come back", async () => {
  connected();
  const first = latest();
  await vi.advanceTimersByTimeAsync(30_000);
  first.says({});
  await vi.advanceTimersByTimeAsync(39_000);
  expect(first.closedWith).toBeNull();
  await vi.advanceTimersByTimeAsync(2000);
  expect([first.closedWith, FakeWebSocket.all.length]).toEqual([4000, 2]);
});

test("a secret that is refused ends the retries", async () => {
  connected();
  vi.stubGlobal("fetch", async () => ({ status: 403 }));
  await cutAndWait();
  await cutAndWait();
  await vi.advanceTimersByTimeAsync(60_000);
  expect([FakeWebSocket.all.length, events.serverStatus.mock.lastCall]).toEqual([2, ["expired"]]);
});
