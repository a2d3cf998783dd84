import pLimit from 'p-limit';

/** Runs asynchronous work one piece at a time, in the order in which it came. */
export type Mutex = <T>(work: () => Promise<T>) => Promise<T>;

export function createMutex(): Mutex {
  return pLimit(1);
}

/** As a mutex, but for `width` pieces at a time. */
export function limitTo(width: number): Mutex {
  return pLimit(width);
}

/** Works on at most `width` items at once. After a failure it starts no more, and throws once all have ended. */
export async function inParallel<T>(
  items: Iterable<T>,
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const errors: unknown[] = [];
  await pLimit(width).map([...items], async (item) => {
    if (errors.length === 0) await work(item).catch((error: unknown) => errors.push(error));
  });
  if (errors.length > 0) throw errors[0];
}
