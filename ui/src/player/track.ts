// Looks things up in lists that are in order.

/** How many items come before the first for which `holds` does not. */
export function countWhile<T>(items: readonly T[], holds: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The position of the entry that holds at this moment, or -1 before the first. */
export function positionAt(track: readonly (readonly [number, ...unknown[]])[], moment: number): number {
  return countWhile(track, ([from]) => from <= moment) - 1;
}

export function valueAt<T>(track: readonly [number, T][], moment: number): T | undefined {
  return track[positionAt(track, moment)]?.[1];
}

/** Where each of these lengths starts when they are put end to end, and where the last ends. */
export function startsOf(lengths: readonly number[]): number[] {
  let end = 0;
  return [0, ...lengths.map((length) => (end += length))];
}
