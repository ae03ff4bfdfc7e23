/** Wraps `work` so that it never overlaps itself. Calls made while it runs cause one more run afterwards. */
export function coalesce(work: () => Promise<unknown>): () => void {
  let running = false;
  let wanted = false;
  const drain = async (): Promise<void> => {
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
  return () => {
    wanted = true;
    if (!running) queueMicrotask(() => running || void drain());
  };
}
