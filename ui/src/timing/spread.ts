// Work that can wait a few frames, so that no frame has all of it. Each function returns what calls the work off.

const LIGHT_A_FRAME = 3;
const heavy = new Set<() => void>();
const light = new Set<() => void>();
let isRunning = false;

async function run(): Promise<void> {
  isRunning = true;
  while (heavy.size + light.size > 0) {
    await new Promise(requestAnimationFrame);
    const [queue, count] = heavy.size > 0 ? [heavy, 1] : [light, LIGHT_A_FRAME];
    for (const work of [...queue].slice(0, count)) {
      queue.delete(work);
      work();
    }
  }
  isRunning = false;
}

function add(queue: Set<() => void>, work: () => void): () => void {
  queue.add(work);
  if (!isRunning) void run();
  return () => queue.delete(work);
}

export const inOwnFrame = (work: () => void): (() => void) => add(heavy, work);

export const inSpareFrame = (work: () => void): (() => void) => add(light, work);
