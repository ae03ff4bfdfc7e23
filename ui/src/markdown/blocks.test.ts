import type { Token } from "marked";
import { expect, test } from "vitest";

import { Blocks } from "./blocks";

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
