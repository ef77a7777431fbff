import type { InstanceAddress } from "../addresses/instance.js";
import { shownId } from "../secrets/secrets.js";
import type { Value } from "../values/value.js";
import type { CallContext } from "./context.js";

/** `id` is the object's own, where it has one that is not secret. */
type About = Readonly<{ address: InstanceAddress; deposed?: string; id?: string }>;

export type Activity = "refresh" | "read" | "import" | "open" | "renew" | "close";

/** Calls that change nothing: refreshes, data sources, imports and ephemeral resources. */
export type PlanEvent =
  | (About & Readonly<{ type: "activity-start"; activity: Activity }>)
  | (About & Readonly<{ type: "activity-done"; activity: Activity; elapsedMs: number }>)
  /** Only when `TF_LOG` or `TF_LOG_PROVIDER` is set. */
  | Readonly<{ type: "provider-log"; source: string; level: string; message: string }>
  /** Something that the user should know while waiting, such as a held lock or a provider that does not answer. */
  | Readonly<{ type: "notice"; message: string }>;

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
