// The last thing that the backend refused, shown above the composer until it is dismissed or outdated.

export const problem: { message: string | null } = $state({ message: null });

/** Runs `work`, and shows its error if it fails. Resolves to whether it succeeded. */
export async function reporting(work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    problem.message = String(error);
    return false;
  }
}
