import { systemClock, type Clock } from "../base/clock.js";

/** The promise's result, or undefined when it takes longer. Leaves no timer behind. */
export function within<T>(ms: number, promise: Promise<T>, clock: Clock = systemClock): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(ms, () => resolve(undefined));
    promise.finally(cancel).then(resolve, reject);
  });
}
