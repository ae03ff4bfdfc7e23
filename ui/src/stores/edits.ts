import type { EntryEdit } from "../backend/types/EntryEdit";
import type { Entry } from "../backend/types/Entry";
import type { MarkdownBlock } from "../backend/types/MarkdownBlock";

const LONG_CHARACTERS = 200_000;
const MANY_EDITS = 500;

/** Svelte does not look inside an instance, so it makes no signal for each node of a long reply. */
class Blocks {
  readonly list: MarkdownBlock[];

  constructor(list: MarkdownBlock[]) {
    this.list = list;
  }
}

/** A text's `blocks` here take the place of its item's. */
export type ChatEntry = Entry & { blocks?: Blocks };

/** Brings a chat's entries up to date, in place. */
export function applyEdits(entries: ChatEntry[], { length, edits }: { length: number; edits: EntryEdit[] }): void {
  entries.splice(length);
  for (const edit of edits) {
    const entry = entries[edit.at];
    if (edit.is === "put") {
      const { item } = edit.entry;
      entries[edit.at] =
        item.is === "text"
          ? { ...edit.entry, item: { ...item, blocks: [] }, blocks: new Blocks(item.blocks) }
          : edit.entry;
    } else if (entry && "text" in entry.item) {
      entry.item.text += edit.text;
      if (entry.blocks) entry.blocks = new Blocks(entry.blocks.list.slice(0, edit.keep).concat(edit.blocks));
    }
  }
}

export function isLarge({ edits }: { edits: EntryEdit[] }): boolean {
  const isLong = (edit: EntryEdit): boolean =>
    edit.is === "put" && "text" in edit.entry.item && edit.entry.item.text.length > LONG_CHARACTERS;
  return edits.length > MANY_EDITS || edits.some(isLong);
}
