// Asks for the inspector's view and its panes' lines in one request.

import type { AttemptId } from "../backend/types/AttemptId";
import type { Look } from "../backend/types/Look";
import type { Seek } from "../backend/types/Seek";
import type { Sight } from "../backend/types/Sight";
import { followers } from "../lines/followers";
import { focus } from "./focus.svelte";

/** The request, and what shows its answer. */
export type Errand = [Look, (sight: Sight) => void];

export function lookAt(attempt: AttemptId, seek: Seek): Errand {
  const asking = [...followers].flatMap((follower) => {
    const request = follower.request(seek !== "now" && focus.until === null);
    return request ? [{ follower, request }] : [];
  });
  const show = ({ view, pages }: Sight): void => {
    for (const follower of followers) follower.brought = null;
    for (const [at, { follower, request }] of asking.entries()) {
      const page = pages[at];
      if (page) follower.brought = [{ ...request, until: view.moment.until }, page];
    }
    focus.view = view;
  };
  return [{ attempt, seek, pages: asking.map(({ request }) => request) }, show];
}
