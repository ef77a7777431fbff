// A fault is tied to an object and a try, not to the order of calls, so that every route meets the same ones.
import { CloudError, type Values } from "./cloud.js";
import type { MemoryProvider } from "./provider.js";

export type Action = "configure" | "read" | "create" | "update" | "delete" | "import" | "list" | "data" | "open";

/** `name` is the object's. It is the type for a listing, a data source or an ephemeral resource, or else the provider's. */
export type Call = Readonly<{ action: Action; name: string; type: string; place: string }>;

/** Stands in for a call. `proceed` makes the real one, and gives the object's attributes, or null for no object. */
export type Effect = (proceed: () => Promise<Values | null>, provider: MemoryProvider) => Promise<Values | null>;

/** `tries` count from 1. Without them, every try meets the fault. */
export type Fault = Readonly<{ action: Action; name: string; tries?: readonly number[]; effect: Effect }>;

export const failWith =
  (text: string): Effect =>
  () =>
    Promise.reject(new CloudError(text));

export const EFFECTS = {
  denied: failWith("status 403: permission denied"),
  unavailable: failWith("status 503: service unavailable"),
  throttled: failWith("status 429: too many requests"),
  inUse: failWith("InUse: something is still attached"),
  /** The call works, and then reports an error. A create leaves a tainted object. */
  async failsLate(proceed) {
    throw new CloudError("status 504: gateway timeout", { values: (await proceed()) ?? undefined });
  },
  /** This process's sign-in ends for good. A new process has a new one. */
  expired(proceed, provider) {
    provider.expired = true;
    return proceed();
  },
  crashBefore: async (_, provider) => provider.crash(),
  async crashAfter(proceed, provider) {
    await proceed();
    return provider.crash();
  },
  interruptBefore(proceed, { world }) {
    world.interrupt();
    return proceed();
  },
  async interruptAfter(proceed, { world }) {
    const values = await proceed();
    world.interrupt();
    return values;
  },
} satisfies Record<string, Effect>;
