// Keeps a page of lines in the DOM. A fast stream changes hundreds of spans in each frame, and a template would run
// effects for each of them.

import "./sheet.css";

import type { Line } from "../backend/types/Line";
import type { Page } from "../backend/types/Page";
import type { Style } from "../backend/types/Style";

export const CHARACTER = 7.2;

/** The styles that tint their whole line, each with its class. */
const BANDS: Partial<Record<Style, string>> = {
  added: " added",
  removed: " removed",
  changed: " changed",
  heading: " heading",
};

export interface DrawOptions {
  /** Each line is one thing, and is marked as a whole. */
  rows: boolean;
  folds: boolean;
}

/** Writing what is already there would still make WebKit lay it out again. */
function set(element: Element, name: string, value: string): void {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

function fit(parent: Element, count: number, make: () => Element): void {
  for (let spare = parent.childElementCount - count; spare > 0; spare--) parent.lastElementChild?.remove();
  for (let lacking = count - parent.childElementCount; lacking > 0; lacking--) parent.append(make());
}

function newSpan(): Element {
  const span = document.createElement("span");
  span.append(new Text());
  return span;
}

function drawLine(element: HTMLElement, line: Line, { rows, folds }: DrawOptions): void {
  const band = BANDS[line.spans[0]?.[0] ?? "plain"] ?? "";
  set(element, "class", line.open ? `line open${band}` : `line${band}`);
  element.style.paddingLeft = `${(folds ? 16 : 6) + line.indent * CHARACTER}px`;
  if (rows) {
    set(element, "role", folds ? "treeitem" : "option");
    set(element, "aria-selected", String(line.spans[0]?.[3] ?? false));
  }
  if (rows && folds) {
    set(element, "aria-level", String(Math.floor(line.indent / 2) + 1));
    if (line.spans.some(([, text]) => text.trim())) element.removeAttribute("aria-label");
    else set(element, "aria-label", "Blank line");
    if (line.folded === null) element.removeAttribute("aria-expanded");
    else set(element, "aria-expanded", String(!line.folded));
  }
  fit(element, line.spans.length + Number(folds), newSpan);
  let span = element.firstElementChild;
  if (folds && span) {
    set(span, "class", line.folded === null ? "" : line.folded ? "fold folded" : "fold");
    span = span.nextElementSibling;
  }
  for (const [style, text, from, marked] of line.spans) {
    if (!span) return;
    set(span, "class", marked && !rows ? `is-${style} marked` : `is-${style}`);
    set(span, "data-at", String(from));
    const node = span.firstChild as Text;
    if (node.data !== text) node.data = text;
    span = span.nextElementSibling;
  }
}

/** Makes `sheet`, which shows lines from the number `before` on, show `page`. */
export function draw(sheet: HTMLElement, before: number, page: Page, options: DrawOptions): void {
  // Lines that only moved keep their elements. After a jump, rewriting the elements costs less than replacing them.
  const moved = Math.abs(page.from - before) < page.lines.length / 2 ? page.from - before : 0;
  for (let gone = 0; gone < moved; gone++) sheet.firstElementChild?.remove();
  for (let added = 0; added < -moved; added++) sheet.prepend(document.createElement("div"));
  fit(sheet, page.lines.length, () => document.createElement("div"));
  let element = sheet.firstElementChild;
  for (const line of page.lines) {
    drawLine(element as HTMLElement, line, options);
    element = element?.nextElementSibling ?? null;
  }
}
