import type { Edit } from "../backend/types/Edit";
import type { Entry } from "../backend/types/Entry";

/** Brings a chat's entries up to date, in place. */
export function applyEdits(entries: Entry[], { length, edits }: { length: number; edits: Edit[] }): void {
  entries.splice(length);
  for (const edit of edits) {
    const item = entries[edit.at]?.item;
    if (edit.is === "put") entries[edit.at] = edit.entry;
    else if (item && "text" in item) item.text += edit.text;
  }
}
