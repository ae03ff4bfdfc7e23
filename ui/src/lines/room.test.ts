import { expect, test } from "vitest";

import { roomFor } from "./room";

test("a text that grows to a hundred lines changes its pane's height five times", () => {
  const rooms = new Set<number>();
  let room: number | null = null;
  for (let lines = 0; lines <= 100; lines++) rooms.add((room = roomFor(lines, room, 6)));
  expect([...rooms]).toEqual([6, 12, 24, 48, 96, 192]);
});

test("a finished text gets its own height, and keeps it at an earlier moment", () => {
  expect(roomFor(9, 12, null)).toBe(9);
  expect([0, 4, 9].map((lines) => roomFor(lines, 9, 6))).toEqual([9, 9, 9]);
});
