// Finds TeX between $$, \[ \], \( \) or $. A lone $ counts as Pandoc has it, so that prices stay text.

import type { Token, TokenizerExtension } from "marked";

export interface MathsToken {
  type: "maths";
  raw: string;
  text: string;
  display: boolean;
}

const DISPLAY = /^ {0,3}(?:\$\$([^$]{1,5000})\$\$|\\\[([^]{1,5000}?)\\\])/;
const INLINE = /^(?:\\\((.{1,1000}?)\\\)|\$(?!\s)([^$\n`]{1,500})(?<![\s\\])\$(?![\w$]))/;

function read(source: string, pattern: RegExp, display: boolean): MathsToken | undefined {
  const found = pattern.exec(source);
  return found ? { type: "maths", raw: found[0], text: found[1] ?? found[2] ?? "", display } : undefined;
}

/** How far ahead `DISPLAY` looks for the end. */
export const MATHS_REACH = 5000;

/** Whether a block starts display maths that it does not end. */
export function opensMaths({ type, raw }: Token): boolean {
  return type !== "code" && (raw.split("$$").length % 2 === 0 || raw.lastIndexOf("\\[") > raw.lastIndexOf("\\]"));
}

export const MATHS: TokenizerExtension[] = [
  { name: "maths", level: "block", tokenizer: (source) => read(source, DISPLAY, true) },
  {
    name: "maths",
    level: "inline",
    // It is asked before each piece of text, so looking past the line would make a long paragraph quadratic.
    start: (source) => /[$\n]|\\[([]/.exec(source)?.index,
    tokenizer: (source) =>
      source[0] === " " ? undefined : (read(source, DISPLAY, true) ?? read(source, INLINE, false)),
  },
];
