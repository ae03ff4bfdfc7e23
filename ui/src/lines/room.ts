// How many lines a pane asks for. One that followed a growing text line by line would keep moving the panes below it.

/**
 * A finished text gets just its `lines`. A growing one starts at `least` and doubles, and keeps what it `had`, so
 * going back in time moves nothing. `least` is null for a finished text.
 */
export function roomFor(lines: number, had: number | null, least: number | null): number {
  if (least === null) return Math.max(lines, 1);
  if (had !== null && lines <= had) return had;
  let room = least;
  while (room < lines) room *= 2;
  return room;
}
