// The captures in the sidebar, the one that is open, and importing more.

import { api } from "../backend/api";
import { reporting } from "../backend/problem.svelte";
import type { AttemptId } from "../backend/types/AttemptId";
import type { Capture } from "../backend/types/Capture";
import type { Captured } from "../backend/types/Captured";
import type { CaptureId } from "../backend/types/CaptureId";
import type { Material } from "../backend/types/Material";

class Captures {
  list: Capture[] = $state.raw([]);
  /** While one is open, it takes the chat's place. */
  open: { capture: Capture; responses: Captured[] } | null = $state.raw(null);
  selected: AttemptId | null = $state(null);
  dialog: boolean = $state(false);
  /** The share of an import that is done, while one runs. */
  progress: number | null = $state(null);
  problems: string[] = $state.raw([]);

  async load(): Promise<void> {
    await reporting(async () => (this.list = await api.captures()));
  }

  /** It opens on its first broken response. */
  async show(id: CaptureId): Promise<void> {
    await reporting(async () => {
      const [capture, responses] = [this.list.find((capture) => capture.id === id), await api.captured(id)];
      this.open = capture ? { capture, responses } : null;
      this.selected = (responses.find(({ summary }) => summary.broken) ?? responses[0])?.id ?? null;
    });
  }

  close(): void {
    [this.open, this.selected] = [null, null];
  }

  async remove(id: CaptureId): Promise<void> {
    this.close();
    await reporting(() => api.deleteCapture(id));
    await this.load();
  }

  ask(): void {
    [this.dialog, this.problems] = [true, []];
  }

  /** The dialog shows the progress, and stays open if there is anything to say. */
  async import(material: Material): Promise<void> {
    if (this.progress !== null) return;
    this.ask();
    this.progress = 0;
    const { capture, problems } = await api
      .import(material, (share) => this.progress !== null && (this.progress = share))
      .catch((error) => ({ capture: null, problems: [String(error)] }));
    [this.progress, this.problems, this.dialog] = [null, problems, problems.length > 0];
    await this.load();
    if (capture !== null) await this.show(capture);
  }
}

export const captures = new Captures();
