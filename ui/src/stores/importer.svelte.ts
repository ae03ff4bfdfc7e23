// Importing files or pasted text. The dialog shows the progress, and stays open if there is anything to say.

import { api } from "../backend/api";
import { messageOf } from "../backend/error";
import type { UserFile } from "../backend/platform";
import type { ImportOutcome } from "../backend/types/ImportOutcome";
import type { ImportSource } from "../backend/types/ImportSource";
import { pause } from "../timing/pause";
import { dialog } from "./dialog.svelte";
import { openChat, refreshCaptures, showCapture, showImportedDemo } from "./navigation";
import { uploads } from "./uploads.svelte";

const PROGRESS_MS = 100;

class Importer {
  /** The share that is done, while an import runs. */
  progress: number | null = $state(null);
  problems: string[] = $state.raw([]);

  openDialog(): void {
    this.problems = [];
    dialog.open({ is: "import" });
  }

  async importFiles(files: UserFile[]): Promise<void> {
    if (files.length > 0) await this.#run(() => uploads.withPaths(files, (paths) => this.#request({ paths })));
  }

  async importPaths(paths: string[]): Promise<void> {
    if (paths.length > 0) await this.#run(() => this.#request({ paths }));
  }

  importText(text: string): Promise<void> {
    return this.#run(() => this.#request({ text }));
  }

  /** `work` gives no outcome if the user cancelled it. */
  async #run(work: () => Promise<ImportOutcome | undefined>): Promise<void> {
    this.openDialog();
    if (this.progress !== null) {
      this.problems = ["One import runs at a time. Try again when this one has ended."];
      return;
    }
    this.progress = 0;
    try {
      const outcome = await work();
      if (outcome) await this.#open(outcome);
    } catch (error) {
      this.problems = [messageOf(error)];
    }
    this.progress = null;
    if (this.problems.length > 0) dialog.open({ is: "import" });
  }

  async #request(source: ImportSource): Promise<ImportOutcome> {
    const ended = new AbortController();
    void this.#pollProgress(ended.signal);
    try {
      return await api.import({ source });
    } finally {
      ended.abort();
    }
  }

  async #pollProgress(ended: AbortSignal): Promise<void> {
    await pause(PROGRESS_MS);
    while (!ended.aborted) {
      const share = await api.importProgress({}).catch(() => null);
      if (share !== null && !ended.aborted) this.progress = share;
      await pause(PROGRESS_MS);
    }
  }

  async #open({ opens, problems }: ImportOutcome): Promise<void> {
    this.problems = [...this.problems, ...problems];
    if (this.problems.length === 0) dialog.close("import");
    await refreshCaptures();
    if (opens === null) return;
    if ("capture" in opens) showCapture(opens.capture);
    else if ("conversation" in opens) await openChat(opens.conversation);
    else await showImportedDemo(opens.demo);
  }
}

export const importer = new Importer();
