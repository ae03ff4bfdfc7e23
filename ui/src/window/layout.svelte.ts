// The widths of the side panes, and whether each is folded away.

import { api } from "../backend/api";
import { coalesce } from "../backend/coalesce";
import type { Layout } from "../backend/types/Layout";

class Panes {
  /** Null until it has been read, so that the panes do not jump. */
  layout: Layout | null = $state.raw(null);
  #save = coalesce(async () => this.layout && api.setLayout(this.layout).catch(() => undefined));

  async load(): Promise<void> {
    this.layout = await api
      .layout()
      .catch(() => ({ sidebar: 0.156, inspector: 0.43, sidebar_folded: false, inspector_folded: false }));
  }

  change(change: Partial<Layout>): void {
    if (this.layout) this.layout = { ...this.layout, ...change };
    this.#save();
  }

  toggle(pane: "sidebar" | "inspector"): void {
    this.change({ [`${pane}_folded`]: !this.layout?.[`${pane}_folded`] });
  }
}

export const panes = new Panes();
