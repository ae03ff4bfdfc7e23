import { platform } from "../backend/platform";
import type { ExchangeId } from "../backend/types/ExchangeId";
import type { Export } from "../backend/types/Export";
import type { RecordingSet } from "../backend/types/RecordingSet";
import type { ShareFormat } from "../backend/types/ShareFormat";
import type { Choice } from "../controls/Menu.svelte";
import { dialog } from "../stores/dialog.svelte";
import { reporting } from "../stores/problem.svelte";
import { resend } from "../stores/resend.svelte";

function save(what: Export): void {
  void reporting(() => platform.save(what));
}

export function share(recordings: RecordingSet, title: string, format?: ShareFormat): void {
  dialog.open({ is: "share", of: { recordings }, title, format });
}

/** The ways to reproduce one recording. */
export function recordingMenu(exchange: ExchangeId): Choice[] {
  const recordings = { one: exchange };
  return [
    { text: "Resend this request…", pick: () => resend(exchange) },
    { text: "Serve this recording…", pick: () => dialog.open({ is: "serve", replay: recordings }) },
    { text: "Share this recording…", pick: () => share(recordings, "Recording") },
    { text: "Export this recording as .blockstop…", pick: () => save({ recordings }) },
    { text: "Export its raw body…", pick: () => save({ body: recordings }) },
  ];
}

/** The ways to reproduce a whole capture. */
export function captureMenu(recordings: RecordingSet, title: string): Choice[] {
  return [
    { text: "Serve all of it…", pick: () => dialog.open({ is: "serve", replay: recordings }) },
    { text: "Share all of it…", pick: () => share(recordings, title) },
    { text: "Export all of it as .blockstop…", pick: () => save({ recordings }) },
    { text: "Export as HAR…", detail: "with whole requests", pick: () => save({ har: recordings }) },
    { text: "Export as Markdown…", pick: () => share(recordings, title, "markdown") },
    { text: "Export as HTML…", pick: () => share(recordings, title, "html") },
    { text: "Save as demo…", pick: () => dialog.open({ is: "saveDemo", of: recordings, title }) },
  ];
}
