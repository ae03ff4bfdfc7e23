// Steps through the exchanges of the open capture that have a warning or an error.

import { api } from "../backend/api";
import { Queue } from "../timing/queue";
import { captures } from "./captures.svelte";
import { inspector } from "./inspector.svelte";
import { reporting } from "./problem.svelte";

/** Each step starts where the one before it ended, however fast the key is pressed. */
const steps = new Queue();

export function goToNextFinding(backwards: boolean): Promise<boolean> {
  const capture = captures.current?.id;
  const step = async (): Promise<void> => {
    if (capture === undefined) return;
    const found = await api.nextFinding({ capture, from: captures.selected, backwards });
    if (found === null || captures.current?.id !== capture) return;
    captures.reveal(found.exchange);
    inspector.show(found.exchange, found.about_request ? "request" : "findings");
  };
  return reporting(() => steps.run(step));
}
