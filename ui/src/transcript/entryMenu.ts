// The context menu of a message.

import type { Choice } from "../controls/choice";
import { copying } from "../controls/contextMenu";
import { chat } from "../stores/chat.svelte";
import { beginEdit, regenerate } from "../stores/chatActions";
import type { ChatEntry } from "../stores/edits";
import { inspector } from "../stores/inspector.svelte";
import { screen } from "../stores/screen.svelte";

/** `answer` gives the text of the turn that ends with the entry of that key. */
export function entryMenu(entries: ChatEntry[], key: string, answer: (key: string) => string): Choice[] {
  const at = entries.findIndex((entry) => entry.key === key);
  const { item, exchange = null } = entries[at] ?? {};
  if (item?.is === "user") {
    const copy = copying("Copy the message", () => item.text);
    return screen.isChat ? [copy, { text: "Edit the message", pick: () => beginEdit(item.id) }] : [copy];
  }
  const choices: Choice[] = [];
  if (item?.is === "thinking") choices.push(copying("Copy the thinking", () => item.text));
  if (item?.is === "text") {
    const next = entries.findIndex((entry, nth) => nth > at && entry.item.is === "user");
    const last = entries.at(next < 0 ? -1 : next - 1)?.key ?? key;
    choices.push(copying("Copy the reply", () => answer(last)));
    const prompt = entries.slice(0, at).findLast((entry) => entry.item.is === "user")?.message;
    if (screen.isChat && prompt) {
      choices.push({ text: "Regenerate", disabled: chat.phase.is !== "idle", pick: () => regenerate(prompt) });
    }
  }
  if (exchange !== null && item?.is !== "call") {
    choices.push({ text: "Inspect this request", pick: () => inspector.showCalls(exchange) });
  }
  return choices;
}
