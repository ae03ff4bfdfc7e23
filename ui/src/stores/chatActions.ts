// What the user can do inside the open conversation. Each shows its own failure.

import { api } from "../backend/api";
import { messageOf } from "../backend/error";
import type { UserFile } from "../backend/platform";
import type { Attachment } from "../backend/types/Attachment";
import type { TurnCommand } from "../backend/types/TurnCommand";
import type { ConversationId } from "../backend/types/ConversationId";
import type { MessageId } from "../backend/types/MessageId";
import type { ModelChoice } from "../backend/types/ModelChoice";
import { chat } from "./chat.svelte";
import { comparison } from "./comparison.svelte";
import { composer } from "./composer.svelte";
import { JUMP_OFFSET, openChat } from "./navigation";
import { problem, reporting } from "./problem.svelte";
import { readingPlace } from "./readingPlace";
import { saves } from "./saves";
import { screen } from "./screen.svelte";
import { uploads } from "./uploads.svelte";

type ChatWork = (id: ConversationId) => Promise<unknown>;

/** The conversations whose message is on its way. */
const sending = new Set<ConversationId>();
/** The last prompt that failed. It may have arrived all the same, so it goes again under the same key. */
let unconfirmed: { prompt: string; key: string } | null = null;

/** Runs `work` on the open conversation. Resolves to whether it succeeded. */
export async function inChat(work: ChatWork): Promise<boolean> {
  if (screen.conversation === null) await openChat();
  const id = screen.conversation;
  if (id === null) return false;
  problem.message = null;
  return reporting(() => work(id));
}

/** Runs `start` on the open conversation, and goes to where the reply will be. */
export function startTurn(start: ChatWork): Promise<boolean> {
  return inChat(async (id) => {
    await start(id);
    if (id !== screen.conversation) return;
    chat.turnsStarted++;
    readingPlace.goToEnd();
  });
}

/** Resolves to whether it was sent. */
export async function send(text: string, replaces: MessageId | null = null): Promise<boolean> {
  let isSent = false;
  await startTurn(async (id) => {
    if (sending.has(id)) return;
    sending.add(id);
    const prompt = JSON.stringify([id, text, replaces]);
    const key = unconfirmed?.prompt === prompt ? unconfirmed.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
    unconfirmed = { prompt, key };
    try {
      await composer.saveForSending();
      await api.send({ id, input: { text, key, replaces } });
      unconfirmed = null;
      isSent = true;
      comparison.close();
    } finally {
      sending.delete(id);
    }
  });
  return isSent;
}

/** The composer is cleared only once the message is saved. */
export async function sendDraft(): Promise<void> {
  if (!composer.canSend) return;
  const id = screen.conversation;
  const text = composer.text;
  const edited = composer.editing?.message ?? null;
  const isSent = await send(text, edited);
  // In a conversation that has been left meanwhile, Rust has cleared what was sent.
  if (isSent && (id === null || id === screen.conversation)) composer.clearSent(text, edited);
}

export function steer(command: TurnCommand): void {
  void inChat((id) => api.steer({ id, command }));
}

export function regenerate(prompt: MessageId): void {
  void startTurn(async (id) => {
    await api.regenerate({ id, prompt, choice: null });
    if (comparison.value?.prompt !== prompt) comparison.close();
  });
}

/** Has another model answer, beside the answer that starts with `reply`. */
export function regenerateBeside(prompt: MessageId, reply: MessageId, choice: ModelChoice): void {
  void startTurn(async (id) => {
    await api.regenerate({ id, prompt, choice });
    await comparison.open(id, prompt, reply);
  });
}

export function compare(prompt: MessageId, wanted: MessageId | null = null): void {
  void inChat(async (id) => {
    await comparison.open(id, prompt, wanted);
    if (wanted === null) chat.watchAt([prompt, JUMP_OFFSET]);
  });
}

/** Ends a comparison. */
export function goOnFrom(prompt: MessageId, reply: MessageId): void {
  void inChat(async (id) => {
    await api.goOnFrom({ id, reply });
    comparison.close();
    chat.watchAt([prompt, JUMP_OFFSET]);
  });
}

export async function beginEdit(message: MessageId): Promise<void> {
  if (message === composer.editing?.message) return;
  await inChat(async (id) => {
    const edit = await saves.run(() => api.beginEdit({ id, message }));
    if (id !== screen.conversation) return;
    void reporting(() => composer.save());
    composer.setEdit(edit);
  });
}

export function cancelEdit(): void {
  const message = composer.editing?.message;
  if (message === undefined) return;
  composer.setEdit(null);
  void inChat((id) => saves.run(() => api.endEdit({ id, message })));
}

/** `offset` is how far below the top of the view the turn in which the branches part should stay. */
export function switchBranch(message: MessageId, offset: number): void {
  void inChat(async (id) => {
    await api.switchTo({ id, message });
    comparison.close();
    chat.watchAt([message, Math.max(JUMP_OFFSET, offset)]);
  });
}

export async function attach(files: UserFile[]): Promise<void> {
  await inChat((id) => uploads.withPaths(files, (paths) => attachPaths(id, paths)));
}

/** Tries each file, and rejects with all that were refused. */
export async function attachPaths(id: ConversationId, paths: string[]): Promise<void> {
  const refusals: string[] = [];
  for (const path of paths) {
    await api.attachFile({ id, path }).catch((error) => refusals.push(messageOf(error)));
  }
  if (refusals.length > 0) throw new Error(refusals.join(" "));
}

export function detach(file: Attachment): void {
  const edit = composer.editing;
  if (edit?.attachments.includes(file)) {
    composer.setEdit({ ...edit, attachments: edit.attachments.filter((other) => other !== file) });
  } else {
    void inChat((id) => api.detach({ id, digest: file.digest }));
  }
}
