// Rust keeps a form's values by name, and the page by position, since a server may call a field `constructor`.

import type { FormField } from "../backend/types/FormField";

export function byName(fields: FormField[], values: string[][]): Record<string, string[]> {
  return Object.fromEntries(fields.map(({ name }, at) => [name, values[at] ?? []]));
}

export function byPosition<T>(fields: FormField[], named: Record<string, T>): (T | undefined)[] {
  return fields.map(({ name }) => (Object.hasOwn(named, name) ? named[name] : undefined));
}

/** Goes to the first field of `form` that has a problem. */
export function focusInvalid(form: Element | undefined): void {
  const entry = form?.querySelector("[data-invalid]");
  entry?.querySelector<HTMLElement>("input, button")?.focus();
  entry?.scrollIntoView({ block: "nearest" });
}
