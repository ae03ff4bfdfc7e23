// A mirror of the open conversation, kept up to date by patches, and the things the user can do to it.
// Rust owns the state, so a reload only has to open the conversation again.

import { api } from "../backend/api";
import { coalesce } from "../backend/coalesce";
import { problem, reporting } from "../backend/problem.svelte";
import type { AttemptId } from "../backend/types/AttemptId";
import type { Command } from "../backend/types/Command";
import type { ConversationId } from "../backend/types/ConversationId";
import type { Entry } from "../backend/types/Entry";
import type { Head } from "../backend/types/Head";
import type { MessageId } from "../backend/types/MessageId";
import type { Options } from "../backend/types/Options";
import type { Patch } from "../backend/types/Patch";
import type { Phase } from "../backend/types/Phase";
import { captures } from "../capture/captures.svelte";

class Chat {
  head: Head | null = $state.raw(null);
  entries: Entry[] = $state([]);
  conversations: [ConversationId, string][] = $state.raw([]);
  busy: ConversationId[] = $state.raw([]);
  phase: Phase = $state.raw({ is: "idle" });
  live: AttemptId | null = $state(null);
  /** Grows with every patch. */
  revision: number = $state(0);
  /** Changes when captures, taps or armed faults do. */
  capturesRevision: number | null = $state(null);
  /** Grows with every message sent and every retry. */
  turns: number = $state(0);
  draft: string = $state("");
  /** The message that the draft will replace, and the draft that was there before. */
  editing: { message: MessageId; setAside: string } | null = $state(null);

  #id: ConversationId | null = null;
  /** Of the watcher being followed. A patch from an earlier one may still be on its way. */
  #serial = 0;
  #sending = false;
  #unsaved: string | null = null;
  #saveDraft = coalesce(async () => {
    const id = this.#id;
    if (id !== null) await reporting(() => api.setDraft(id, this.draft));
  });

  /** With no `id`, opens the conversation that was open last. */
  open(id: ConversationId | null = null): Promise<boolean> {
    return reporting(async () => {
      if (this.#id !== null) await api.setDraft(this.#id, this.editing?.setAside || this.draft).catch(() => undefined);
      const [opened, serial, draft] = await api.openConversation(id);
      // Text typed while nothing could be opened must not be lost.
      if (this.#id !== null || !this.draft) this.draft = draft;
      [this.#id, this.editing, problem.message] = [opened, null, null];
      void reporting(() => this.#follow(serial));
      captures.show(null);
    });
  }

  async openBlank(): Promise<void> {
    await reporting(async () => this.open(await api.blankConversation()));
  }

  type(draft: string): void {
    this.draft = draft;
    this.#saveDraft();
  }

  /** The draft is cleared only once the message is saved. */
  async sendDraft(): Promise<void> {
    const text = this.draft;
    if (!text.trim() || !(await this.send(text, this.editing?.message))) return;
    const typedSince = this.draft.startsWith(text) ? this.draft.slice(text.length) : this.draft;
    this.type((this.editing?.setAside ?? "") + typedSince);
    this.editing = null;
  }

  async send(text: string, replaces: MessageId | null = null): Promise<boolean> {
    if (this.#sending) return false;
    this.#sending = true;
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const sent = await this.#startTurn((id) => api.send(id, { text, key, replaces }));
    this.#sending = false;
    return sent;
  }

  retry(attempt: AttemptId | null): void {
    void this.#startTurn((id) => api.retry(id, attempt));
  }

  keepText(attempt: AttemptId): void {
    void this.#act((id) => api.keepText(id, attempt));
  }

  steer(command: Command): void {
    void this.#act((id) => api.steer(id, command));
  }

  change(options: Partial<Options>): void {
    const head = this.head;
    if (head) void this.#act((id) => api.setOptions(id, { ...head.options, ...options }));
  }

  edit(message: MessageId): void {
    const item = this.entries.find(({ item }) => item.is === "user" && item.id === message)?.item;
    if (item?.is !== "user") return;
    this.editing = { message, setAside: this.editing?.setAside ?? this.draft };
    this.draft = item.text;
  }

  cancelEdit(): void {
    if (this.editing) this.type(this.editing.setAside);
    this.editing = null;
  }

  async #startTurn(start: (id: ConversationId) => Promise<void>): Promise<boolean> {
    const started = await this.#act(start);
    if (started) this.turns++;
    return started;
  }

  async #act(work: (id: ConversationId) => Promise<void>): Promise<boolean> {
    if (this.#id === null) await this.open();
    const id = this.#id;
    if (id === null) return false;
    problem.message = null;
    return reporting(() => work(id));
  }

  /** Asks for one patch a frame, and for none while nothing changes. */
  async #follow(serial: number): Promise<void> {
    this.#serial = serial;
    for (
      let patch = await api.nextPatch(serial);
      patch && serial === this.#serial;
      patch = await api.nextPatch(serial)
    ) {
      this.#apply(patch);
      await new Promise(requestAnimationFrame);
    }
  }

  #apply(patch: Patch): void {
    this.head = patch.head ?? this.head;
    this.conversations = patch.conversations ?? this.conversations;
    if (String(patch.busy) !== String(this.busy)) this.busy = patch.busy;
    if (JSON.stringify(patch.phase) !== JSON.stringify(this.phase)) this.phase = patch.phase;
    [this.live, this.capturesRevision] = [patch.live, patch.captures];
    if (patch.problem && patch.problem !== this.#unsaved) problem.message = patch.problem;
    this.#unsaved = patch.problem;
    this.entries.splice(patch.length);
    for (const edit of patch.edits) {
      const item = this.entries[edit.at]?.item;
      if (edit.is === "put") this.entries[edit.at] = edit.entry;
      else if (item && "text" in item) item.text += edit.text;
    }
    this.revision++;
  }
}

export const chat = new Chat();
