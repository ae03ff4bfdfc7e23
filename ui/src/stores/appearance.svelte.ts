// The theme and the size of a chat's text. The tokens follow two attributes of the page.

import { api } from "../backend/api";
import { platform } from "../backend/platform";
import type { Appearance } from "../backend/types/Appearance";
import type { TextSize } from "../backend/types/TextSize";
import { reporting } from "./problem.svelte";
import { saves } from "./saves";

/** From the smallest up. */
export const TEXT_SIZES: Record<TextSize, string> = {
  small: "Small",
  medium: "Medium",
  large: "Large",
  larger: "Larger",
  largest: "Largest",
};

class CurrentAppearance {
  value: Appearance = $state.raw({ theme: "system", text_size: "medium" });

  /** A data folder that cannot be read is reported by others. */
  async load(): Promise<void> {
    this.#show(await saves.run(() => api.appearance({})).catch(() => this.value));
  }

  change(change: Partial<Appearance>): void {
    const appearance = { ...this.value, ...change };
    this.#show(appearance);
    void reporting(async () => {
      await saves.run(() => api.setAppearance({ appearance }));
      if (change.theme) await platform.setTheme(change.theme);
    });
  }

  stepTextSize(by: 1 | -1): void {
    const sizes = Object.keys(TEXT_SIZES) as TextSize[];
    const next = sizes[sizes.indexOf(this.value.text_size) + by];
    if (next) this.change({ text_size: next });
  }

  #show(appearance: Appearance): void {
    this.value = appearance;
    Object.assign(document.documentElement.dataset, { theme: appearance.theme, textSize: appearance.text_size });
  }
}

export const appearance = new CurrentAppearance();
