import type { InstanceAddress } from "../addresses/instance.js";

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
