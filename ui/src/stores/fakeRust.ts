// Stands in for the transport in the stores' tests. It answers each request as its test has told it to.

import { vi } from "vitest";

import type { Platform, UserFile } from "../backend/platform";
import type { AppError } from "../backend/types/AppError";
import type { Patch } from "../backend/types/Patch";
import type { Request } from "../backend/types/Request";
import type { Responses } from "../backend/types/Responses";

type Name = Request["name"];
type Args<N extends Name> = Extract<Request, { name: N }>["args"];
type Handler<N extends Name> = (args: Args<N>) => Responses[N] | Promise<Responses[N]>;

export const FIRST_CHAT = 1;
export const BLANK_CHAT = 99;

export const never = <T>(): Promise<T> => new Promise(() => undefined);

export function refuse(kind: AppError["kind"], message: string): Promise<never> {
  return Promise.reject({ kind, message } satisfies AppError);
}

/** A patch that changes only what is given. */
export function patchOf(parts: Partial<Patch>): Responses["nextPatch"] {
  const unchanged = { header: null, conversations: null, busy: [], asking: [], captures: 0, live: null, problem: null };
  return { patch: { ...unchanged, phase: { is: "idle" }, length: 0, edits: [], ...parts }, inspected: null };
}

export class FakeRust {
  readonly requests: Request[] = [];
  readonly drafts = new Map<number, string>();
  /** The paths of the uploads that have not been removed. */
  readonly uploads = new Set<string>();
  readonly #handlers = new Map<Name, (args: never) => unknown>();

  constructor() {
    sessionStorage.clear();
    this.on("openConversation", ({ id }) => {
      id ??= FIRST_CHAT;
      return { id, draft: this.drafts.get(id) ?? "", edit: null, scroll: null };
    });
    this.keepDrafts();
    this.on("blankConversation", () => BLANK_CHAT);
    this.on("watch", () => this.sent("watch").length);
    this.on("nextPatch", never);
    this.on("captures", () => ({ captures: [], listeners: [], armed: null }));
    this.on("appearance", () => ({ theme: "system", text_size: "medium" }));
    this.on("deletions", () => []);
  }

  keepDrafts(): void {
    this.on("setDraft", ({ id, draft }) => {
      this.drafts.set(id, draft);
      return null;
    });
  }

  /** A request with no handler is answered with null. */
  on<N extends Name>(name: N, handler: Handler<N>): void {
    this.#handlers.set(name, handler);
  }

  /** Answers the next requests with these, in turn, and leaves later ones waiting. */
  inTurn<N extends Name>(name: N, ...handlers: Handler<N>[]): void {
    this.on(name, (args) => handlers.shift()?.(args) ?? never());
  }

  /** The arguments of each such request so far. */
  sent<N extends Name>(name: N): Args<N>[] {
    return this.requests.filter((request) => request.name === name).map(({ args }) => args as Args<N>);
  }

  file(name: string): UserFile {
    const path = `/uploads/${name}`;
    const stage: UserFile["stage"] = async () => {
      this.uploads.add(path);
      return { path, release: async () => void this.uploads.delete(path) };
    };
    return { name, uploadBytes: 10, stage };
  }

  /** Loads the page, or reloads it: every store starts afresh, and only the tab's storage is kept. */
  // eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- it is the sum of these modules' types
  async loadPage(overrides: Partial<Platform> = {}) {
    vi.resetModules();
    const { setPlatform } = await import("../backend/platform");
    setPlatform({ ...this.#platform(), ...overrides });
    const page = {
      ...(await import("./captures.svelte")),
      ...(await import("./chat.svelte")),
      ...(await import("./chatActions")),
      ...(await import("./commands.svelte")),
      ...(await import("./composer.svelte")),
      ...(await import("./demoPlayer.svelte")),
      ...(await import("./dialog.svelte")),
      ...(await import("./importer.svelte")),
      ...(await import("./inspector.svelte")),
      ...(await import("./navigation")),
      ...(await import("./problem.svelte")),
      ...(await import("./screen.svelte")),
      ...(await import("./trash.svelte")),
      ...(await import("./uploads.svelte")),
    };
    page.composer.recover();
    await page.restore(page.screen.kept());
    return page;
  }

  #platform(): Platform {
    return {
      origin: null,
      tabStorage: sessionStorage,
      reservedKeys: [],
      keepsContextMenu: false,
      pickFolder: null,
      request: async (request) => {
        this.requests.push(request);
        return this.#handlers.get(request.name)?.(request.args as never) ?? null;
      },
      listen: () => undefined,
      launchFiles: async () => [],
      pickFiles: async () => [],
      save: async () => true,
      openLink: async () => undefined,
      present: async () => undefined,
      setTheme: async () => undefined,
    };
  }
}
