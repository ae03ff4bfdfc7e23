// Splits growing Markdown into blocks. Finished blocks are frozen, so each update reads only the tail.

import { Marked, type Token } from "marked";
import remend from "remend";

import { cut, type Cut, type Part, rawOf, rejoin } from "./cut";
import { MATHS, MATHS_REACH, opensMaths } from "./maths";

const marked = new Marked({ gfm: true, breaks: true, extensions: MATHS });

/** A last block this short can still turn out to belong to the one before it, as a list's next item does. */
const UNSURE = 80;
const SLICE = 8000;

function lex(text: string): Token[] {
  return marked.lexer(text);
}

/** The lexer's pattern for a fence is slow in WebKit, and one that is still open is plain to see. */
function openCode(raw: string): Token[] | undefined {
  const [fence, lang] = /^```(\w*)\n/.exec(raw) ?? [];
  if (!fence || raw.includes("```", 3) || raw.endsWith("\r")) return undefined;
  return [{ type: "code", raw, lang, text: raw.slice(fence.length).replace(/\n$/, "") }];
}

/** A carriage return at the very end may be half of a pair. */
function unixed(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n|\r(?!$)/g, "\n") : text;
}

export class Blocks {
  #frozen: Part[] = [];
  #frozenText = "";
  /** The frozen beginning of the block that the rest starts in. */
  #cut: Cut | null = null;
  #rest = "";
  #added: string[] | undefined;
  #taken = 0;

  /**
   * While `open`, unfinished emphasis, code and links at the end are drawn as if they had closed. If `added` is the same
   * list as before, `source` has only grown by what was pushed onto it, and is not read.
   */
  read(source: string, open: boolean, added?: string[]): Part[] {
    // Link definitions can reach back, so a finished text that may have one is read whole.
    if (!open && source.includes("]:")) return lex(source);
    if (added && added === this.#added) this.#append(added.slice(this.#taken).join(""));
    else {
      const text = unixed(source);
      if (!text.startsWith(this.#frozenText)) [this.#frozen, this.#frozenText, this.#cut] = [[], "", null];
      this.#rest = "";
      this.#append(text.slice(this.#frozenText.length));
    }
    [this.#added, this.#taken] = [added, added?.length ?? 0];

    const tail = this.#freeze(open);
    const last = tail.at(-1);
    if (open && last && last.type !== "code" && last.type !== "space") {
      const closed = remend(last.raw, { linkMode: "text-only", katex: false, htmlTags: false });
      if (closed !== last.raw && closed !== last.raw.trimEnd()) tail.splice(-1, 1, ...lex(closed));
    }
    return [...this.#frozen, ...this.#rejoined(tail)];
  }

  /** The lexer's time grows faster than a block's length, so a long text is read in slices, as if it had streamed. */
  #append(text: string): void {
    for (let from = 0; from < text.length;) {
      if (from > 0) this.#freeze(true);
      // What cannot be cut is read again with each slice, so the slices grow with it.
      const to = text.indexOf("\n", from + Math.max(SLICE, this.#rest.length)) + 1 || text.length;
      this.#rest = unixed(this.#rest + text.slice(from, to));
      from = to;
    }
  }

  /** Freezes all that can no longer change, and returns the blocks after that. */
  #freeze(open: boolean): Token[] {
    const tail = this.#lexRest();
    const starts = tail.flatMap((token, at) => (token.type === "space" ? [] : [at]));
    const last = tail[starts.at(-1) ?? 0];
    const length = last?.raw.length ?? 0;
    // Until its end has come, a formula's lines may look like lists and headings.
    const formula = tail.findIndex((token, at) => opensMaths(token) && rawOf(tail.slice(at + 1)).length < MATHS_REACH);
    const count = Math.min(starts.at(length > UNSURE ? -1 : -2) ?? 0, formula < 0 ? Infinity : formula);
    if (count > 0 && this.#take(rawOf(tail.slice(0, count)))) {
      this.#frozen.push(...this.#rejoined(tail.splice(0, count)));
      this.#cut = null;
    }
    const made = open && last && last === tail[0] && cut(last);
    if (!made || !this.#take(made.done.raw)) return tail;
    const parts = this.#rejoined([made.done]);
    this.#cut = { ...made, done: parts.pop() ?? made.done };
    this.#frozen.push(...parts);
    return this.#lexRest();
  }

  #lexRest(): Token[] {
    const text = (this.#cut?.lead ?? "") + this.#rest;
    return openCode(text) ?? lex(text);
  }

  /** Moves what was read as `raw` out of the rest, unless the lexer has respelt it. */
  #take(raw: string): boolean {
    const text = raw.slice(this.#cut?.lead.length);
    if (!this.#rest.startsWith(text)) return false;
    this.#frozenText += text;
    this.#rest = this.#rest.slice(text.length);
    return true;
  }

  #rejoined(tokens: Token[]): Part[] {
    if (!this.#cut) return tokens;
    return tokens[0] ? [...rejoin(this.#cut.done, tokens[0]), ...tokens.slice(1)] : [this.#cut.done];
  }
}
