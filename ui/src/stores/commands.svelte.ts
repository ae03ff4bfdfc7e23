// Carries out the commands of the menus, the palette and the shortcuts. Rust has their list.

import { api } from "../backend/api";
import { platform } from "../backend/platform";
import type { MenuCommand } from "../backend/types/MenuCommand";
import type { MessageId } from "../backend/types/MessageId";
import { appearance } from "./appearance.svelte";
import { chat } from "./chat.svelte";
import { attach, beginEdit, regenerate, steer } from "./chatActions";
import { deleteConversation, exportConversation, togglePin } from "./conversationActions";
import { dialog } from "./dialog.svelte";
import { finder } from "./finder.svelte";
import { goToNextFinding } from "./findings";
import { leaveField } from "./formDrafts.svelte";
import { importer } from "./importer.svelte";
import { inspector } from "./inspector.svelte";
import { openBlankChat, openChat, showChat, stepThroughChats } from "./navigation";
import { panes } from "./panes.svelte";
import { reporting } from "./problem.svelte";
import { resendInspected } from "./resend.svelte";
import { screen } from "./screen.svelte";
import { isShortcut, shortcutLabel } from "./shortcuts";
import { trash } from "./trash.svelte";

function focusInChat(selector: string): void {
  showChat();
  requestAnimationFrame(() => document.querySelector<HTMLElement>(selector)?.focus());
}

/** The open chat's comes first. In another chat the call is shown, and has to be read before it takes a key. */
function goToWaitingCall(): void {
  const [other] = chat.asking;
  if (other !== undefined && !chat.asking.some((id) => id === screen.conversation)) {
    void openChat(other).then((isOpen) => isOpen && chat.watchAt(null));
  } else {
    focusInChat("[data-waiting]");
  }
}

function withLastPrompt(work: (prompt: MessageId) => unknown): void {
  const prompt = chat.entries.findLast(({ item }) => item.is === "user")?.message;
  if (prompt && !chat.header?.later) work(prompt);
}

function togglePalette(): void {
  if (dialog.get("palette")) dialog.close("palette");
  else dialog.open({ is: "palette" });
}

function saveAsDemo(): void {
  if (chat.header) dialog.open({ is: "saveDemo", of: { conversation: chat.header.id }, title: chat.header.title });
}

function share(): void {
  const { header } = chat;
  if (header) dialog.open({ is: "share", of: { recordings: { conversation: header.id } }, title: header.title });
}

const HANDLERS: Record<string, () => unknown> = {
  new: openBlankChat,
  import: () => importer.openDialog(),
  tap: () => dialog.open({ is: "tap" }),
  resend: resendInspected,
  demos: () => dialog.open({ is: "demos" }),
  settings: () => dialog.open({ is: "settings", page: "connections" }),
  servers: () => dialog.open({ is: "settings", page: "servers" }),
  mocks: () => dialog.open({ is: "settings", page: "mocks" }),
  "undo-delete": () => trash.undoLast(),
  compose: () => focusInChat("[aria-label=Message]"),
  attach: () => reporting(async () => attach(await platform.pickFiles("Attach files"))),
  find: () => finder.open(),
  stop: () => steer("stop"),
  regenerate: () => withLastPrompt(regenerate),
  edit: () => withLastPrompt(beginEdit),
  approve: goToWaitingCall,
  rename: () => dialog.open({ is: "rename" }),
  pin: togglePin,
  share,
  "export-markdown": () => exportConversation("markdown"),
  "export-html": () => exportConversation("html"),
  "export-json": () => exportConversation("json"),
  "save-demo": saveAsDemo,
  delete: deleteConversation,
  palette: togglePalette,
  sidebar: () => panes.toggle("sidebar"),
  inspector: () => panes.toggle("inspector"),
  appearance: () => dialog.open({ is: "settings", page: "appearance" }),
  larger: () => appearance.stepTextSize(1),
  smaller: () => appearance.stepTextSize(-1),
  "next-finding": () => goToNextFinding(false),
  "previous-finding": () => goToNextFinding(true),
  previous: () => stepThroughChats(-1),
  next: () => stepThroughChats(1),
};

class Commands {
  list: MenuCommand[] = $state.raw([]);

  async load(): Promise<void> {
    this.list = await api.commands({});
  }

  isAvailable(id: string): boolean {
    const needs = this.#find(id)?.needs ?? "nothing";
    const { isChat: chat, isCapture: capture } = screen;
    const exchange = inspector.exchange !== null && !screen.isDemo;
    return { nothing: true, chat, capture, exchange, title: !screen.isDemo, deletion: trash.last !== undefined }[needs];
  }

  /** Such as `Ctrl K`, or empty if it has no key. */
  shortcut(id: string): string {
    const key = this.#find(id)?.key;
    return key ? shortcutLabel(key) : "";
  }

  run(id: string): void {
    if (!this.isAvailable(id)) return;
    leaveField();
    void HANDLERS[id]?.();
  }

  runShortcut(event: KeyboardEvent): void {
    if (!event.ctrlKey && !event.metaKey && !event.altKey) return;
    const command = this.list.find(({ key }) => key !== null && isShortcut(event, key));
    if (!command) return;
    // Away from a chat, a browser keeps its own find.
    if (command.id !== "find" || this.isAvailable("find")) event.preventDefault();
    this.run(command.id);
  }

  #find(id: string): MenuCommand | undefined {
    return this.list.find((command) => command.id === id);
  }
}

export const commands = new Commands();
