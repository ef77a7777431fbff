import type { InstanceAddress } from "../addresses/instance.js";
import { shownId } from "../secrets/secrets.js";
import type { Value } from "../values/value.js";
import type { CallContext } from "./context.js";
import type { Activity } from "./events.js";

/** Tells that a call has begun, and gives the function that tells of its end. */
export function announce(
  { emit, clock, secrets }: CallContext,
  activity: Activity,
  { address, deposed }: Readonly<{ address: InstanceAddress; deposed?: string }>,
  known?: Value,
): (result?: Value) => void {
  const began = clock.now();
  const id = known && shownId(known, secrets);
  emit({ type: "activity-start", activity, address, deposed, id });
  return (result) => {
    const elapsedMs = clock.now() - began;
    emit({ type: "activity-done", activity, address, deposed, id: result ? shownId(result, secrets) : id, elapsedMs });
  };
}
