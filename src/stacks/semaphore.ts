import { Concurrency } from "../providers/concurrency.js";

/** Each stack runs its own providers, and the large ones take half a gigabyte each. */
export const STACKS_AT_ONCE = 4;

/** Bounds how many stacks are worked on together. */
export class Semaphore {
  private readonly slots: Concurrency;

  constructor(atOnce = STACKS_AT_ONCE) {
    this.slots = new Concurrency({ parallelism: atOnce });
  }

  take<T>(work: () => Promise<T>): Promise<T> {
    return this.slots.run("stacks", {}, work);
  }
}
