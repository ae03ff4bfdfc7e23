import type { Tone } from "../backend/types/Tone";

/** An item of a menu. */
export interface Choice {
  text: string;
  detail?: string;
  chosen?: boolean;
  disabled?: boolean;
  tone?: Tone;
  pick: () => unknown;
}
