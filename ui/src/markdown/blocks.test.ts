import { lexer, type MarkedToken, type Token } from "marked";
import { expect, test } from "vitest";

import { Blocks } from "./blocks";
import type { Part } from "./cut";

const TEXT =
  "# Title\r\n\r\nOne **bold** line.\n\n1. a\n\n2. b\n\n```rs\nlet a;\n\nlet b;\n```\n\n| a |\n| - |\n| 1 |\n\n> quote\n\nEnd.";

const shape = (tokens: Token[]): string[] =>
  tokens.filter(({ type }) => type !== "space").map(({ type, raw }) => `${type} ${raw.trim()}`);

test("text streamed in pieces of any size ends as the same blocks as the whole", () => {
  for (let step = 1; step < 12; step++) {
    const blocks = new Blocks();
    for (let end = 0; end < TEXT.length; end += step) blocks.read(TEXT.slice(0, end), true);
    expect(shape(blocks.read(TEXT, true))).toEqual(shape(new Blocks().read(TEXT, false)));
  }
});

test("a finished block is not read again", () => {
  const blocks = new Blocks();
  const [first] = blocks.read("One.\n\nTwo.\n\nThree", true);
  expect(blocks.read("One.\n\nTwo.\n\nThree and more", true)[0]).toBe(first);
});

test("unfinished emphasis is drawn closed while it streams, and as typed once it has ended", () => {
  expect(shape(new Blocks().read("a **bo", true))).toEqual(["paragraph a **bo**"]);
  expect(shape(new Blocks().read("a **bo", false))).toEqual(["paragraph a **bo"]);
});

test("maths is found between its delimiters, and prices are not", () => {
  const found = (text: string): unknown =>
    JSON.stringify(new Blocks().read(text, false)).match(/(?<="type":"maths","raw":")[^"]*/g);
  expect(found("So $a_1 * b_2$ and \\(c\\).\n\n$$\nx\n$$")).toEqual(["$a_1 * b_2$", "\\\\(c\\\\)", "$$\\nx\\n$$"]);
  expect(found("From $5 to $10, or $HOME/$USER, or `$a$`")).toBeNull();
});

test("a megabyte of code that is still open leaves the blocks before it alone", () => {
  const [blocks, start] = [new Blocks(), "One.\n\nTwo.\n\n```js\n"];
  const [first] = blocks.read(start, true);
  expect(blocks.read(start + "let a;\n".repeat(150_000), true)[0]).toBe(first);
});

test("what was appended is enough to read, even with a line ending split in two", () => {
  const [blocks, added] = [new Blocks(), [] as string[]];
  blocks.read("", true, added);
  for (const character of TEXT) {
    added.push(character);
    blocks.read("not this", true, added);
  }
  expect(shape(blocks.read(TEXT, false))).toEqual(shape(new Blocks().read(TEXT, false)));
});

/** What would be drawn, with the parts of a block put together again. */
function drawn(parts: Part[]): string[] {
  const inline = (tokens: Token[]): string => tokens.map(({ type, raw }) => `${type}:${raw.trim()}`).join();
  return (parts as (MarkedToken & Part)[]).flatMap((part) => {
    const gap = part.continued || part.type === "space" ? [] : [part.type];
    if (part.type === "list") {
      return [...gap, ...part.items.map(({ text }, at) => `${part.ordered ? Number(part.start) + at : "-"} ${text}`)];
    }
    if (part.type === "table")
      return [...gap, ...[part.header, ...part.rows].map((row) => row.map(({ text }) => text).join())];
    return part.type === "paragraph" ? [...gap, ...inline(part.tokens).split(",br:,")] : gap;
  });
}

test.each([
  ["list", "", (at: number) => `- item **${at}**\n  - inside\n`],
  ["numbered list", "7. first\n\n", (at: number) => `1. item ${at}\n\n`],
  ["table", "| a | b |\n| - | - |\n", (at: number) => `| ${at} | \`x\` |\n`],
  ["paragraph", "", (at: number) => `Line *${at}\nand* more\n2. no list\n`],
])("a long %s is frozen as it grows, and is drawn as the whole would be", (_, start, line) => {
  const text = `Before.\n\n${start}${Array.from({ length: 600 }, (_, at) => line(at)).join("")}\nAfter.`;
  const blocks = new Blocks();
  const beginning = (end: number): unknown => {
    const block = blocks.read(text.slice(0, end), true).filter(({ type }) => type !== "space")[1];
    return block?.type === "table" ? block.rows[0] : block;
  };
  for (let end = 0; end < text.length - 100; end += 37) beginning(end);
  expect(beginning(text.length - 60)).toBe(beginning(text.length - 40));
  const whole = drawn(lexer(text, { gfm: true, breaks: true }));
  expect(drawn(blocks.read(text, false))).toEqual(whole);
  expect(drawn(new Blocks().read(text, false))).toEqual(whole);
});

test("code that is still open has the text that the lexer would give it", () => {
  const text = "```rs\n\n\tlet a = `b`;\n\n  c\n```\nAfter";
  const first = (tokens: Token[]): unknown =>
    tokens.map((token) => ({ ...token, text: "text" in token && token.text.trimEnd() }))[0];
  for (let end = 6; end <= text.length; end++) {
    expect(first(new Blocks().read(text.slice(0, end), true))).toEqual(first(lexer(text.slice(0, end))));
  }
});

test("display maths whose lines look like blocks is maths once it ends, whether streamed or deep in a long text", () => {
  const terms = "\\frac{a}{b} x^2 ".repeat(7);
  for (const formula of [`$$\nf(x)\n+ ${terms}\n$$\n`, `\\[\na\n=\n${terms}\n\nb\n\n${terms}\n\\]\n`]) {
    const blocks = new Blocks();
    for (let end = 0; end < formula.length; end += 5) blocks.read(formula.slice(0, end), true);
    expect(blocks.read(formula, false)[0]?.type).toBe("maths");
    for (let before = 7800; before < 8000; before += 10) {
      const types = new Blocks().read(`${"a".repeat(before)}\n\n${formula}`, false).map(({ type }) => type);
      expect(types.filter((type) => type !== "space")).toEqual(["paragraph", "maths"]);
    }
  }
});
