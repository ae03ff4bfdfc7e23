import { expect, test } from "vitest";

import { EnterKey } from "./enterKey";

const enter = { key: "Enter", shiftKey: false, isComposing: false, timeStamp: 1000 };

test("Enter sends and Shift+Enter types", () => {
  expect(new EnterKey().pressed(enter)).toBe("send");
  expect(new EnterKey().pressed({ ...enter, shiftKey: true })).toBe("type");
});

test("in WebKit the Enter after a composition is swallowed, and the next one sends", () => {
  const key = new EnterKey();
  key.compositionEnded({ timeStamp: 1002 });
  expect([key.pressed(enter), key.pressed(enter)]).toEqual(["swallow", "send"]);
});

test("in Chromium the confirming Enter comes first, and the next one sends", () => {
  const key = new EnterKey();
  expect(key.pressed({ ...enter, isComposing: true })).toBe("type");
  key.compositionEnded({ timeStamp: 1001 });
  key.released();
  expect(key.pressed({ ...enter, timeStamp: 1050 })).toBe("send");
});

test("Enter sends after a composition that was confirmed with the mouse", () => {
  const key = new EnterKey();
  key.compositionEnded({ timeStamp: 200 });
  expect(key.pressed(enter)).toBe("send");
});
