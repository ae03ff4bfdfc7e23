import type { Severity } from "../backend/types/Severity";
import type { Tone } from "../backend/types/Tone";

export const TONES: Record<Severity, Tone> = { error: "bad", warning: "live", note: "quiet" };
