// The widths of the side panes, and whether each is folded away.

import { api } from "../backend/api";
import type { PaneLayout } from "../backend/types/PaneLayout";
import { coalesce } from "../timing/coalesce";

export type Pane = "sidebar" | "inspector";

/** The window must be drawn even when Rust cannot be asked, if only to say so. */
const FALLBACK: PaneLayout = { sidebar: 0.156, inspector: 0.43, sidebar_folded: false, inspector_folded: false };

class Panes {
  /** Null until it has been read, so that the panes do not jump. */
  layout: PaneLayout | null = $state.raw(null);
  /** The inspector is folded only to make room, until the user asks for it. This is not saved. */
  makesRoom: boolean = $state(false);
  readonly #save = coalesce(async () => {
    if (this.layout) await api.setLayout({ layout: this.layout }).catch(() => undefined);
  });

  async load(): Promise<void> {
    this.layout = await api.layout({}).catch(() => FALLBACK);
  }

  isFolded(pane: Pane): boolean {
    return (pane === "inspector" && this.makesRoom) || (this.layout?.[`${pane}_folded`] ?? false);
  }

  change(change: Partial<PaneLayout>): void {
    if (this.layout) this.layout = { ...this.layout, ...change };
    this.#save();
  }

  toggle(pane: Pane): void {
    this.change({ [`${pane}_folded`]: !this.isFolded(pane) });
    if (pane === "inspector") this.makesRoom = false;
  }
}

export const panes = new Panes();
