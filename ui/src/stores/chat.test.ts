import { expect, test, vi } from "vitest";

import type { ChatHeader } from "../backend/types/ChatHeader";
import type { EntryEdit } from "../backend/types/EntryEdit";
import type { Responses } from "../backend/types/Responses";
import type { ChatEntry } from "./edits";
import { FakeRust, patchOf, refuse } from "./fakeRust";

function put(at: number, text: string): EntryEdit {
  const item = { is: "thinking", text, open: true } as const;
  return { is: "put", at, entry: { key: String(at), exchange: null, message: null, footer: null, item } };
}

function texts(entries: ChatEntry[]): string[] {
  return entries.map(({ item }) => ("text" in item ? item.text : item.is));
}

test("patches put, append to and drop entries", async () => {
  const rust = new FakeRust();
  rust.inTurn(
    "nextPatch",
    () => patchOf({ length: 2, edits: [put(0, "Hel"), put(1, "Void")] }),
    () => patchOf({ length: 1, edits: [{ is: "append", at: 0, text: "lo", keep: 0, blocks: [] }] }),
  );
  const { chat } = await rust.loadPage();
  await vi.waitFor(() => expect(texts(chat.entries)).toEqual(["Hello"]));
});

test("a patch that comes after its conversation was left is not shown", async () => {
  const rust = new FakeRust();
  let deliver: (patch: Responses["nextPatch"]) => void = () => undefined;
  rust.inTurn(
    "nextPatch",
    () => new Promise((resolve) => (deliver = resolve)),
    () => patchOf({ length: 1, edits: [put(0, "Second chat")] }),
  );
  const { chat, openChat } = await rust.loadPage();
  await openChat(2);
  await vi.waitFor(() => expect(chat.revision).toBe(1));
  deliver(patchOf({ length: 1, edits: [put(0, "First chat")] }));
  await vi.waitFor(() => expect(rust.sent("nextPatch")).toHaveLength(3));
  expect(texts(chat.entries)).toEqual(["Second chat"]);
});

test("after a failed patch the chat is watched anew, and the problem goes away", async () => {
  const rust = new FakeRust();
  rust.inTurn(
    "nextPatch",
    () => refuse("storage", "The store is locked."),
    () => patchOf({ length: 1, edits: [put(0, "Whole")] }),
  );
  const { chat, problem } = await rust.loadPage();
  await vi.waitFor(() => expect(problem.message).toBe("The store is locked."));
  await vi.waitFor(() => expect(texts(chat.entries)).toEqual(["Whole"]), 5000);
  expect([problem.message, rust.sent("watch").length]).toEqual([null, 2]);
});

test("a turn's problem that was dismissed does not come back with the next patch", async () => {
  const rust = new FakeRust();
  let deliver = (): void => undefined;
  const failed = patchOf({ problem: "Not saved." });
  rust.inTurn(
    "nextPatch",
    () => failed,
    () => new Promise((resolve) => (deliver = () => resolve(failed))),
  );
  const { chat, problem } = await rust.loadPage();
  await vi.waitFor(() => expect(rust.sent("nextPatch")).toHaveLength(2));
  expect(problem.message).toBe("Not saved.");
  problem.message = null;
  deliver();
  await vi.waitFor(() => expect(chat.revision).toBe(2));
  expect(problem.message).toBeNull();
});

test("on the way to the end, scrolling near the edge of the old messages does not turn back to them", async () => {
  const rust = new FakeRust();
  rust.inTurn("nextPatch", () => patchOf({ header: { earlier: 10, later: 20 } as ChatHeader }));
  const { chat } = await rust.loadPage();
  await vi.waitFor(() => expect(chat.revision).toBe(1));
  chat.goToEnd();
  chat.showLater();
  chat.showEarlier();
  await vi.waitFor(() => expect(rust.sent("watch").length).toBeGreaterThan(1));
  expect(rust.sent("watch").at(-1)?.window).toEqual({ from: null, to: null });
});
