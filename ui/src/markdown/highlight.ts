// The page's side of the highlighting worker, which runs only while there is code to colour.

export type Token = [text: string, colour?: string];

export interface Job {
  id: number;
  language: string;
  lines: string;
  /** These are the block's first lines. */
  fresh: boolean;
}

export interface Answer {
  id: number;
  /** Null if the language is not a known one. */
  tokens: Token[] | null;
}

let worker: Worker | undefined;
let blocks = 0;
/** Its grammars take tens of megabytes. */
const IDLE_MS = 8000;
let idle: ReturnType<typeof setTimeout> | undefined;

function retire(): void {
  if (waiting.size > 0) return;
  worker?.terminate();
  worker = undefined;
}

const waiting = new Map<number, (tokens: Token[] | null) => void>();

/** Highlights one block as it grows. Wait for each answer before asking again. */
export class Highlighter {
  #id = blocks++;

  read(language: string, lines: string, fresh: boolean): Promise<Token[] | null> {
    if (!worker) {
      worker = new Worker(new URL("./highlight.worker.ts", import.meta.url), { type: "module" });
      worker.onmessage = ({ data }: MessageEvent<Answer>) => {
        waiting.get(data.id)?.(data.tokens);
        waiting.delete(data.id);
        clearTimeout(idle);
        idle = setTimeout(retire, IDLE_MS);
      };
    }
    worker.postMessage({ id: this.#id, language, lines, fresh } satisfies Job);
    return new Promise((resolve) => waiting.set(this.#id, resolve));
  }

  forget(): void {
    worker?.postMessage({ id: this.#id, language: "", lines: "", fresh: true } satisfies Job);
  }
}
