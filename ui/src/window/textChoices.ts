// The context menu's items for a field, and for selected text.

import type { Choice } from "../controls/choice";
import { copying } from "../controls/contextMenu";
import { reporting } from "../stores/problem.svelte";
import { shortcutLabel } from "../stores/shortcuts";

export type Field = HTMLInputElement | HTMLTextAreaElement;

const FIELDS = "textarea:enabled, input:enabled:not([type=checkbox], [type=radio], [type=range], [type=file])";

export function fieldAt(target: Element): Field | null {
  return target.closest<Field>(FIELDS);
}

/** Only these commands go into the field's own undo history, and raise the events that typing and pasting do. */
export function fieldChoices(field: Field): Choice[] {
  // A field for numbers does not tell its selection.
  const isSelected = field.selectionStart === null || field.selectionStart !== field.selectionEnd;
  const canCopy = isSelected && field.type !== "password";
  const choice = (text: string, key: string, isPossible: boolean, work: () => unknown): Choice => ({
    text,
    detail: shortcutLabel(key),
    disabled: !isPossible,
    pick: () => {
      field.focus();
      work();
    },
  });
  return [
    choice("Cut", "X", canCopy && !field.readOnly, () => document.execCommand("cut")),
    choice("Copy", "C", canCopy, () => document.execCommand("copy")),
    choice("Paste", "V", !field.readOnly, () => reporting(paste)),
    choice("Select all", "A", field.value !== "", () => field.select()),
  ];
}

/** Only WebKit has the command. */
async function paste(): Promise<void> {
  if (document.queryCommandSupported("paste")) document.execCommand("paste");
  else document.execCommand("insertText", false, await navigator.clipboard.readText());
}

/** A selection somewhere else is not what the click was about. */
export function selectionChoices(target: Element): Choice[] {
  const selection = getSelection();
  const text = selection?.rangeCount && selection.getRangeAt(0).intersectsNode(target) ? selection.toString() : "";
  return text.trim() ? [{ ...copying("Copy", () => text), detail: shortcutLabel("C") }] : [];
}
