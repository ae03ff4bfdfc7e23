// What the user has chosen in each resend. A connection is never chosen for them.

import { api } from "../backend/api";
import type { CaptureId } from "../backend/types/CaptureId";
import type { ExchangeId } from "../backend/types/ExchangeId";
import type { ResendChoices } from "../backend/types/ResendChoices";
import type { VariantId } from "../backend/types/VariantId";
import { inspector } from "./inspector.svelte";
import { refreshCaptures, showCapture } from "./navigation";
import { problem, reporting } from "./problem.svelte";

interface ResendState extends ResendChoices {
  /** The variant whose details are on show, and which of its cards if it has several. */
  shown: { variant: VariantId; key: string | null } | null;
}

const USUAL_TIMES = 10;
const states: Record<CaptureId, ResendState> = {};

/** It lasts while the user is on other screens. */
export function resendState(capture: CaptureId): ResendState {
  const fresh: ResendState = $state({ route: null, times: USUAL_TIMES, left_out: [], shown: null });
  return (states[capture] ??= fresh);
}

export async function resendInspected(): Promise<void> {
  if (inspector.exchange !== null) await resend(inspector.exchange);
}

/** Opens a resend of an exchange. Nothing is sent yet. */
export async function resend(exchange: ExchangeId): Promise<void> {
  await reporting(async () => {
    const capture = await api.beginResend({ exchange });
    await refreshCaptures();
    problem.message = null;
    showCapture(capture);
  });
}
