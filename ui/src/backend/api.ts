// The only file that talks to Tauri. `src-tauri/src/commands.rs` is the other side of this list, and
// `types/` is generated from Rust. A call that fails rejects with a sentence for the user.

import { Channel, invoke } from "@tauri-apps/api/core";
import { listen, TauriEvent } from "@tauri-apps/api/event";

import type { AttemptId } from "./types/AttemptId";
import type { AttemptView } from "./types/AttemptView";
import type { Capture } from "./types/Capture";
import type { Captured } from "./types/Captured";
import type { CaptureId } from "./types/CaptureId";
import type { Command } from "./types/Command";
import type { ConnectionForm } from "./types/ConnectionForm";
import type { ConnectionId } from "./types/ConnectionId";
import type { ConversationId } from "./types/ConversationId";
import type { Entry } from "./types/Entry";
import type { ImportOutcome } from "./types/ImportOutcome";
import type { KeyChange } from "./types/KeyChange";
import type { KeyFacts } from "./types/KeyFacts";
import type { Material } from "./types/Material";
import type { Options } from "./types/Options";
import type { Page } from "./types/Page";
import type { PageRequest } from "./types/PageRequest";
import type { Patch } from "./types/Patch";
import type { Probe } from "./types/Probe";
import type { Prompt } from "./types/Prompt";
import type { Settings } from "./types/Settings";
import type { Source } from "./types/Source";

export const api = {
  openConversation: (id: ConversationId | null): Promise<[id: ConversationId, serial: number, draft: string]> =>
    invoke("open_conversation", { id }),
  blankConversation: (): Promise<ConversationId> => invoke("blank_conversation"),
  nextPatch: (serial: number): Promise<Patch | null> => invoke("next_patch", { serial }),
  refresh: (): Promise<void> => invoke("refresh"),
  setDraft: (id: ConversationId, draft: string): Promise<void> => invoke("set_draft", { id, draft }),
  setOptions: (id: ConversationId, options: Options): Promise<void> => invoke("set_options", { id, options }),
  pickFolder: (): Promise<string | null> => invoke("pick_folder"),
  send: (id: ConversationId, prompt: Prompt): Promise<void> => invoke("send", { id, prompt }),
  steer: (id: ConversationId, command: Command): Promise<void> => invoke("steer", { id, command }),
  retry: (id: ConversationId, attempt: AttemptId | null): Promise<void> => invoke("retry", { id, attempt }),
  keepText: (id: ConversationId, attempt: AttemptId): Promise<void> => invoke("keep_text", { id, attempt }),
  inspect: (attempt: AttemptId): Promise<AttemptView> => invoke("inspect", { attempt }),
  page: (request: PageRequest): Promise<Page> => invoke("page", { request }),
  sourceText: (source: Source): Promise<string> => invoke("source_text", { source }),
  settings: (): Promise<Settings> => invoke("settings"),
  saveConnection: (form: ConnectionForm, key: KeyChange): Promise<ConnectionId> =>
    invoke("save_connection", { form, key }),
  keyFacts: (form: ConnectionForm): Promise<KeyFacts> => invoke("key_facts", { form }),
  probe: (form: ConnectionForm, key: KeyChange): Promise<Probe> => invoke("probe", { form, key }),
  deleteConnection: (id: ConnectionId): Promise<void> => invoke("delete_connection", { id }),
  pickFiles: (): Promise<string[]> => invoke("pick_files"),
  import: (material: Material, advanced: (share: number) => void): Promise<ImportOutcome> =>
    invoke("import", { material, progress: new Channel(advanced) }),
  captures: (): Promise<Capture[]> => invoke("captures"),
  captured: (id: CaptureId): Promise<Captured[]> => invoke("captured", { id }),
  replyOf: (attempt: AttemptId): Promise<[about: string, entries: Entry[]]> => invoke("reply_of", { attempt }),
  deleteCapture: (id: CaptureId): Promise<void> => invoke("delete_capture", { id }),
  /** Returns what stops the listening. */
  onDrop(dropped: (paths: string[]) => void): () => void {
    const listening = listen<{ paths: string[] }>(TauriEvent.DRAG_DROP, ({ payload }) => dropped(payload.paths));
    return () => void listening.then((stop) => stop());
  },
  openLink: (link: string): Promise<void> => invoke("open_link", { link }),
};
