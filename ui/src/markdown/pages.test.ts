import { expect, test } from "vitest";

import type { MarkdownBlock } from "../backend/types/MarkdownBlock";
import type { MarkdownNode } from "../backend/types/MarkdownNode";
import { Pages } from "./pages";

function block(digest: number, node: MarkdownNode, continued = false): MarkdownBlock {
  return { digest, bytes: 1000, continued, node };
}

test("a page whose blocks are sent again keeps its identity", () => {
  const pages = new Pages();
  const [first, second] = pages.of([block(1, "a"), block(2, "b"), block(3, "c")]);
  const later = pages.of([block(1, "a"), block(2, "b"), block(4, "cd")]);
  expect(later[0]).toBe(first);
  expect(later[1]).not.toBe(second);
});

test("the parts of a table or of code are drawn as one", () => {
  const code = (text: string, closed: boolean): MarkdownNode => ({ is: "code", language: "", text, closed });
  const table = (...cells: string[]): MarkdownNode => ({ is: "table", aligns: [], rows: cells.map((it) => [[it]]) });
  const parts = [block(1, code("a", false)), block(2, code("b", true), true)];
  const drawn = new Pages().of([...parts, block(3, table("c")), block(4, table("d"), true)]).flat();
  expect(drawn.map(({ node }) => node)).toEqual([code("a\nb", true), table("c")]);
  expect(drawn[1]?.parts.map(({ node }) => node)).toEqual([table("c"), table("d")]);
});

test("a long table is cut after its first parts, which stay one, and all know the first", () => {
  const table: MarkdownNode = { is: "table", aligns: [""], rows: [[["a"]]] };
  const parts = Array.from({ length: 20 }, (_, at) => block(at, table, at > 0));
  const pages = new Pages().of(parts);
  expect(pages).toHaveLength(10);
  expect(pages.flat().map(({ parts }) => parts.length)).toEqual([3, ...Array<number>(17).fill(1)]);
  expect(new Set(pages.flat().map(({ first }) => first))).toEqual(new Set([parts[0]]));
});
