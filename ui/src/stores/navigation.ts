// Going from one screen to another, with all that has to be saved, stopped or fetched on the way.

import { api } from "../backend/api";
import { isNotFound } from "../backend/error";
import { platform } from "../backend/platform";
import type { CaptureId } from "../backend/types/CaptureId";
import type { ConversationId } from "../backend/types/ConversationId";
import type { DemoFile } from "../backend/types/DemoFile";
import type { DemoView } from "../backend/types/DemoView";
import type { ExchangeId } from "../backend/types/ExchangeId";
import type { MessageId } from "../backend/types/MessageId";
import { captures, NO_FILTER } from "./captures.svelte";
import { chat } from "./chat.svelte";
import { comparison } from "./comparison.svelte";
import { composer } from "./composer.svelte";
import { demoPlayer } from "./demoPlayer.svelte";
import { dialog } from "./dialog.svelte";
import { problem, reporting } from "./problem.svelte";
import { readingPlace } from "./readingPlace";
import { saves } from "./saves";
import { type Page, type Screen, screen } from "./screen.svelte";

/** How far below the top of the view a message that was jumped to lies. */
export const JUMP_OFFSET = 60;

/** With no `id`, opens the conversation that was open last. It opens at `message`, or else where it was left. */
export function openChat(id: ConversationId | null = null, message: MessageId | null = null): Promise<boolean> {
  return reporting(async () => {
    await loadConversation(id, message);
    showChat();
  });
}

export function openBlankChat(): Promise<boolean> {
  return reporting(async () => {
    await loadConversation(await saves.run(() => api.blankConversation({})), null);
    showChat();
  });
}

/** Goes to the next conversation in the sidebar, or with -1 to the one before. */
export function stepThroughChats(by: 1 | -1): void {
  const at = chat.conversations.findIndex(({ id }) => id === screen.conversation);
  const next = chat.conversations[at + by];
  if (next) void openChat(next.id);
}

/** Goes back to the conversation that is open behind a capture or a demo. */
export function showChat(): void {
  leaveFor({ is: "chat" });
}

export function showCapture(id: CaptureId): void {
  const follows = captures.list.some((capture) => capture.id === id && capture.running);
  leaveFor({ is: "capture", id, view: null, selected: null, filter: NO_FILTER, follows });
}

/** Opens a capture that a search has found, at the exchange that matched if one did. */
export async function showFoundCapture(id: CaptureId, exchange?: ExchangeId): Promise<void> {
  await refreshCaptures();
  if (!captures.list.some((capture) => capture.id === id)) return;
  showCapture(id);
  if (exchange !== undefined) captures.reveal(exchange);
}

/** Reads the captures again, and leaves the open one if it is gone. */
export async function refreshCaptures(): Promise<void> {
  const isLoaded = await reporting(() => captures.load());
  if (isLoaded && screen.isCapture && !captures.current) showChat();
}

/** Rejects with the reason if the file is no demo. */
export async function playDemo(file: DemoFile): Promise<void> {
  await demoPlayer.play(file);
  showDemo(file);
}

export async function showImportedDemo(view: DemoView): Promise<void> {
  await demoPlayer.adopt(view);
  showDemo(null);
}

export function present(presenting: boolean): void {
  if (!screen.demo || screen.isPresenting === presenting) return;
  screen.changeDemo({ presenting });
  void reporting(() => platform.present(presenting));
}

/** Opens a screen that Rust knows nothing of: at the start, after a reload, or after a connection was lost for long. */
export async function restore(wanted: Screen | null): Promise<void> {
  if (wanted?.is === "capture") screen.show(wanted);
  await reporting(() => loadConversationOrBlank(wanted?.conversation ?? null));
  if (wanted?.is === "capture") await refreshCaptures();
  if (wanted?.is !== "demo") return;
  if (!wanted.file) return showChat();
  await playDemo(wanted.file).catch(showChat);
  await demoPlayer.steer({ beat: wanted.beat });
}

async function loadConversationOrBlank(id: ConversationId | null): Promise<void> {
  try {
    await loadConversation(id, null);
  } catch (error) {
    if (id === null || !isNotFound(error)) throw error;
    await leaveDeletedChat();
  }
}

/** For when another tab has deleted the open conversation. What was typed goes along to a new chat. */
export async function leaveDeletedChat(): Promise<void> {
  composer.detachFromConversation();
  await loadConversation(await api.blankConversation({}), null);
  problem.message = "The chat that was open here has been deleted, so this is a new one.";
}

chat.onNotFound = async () => {
  const id = screen.conversation;
  const isDeleted = await api.openConversation({ id }).then(() => false, isNotFound);
  if (isDeleted && id === screen.conversation) await reporting(leaveDeletedChat);
};

async function loadConversation(wanted: ConversationId | null, message: MessageId | null): Promise<void> {
  await composer.save().catch(() => undefined);
  await readingPlace.save();
  if (wanted !== null && message !== null) await api.switchTo({ id: wanted, message });
  const revision = composer.revision;
  const { id, draft, edit, scroll } = await api.openConversation({ id: wanted });
  // What was typed into this same conversation meanwhile is newer than Rust's answer.
  if (id !== screen.conversation || revision === composer.revision) composer.load({ id, draft, edit });
  if (id !== screen.conversation || message !== null) comparison.close();
  screen.setConversation(id);
  problem.message = null;
  chat.found = message;
  chat.watchAt(message === null ? scroll : [message, JUMP_OFFSET]);
}

function showDemo(file: DemoFile | null): void {
  screen.show({ is: "demo", file, beat: 0, presenting: screen.isPresenting });
  dialog.close("demos");
  problem.message = null;
}

function leaveFor(page: Page): void {
  if (screen.isDemo) {
    present(false);
    demoPlayer.stop();
  }
  screen.show(page);
}
