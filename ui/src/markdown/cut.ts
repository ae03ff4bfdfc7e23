// Cuts the finished beginning off a long block that is still growing, so that it need not be read in every frame.

import type { MarkedToken, Token, Tokens } from "marked";

const LONG = 2000;

/** `continued` marks the later parts of a list or a paragraph, which are drawn with no gap above them. */
export type Part = Token & { continued?: boolean };

export interface Cut {
  /** Its `raw` is the start of the block's. */
  done: Part;
  /** What has to stand before the rest for that to be read in the same way. */
  lead: string;
}

export function rawOf(tokens: { raw: string }[]): string {
  return tokens.map(({ raw }) => raw).join("");
}

/** The last two items or rows stay, since the very last may turn out to be something else. */
export function cut(block: Part): Cut | null {
  const token = block as MarkedToken;
  if (token.raw.length < LONG) return null;
  if (token.type === "list" && token.items.length > 2) {
    const items = token.items.slice(0, -2);
    return { done: { ...token, items, raw: rawOf(items) }, lead: "" };
  }
  if (token.type === "table" && token.rows.length > 2) {
    const [rows, lines] = [token.rows.slice(0, -2), token.raw.split(/(?<=\n)/)];
    return {
      done: { ...token, rows, raw: lines.slice(0, rows.length + 2).join("") },
      lead: lines.slice(0, 2).join(""),
    };
  }
  // Maths may run on for longer than the margin that is left for emphasis.
  if (token.type !== "paragraph" || /\$\$|\\\[/.test(token.raw)) return null;
  let left = 0;
  const at = token.tokens.findLastIndex(({ type, raw }, at) => {
    // A line that starts with a letter cannot start a block of another kind.
    return (left += raw.length) > LONG / 2 && type === "br" && /^\p{L}/u.test(token.tokens[at + 1]?.raw ?? "");
  });
  if (at < 0) return null;
  return { done: { ...token, tokens: token.tokens.slice(0, at), raw: rawOf(token.tokens.slice(0, at + 1)) }, lead: "" };
}

/** What takes the place of `done` and of `rest`, which follows it. A table stays one, so that its columns line up. */
export function rejoin(done: Part, rest: Token): Part[] {
  if (done.type !== rest.type) return [done, rest];
  if (done.type === "table") return [{ ...rest, rows: [...done.rows, ...(rest as Tokens.Table).rows] }];
  const { ordered, start, items } = done as Tokens.List;
  return [done, { ...rest, continued: true, ...(ordered && { start: Number(start) + items.length }) }];
}
