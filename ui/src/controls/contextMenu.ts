// What a right click offers. A component adds its items with `{@attach contextMenu(() => choices)}`.

import type { Attachment } from "svelte/attachments";

import type { Choice } from "./choice";
import { copyText } from "./clipboard";

const offers = new WeakMap<Element, () => Choice[]>();

/** `choices` is called when the menu opens. An element has one such list. */
export function contextMenu(choices: () => Choice[]): Attachment {
  return (element) => {
    offers.set(element, choices);
    return () => offers.delete(element);
  };
}

/** A group for each element around `target` that offers something, the innermost first. */
export function choicesAt(target: Element): Choice[][] {
  const groups: Choice[][] = [];
  for (let element: Element | null = target; element; element = element.parentElement) {
    const choices = offers.get(element)?.();
    if (choices?.length) groups.push(choices);
  }
  return groups;
}

export function copying(text: string, copied: () => string | Promise<string>): Choice {
  return { text, pick: () => copyText(copied()) };
}
