// Splits growing Markdown into blocks. Finished blocks are frozen, so each update reads only the tail.

import { Marked, type Token } from "marked";
import remend from "remend";

import { MATHS } from "./maths";

const marked = new Marked({ gfm: true, breaks: true, extensions: MATHS });

function lex(text: string): Token[] {
  return marked.lexer(text);
}

export class Blocks {
  #frozen: Token[] = [];
  #frozenText = "";

  /** While `open`, unfinished emphasis, code and links at the end are drawn as if they had closed. */
  read(source: string, open: boolean): Token[] {
    // Link definitions can reach back, so a finished text that may have one is read whole.
    if (!open && source.includes("]:")) return lex(source);
    const text = source.replace(/\r\n?/g, "\n");
    if (!text.startsWith(this.#frozenText)) [this.#frozen, this.#frozenText] = [[], ""];
    const tail = lex(text.slice(this.#frozenText.length));

    // The last block can still turn out to belong to the one before it, as a list's next item does.
    const starts = tail.flatMap((token, at) => (token.type === "space" ? [] : [at]));
    const finished = tail.slice(0, starts.at(-2) ?? 0);
    const finishedText = finished.map(({ raw }) => raw).join("");
    if (finishedText && text.startsWith(finishedText, this.#frozenText.length)) {
      this.#frozen.push(...tail.splice(0, finished.length));
      this.#frozenText += finishedText;
    }

    const last = tail.at(-1);
    if (open && last && last.type !== "code" && last.type !== "space") {
      tail.splice(-1, 1, ...lex(remend(last.raw, { linkMode: "text-only", katex: false, htmlTags: false })));
    }
    return [...this.#frozen, ...tail];
  }
}
