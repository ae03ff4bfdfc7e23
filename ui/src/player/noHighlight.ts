// Stands in for `markdown/highlight.ts`, whose grammars are too large to travel in the file.

export class Highlighter {
  async read(): Promise<null> {
    return null;
  }

  forget(): void {}
}
