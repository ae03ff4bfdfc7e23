import type { Severity } from "../backend/types/Severity";
import type { Tone } from "../backend/types/Tone";

export const TONES: Record<Severity, Tone> = { error: "bad", warning: "live", note: "quiet" };

export function gravestTone(findings: { severity: Severity }[]): Tone {
  const has = (wanted: Severity): boolean => findings.some(({ severity }) => severity === wanted);
  return TONES[(["error", "warning"] as const).find(has) ?? "note"];
}
