import { expect, test, vi } from "vitest";

import type { Capture } from "../backend/types/Capture";
import type { DemoView } from "../backend/types/DemoView";
import { BLANK_CHAT, FakeRust, FIRST_CHAT, refuse } from "./fakeRust";

const CAPTURE: Capture = {
  id: 7,
  name: "a.har",
  created_at: 0,
  responses: 3,
  requests: 3,
  broken: 1,
  upstream: null,
  is_resend: false,
  running: false,
  notices: [],
};
const DEMO = { exchange: 40, called: null, playing: false, length: 0, edits: [] } as unknown as DemoView;

function withCapture(): FakeRust {
  const rust = new FakeRust();
  rust.on("captures", () => ({ captures: [CAPTURE], listeners: [], armed: null }));
  return rust;
}

test("a reload comes back to the capture, its filter, its selection and the chat behind it", async () => {
  const rust = withCapture();
  const before = await rust.loadPage();
  await before.openChat(2);
  before.showCapture(CAPTURE.id);
  before.captures.narrow({ broken: true });
  before.captures.select(31);

  const { captures, inspector, screen } = await rust.loadPage();
  expect([captures.current, captures.filter.broken]).toEqual([CAPTURE, true]);
  expect([inspector.exchange, screen.conversation]).toEqual([31, 2]);
});

test("a capture that is gone gives way to the chat", async () => {
  const rust = withCapture();
  const { refreshCaptures, screen, showCapture } = await rust.loadPage();
  showCapture(CAPTURE.id);
  await refreshCaptures();
  expect(screen.isCapture).toBe(true);
  rust.on("captures", () => ({ captures: [], listeners: [], armed: null }));
  await refreshCaptures();
  expect(screen.value).toEqual({ is: "chat", conversation: FIRST_CHAT });
});

test("leaving a demo stops it and ends its presentation", async () => {
  const rust = withCapture();
  rust.on("playDemo", ({ file }) => file && DEMO);
  const present = vi.fn(async () => undefined);
  const page = await rust.loadPage({ present });
  await page.playDemo({ bundled: 0 });
  page.present(true);
  expect([page.screen.isPresenting, page.inspector.exchange]).toEqual([true, DEMO.exchange]);

  page.showCapture(CAPTURE.id);
  await vi.waitFor(() => expect(rust.sent("playDemo").at(-1)).toEqual({ file: null }));
  expect([page.screen.isPresenting, page.demoPlayer.view]).toEqual([false, null]);
  expect(present.mock.calls).toEqual([[true], [false]]);
});

test("a conversation that cannot be opened leaves the user where they were", async () => {
  const rust = withCapture();
  const { openChat, problem, screen, showCapture } = await rust.loadPage();
  showCapture(CAPTURE.id);
  rust.on("openConversation", () => refuse("not_found", "It is gone."));
  await openChat(2);
  expect([screen.isCapture, screen.conversation, problem.message]).toEqual([true, FIRST_CHAT, "It is gone."]);
});

test("a chat that another tab deletes gives way to a new one, which gets what was typed", async () => {
  const rust = new FakeRust();
  const { composer, screen, trash } = await rust.loadPage();
  composer.type("Half typed");
  await composer.save();
  rust.on("deletions", () => [{ item: { conversation: FIRST_CHAT }, name: "Gone", failure: null }]);
  await trash.load();
  expect([screen.conversation, composer.text]).toEqual([BLANK_CHAT, "Half typed"]);
});

test("a missing connection is not taken for a deleted chat", async () => {
  const rust = new FakeRust();
  rust.inTurn("nextPatch", () => refuse("not_found", "There is no such connection."));
  const { screen } = await rust.loadPage();
  await vi.waitFor(() => expect(rust.sent("watch")).toHaveLength(2), 5000);
  expect([screen.conversation, rust.sent("blankConversation")]).toEqual([FIRST_CHAT, []]);
});

test("slow work closes only its own dialog", async () => {
  const { dialog } = await new FakeRust().loadPage();
  dialog.open({ is: "tap" });
  dialog.open({ is: "settings", page: "storage" });
  dialog.close("tap");
  expect([dialog.get("tap"), dialog.get("settings")?.page]).toEqual([null, "storage"]);
});

test("two quick undos bring back two different things", async () => {
  const rust = new FakeRust();
  const deleted = ["older", "newer"].map((name) => ({ item: { mock: name }, name, failure: null }));
  rust.on("deletions", () => deleted);
  const { trash } = await rust.loadPage();
  await trash.load();
  await Promise.all([trash.undoLast(), trash.undoLast()]);
  expect(rust.sent("undoDelete")).toEqual([{ item: { mock: "newer" } }, { item: { mock: "older" } }]);
});
