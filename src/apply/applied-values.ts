import { formatResource, type InstanceAddress, type InstanceKey } from "../addresses/instance.js";
import { getOrCreate } from "../base/maps.js";
import type { Plan } from "../plan/plan.js";
import type { Value } from "../values/value.js";

const NONE: ReadonlyMap<InstanceKey, Value> = new Map();

/** What each resource instance is at this point of an apply. */
export class AppliedValues {
  readonly #values = new Map<string, Map<InstanceKey, Value>>();
  /** By resource, how many instances still wait for their step. */
  readonly #pending = new Map<string, number>();

  constructor({ priorState, priorValues, changes, kept }: Plan) {
    // The plan was made as if these were deleted, and the configuration must see what it saw then.
    const keptKeys = new Set(kept.map(({ key }) => key));
    for (const [key, { address, deposed }] of priorState.objects) {
      const value = priorValues.get(key);
      if (value && !deposed && !keptKeys.has(key)) this.#instances(address).set(address.key, value);
    }
    for (const { address, deposed, action, after } of changes) {
      if (deposed || action === "no-op") continue;
      if (action === "delete" || action === "forget") {
        this.#instances(address).delete(address.key);
        continue;
      }
      this.#instances(address).set(address.key, after);
      this.#count(address, 1);
    }
  }

  settle(address: InstanceAddress, value: Value): void {
    this.#instances(address).set(address.key, value);
    this.#count(address, -1);
  }

  /** Undefined while a step for one of them is unfinished. */
  instancesOf(resource: string): ReadonlyMap<InstanceKey, Value> | undefined {
    return this.#pending.get(resource) ? undefined : (this.#values.get(resource) ?? NONE);
  }

  #instances(address: InstanceAddress): Map<InstanceKey, Value> {
    return getOrCreate(this.#values, formatResource(address), () => new Map<InstanceKey, Value>());
  }

  #count(address: InstanceAddress, by: number): void {
    const resource = formatResource(address);
    this.#pending.set(resource, (this.#pending.get(resource) ?? 0) + by);
  }
}
