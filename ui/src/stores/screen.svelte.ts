// Where the user is. Only `navigation.ts` goes from one kind of screen to another.

import type { CaptureId } from "../backend/types/CaptureId";
import type { ConversationId } from "../backend/types/ConversationId";
import type { DemoFile } from "../backend/types/DemoFile";
import type { ExchangeId } from "../backend/types/ExchangeId";
import type { CaptureFilter } from "../backend/types/CaptureFilter";
import { TabValue } from "./tabValue";

export interface CaptureScreen {
  is: "capture";
  id: CaptureId;
  /** Null until its rows have shown which suits it. */
  view: "run" | "table" | null;
  selected: ExchangeId | null;
  filter: CaptureFilter;
  /** A running tap shows its latest exchange until the user picks one. */
  follows: boolean;
}

export interface DemoScreen {
  is: "demo";
  /** Null for one that was imported, which cannot be opened again. */
  file: DemoFile | null;
  /** The one that it stands at or is playing to. */
  beat: number;
  presenting: boolean;
}

export type Page = { is: "chat" } | CaptureScreen | DemoScreen;

/** A conversation stays open behind a capture or a demo. It is null only until the first one has been opened. */
export type Screen = Page & { conversation: ConversationId | null };

class CurrentScreen {
  #value: Screen = $state.raw({ is: "chat", conversation: null });
  readonly #kept = new TabValue<Screen>("screen");

  readonly conversation: ConversationId | null = $derived(this.#value.conversation);
  readonly capture: CaptureScreen | null = $derived(this.#value.is === "capture" ? this.#value : null);
  readonly demo: DemoScreen | null = $derived(this.#value.is === "demo" ? this.#value : null);
  readonly isChat: boolean = $derived(this.#value.is === "chat");
  readonly isCapture: boolean = $derived(this.capture !== null);
  readonly isDemo: boolean = $derived(this.demo !== null);
  readonly isPresenting: boolean = $derived(this.demo?.presenting ?? false);

  get value(): Screen {
    return this.#value;
  }

  /** Where this tab was before it was reloaded. */
  kept(): Screen | null {
    return this.#kept.read();
  }

  show(page: Page): void {
    this.#set({ ...page, conversation: this.conversation });
  }

  setConversation(conversation: ConversationId): void {
    this.#set({ ...this.#value, conversation });
  }

  changeCapture(change: Partial<Omit<CaptureScreen, "is" | "id">>): void {
    if (this.capture) this.show({ ...this.capture, ...change });
  }

  changeDemo(change: Partial<Omit<DemoScreen, "is" | "file">>): void {
    if (this.demo) this.show({ ...this.demo, ...change });
  }

  #set(value: Screen): void {
    this.#value = value;
    this.#kept.write(value);
  }
}

export const screen = new CurrentScreen();
