import { api } from "../backend/api";
import { reporting } from "../backend/problem.svelte";
import type { Recordings } from "../backend/types/Recordings";
import type { Choice } from "../controls/Menu.svelte";
import { show } from "../demo/show.svelte";
import { listenDialog } from "../listen/listenDialog.svelte";

/** The ways to reproduce a recording, or all of a capture's. `name` is for the file. */
export function recordingMenu(which: Recordings, name: string): Choice[] {
  const save = (raw: boolean, ending: string): Promise<boolean> =>
    reporting(() => api.exportRecordings(which, raw, `${name}.${ending}`));
  const what = "one" in which ? "this recording" : "all of it";
  return [
    { text: `Serve ${what}…`, pick: () => (listenDialog.job = { serve: which }) },
    { text: `Export ${what} as .blockstop…`, pick: () => save(false, "blockstop") },
    ...("one" in which
      ? [{ text: "Export its raw body…", pick: () => save(true, "stream") }]
      : [{ text: "Save as demo…", pick: () => (show.saving = { of: which, title: name }) }]),
  ];
}
