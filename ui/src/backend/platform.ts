// All that differs between the desktop's window and a browser. One implementation is chosen at the start.

import type { Export } from "./types/Export";
import type { Request } from "./types/Request";
import type { Theme } from "./types/Theme";

/** A file that the user picked or dropped. */
export interface UserFile {
  name: string;
  /** A browser hands over a dropped folder as its files. */
  isFromFolder?: boolean;
  /** How much has to be uploaded before Rust can read it. */
  uploadBytes: number;
  /** Puts it where Rust can read it. `sent` hears how many bytes have gone. */
  stage(sent: (bytes: number) => void, cancel: AbortSignal): Promise<StagedFile>;
}

export interface StagedFile {
  path: string;
  /** Removes the copy, if one was made. It never rejects. */
  release(): Promise<void>;
}

/** `expired` is final: the server was started again, at an address with a new secret. */
export type ServerStatus = "connected" | "reconnecting" | "expired";

export interface PlatformEvents {
  /** An item of the native menu was picked. */
  command(id: string): void;
  /** A second start has handed its files over. */
  open(files: UserFile[]): void;
  /** `x` and `y` are where, in the page's own pixels. */
  drop(files: UserFile[], x: number, y: number): void;
  serverStatus(status: ServerStatus): void;
  /** Rust no longer knows what this page had open. */
  forgotten(): void;
  /** The user left full screen by the platform's own means. */
  leftFullScreen(): void;
}

export interface Platform {
  /** Where an MCP server's sign-in page should send the user back to, if not to a port of Rust's own. */
  readonly origin: string | null;
  /** Outlasts a reload, and belongs to one tab. */
  readonly tabStorage: Storage | null;
  /** The keys that it keeps for itself when they are pressed with Ctrl or Command. */
  readonly reservedKeys: readonly string[];
  /** It has a context menu of its own, which serves text better than ours. */
  readonly keepsContextMenu: boolean;
  /** Null where there is no dialog for the folders of Rust's machine. */
  readonly pickFolder: (() => Promise<string | null>) | null;

  request(request: Request): Promise<unknown>;
  listen(events: PlatformEvents): void;
  /** The files that the program was started with. They are handed over once. */
  launchFiles(): Promise<UserFile[]>;
  pickFiles(title: string): Promise<UserFile[]>;
  /** Resolves to false if the user cancels. */
  save(what: Export): Promise<boolean>;
  openLink(link: string): Promise<void>;
  present(on: boolean): Promise<void>;
  /** For what is around the page. */
  setTheme(theme: Theme): Promise<void>;
}

export let platform: Platform;

export function setPlatform(chosen: Platform): void {
  platform = chosen;
}
