import type { AppError } from "./types/AppError";

/** A `javascript:` link would run as this page, with its secret. */
export async function openLink(link: string): Promise<void> {
  if (!/^(https?|mailto):/i.test(link)) {
    throw { kind: "invalid", message: "Only web and mail links are opened." } satisfies AppError;
  }
  window.open(link, "_blank", "noopener,noreferrer");
}
