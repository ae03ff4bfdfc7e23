import type { Edit } from "../backend/types/Edit";
import type { Entry } from "../backend/types/Entry";

/**
 * With what has been appended to its text since it was put. Reading any part of a string that has grown copies all of
 * it, so whatever looks in every frame reads these instead.
 */
export type Growing = Entry & { added?: string[] };

/** Brings a chat's entries up to date, in place. */
export function applyEdits(entries: Growing[], { length, edits }: { length: number; edits: Edit[] }): void {
  entries.splice(length);
  for (const edit of edits) {
    const entry = entries[edit.at];
    if (edit.is === "put") entries[edit.at] = { ...edit.entry, added: [] };
    else if (entry && "text" in entry.item) {
      entry.item.text += edit.text;
      entry.added?.push(edit.text);
    }
  }
}
