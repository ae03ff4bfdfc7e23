// The dialog that is open. There is one at most, and what was typed into another is kept in `formDrafts`.

import type { CaptureId } from "../backend/types/CaptureId";
import type { ConnectionForm } from "../backend/types/ConnectionForm";
import type { RecordingSet } from "../backend/types/RecordingSet";
import type { ShareFormat } from "../backend/types/ShareFormat";
import type { ShareSource } from "../backend/types/ShareSource";
import type { VariantId } from "../backend/types/VariantId";
import { leaveField } from "./formDrafts.svelte";

export type SettingsPage = "connections" | "servers" | "mocks" | "appearance" | "storage";

export type Dialog =
  | { is: "palette" }
  // With the form of a new connection to open on.
  | { is: "settings"; page: SettingsPage; adds?: ConnectionForm }
  | { is: "import" }
  | { is: "folder" }
  | { is: "rename" }
  | { is: "tap" }
  // What is to be served, or the port on which it is being served.
  | { is: "serve"; replay: RecordingSet | { port: number } }
  // With the variant that is edited, or null for a new one.
  | { is: "variant"; capture: CaptureId; from: VariantId | null }
  | { is: "demos" }
  | { is: "saveDemo"; of: RecordingSet; title: string }
  | { is: "share"; of: ShareSource; title: string; format?: ShareFormat };

export type DialogName = Dialog["is"];
export type DialogNamed<Name extends DialogName> = Extract<Dialog, { is: Name }>;

class CurrentDialog {
  #value: Dialog | null = $state.raw(null);

  /** That dialog, if it is the one that is open. */
  get<Name extends DialogName>(name: Name): DialogNamed<Name> | null {
    return this.#value?.is === name ? (this.#value as DialogNamed<Name>) : null;
  }

  open(dialog: Dialog): void {
    leaveField();
    this.#value = dialog;
  }

  /** Slow work may end after the user has gone on to another dialog, which then stays. */
  close(name: DialogName): void {
    if (this.get(name)) this.#value = null;
  }
}

export const dialog = new CurrentDialog();
