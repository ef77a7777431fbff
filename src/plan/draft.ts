import type { Faults } from "./faults.js";
import type { Plan } from "./plan.js";

/** What one kind of planning works out. With faults, it is as far as planning came. */
export type Draft = Pick<
  Plan,
  | "priorState"
  | "priorValues"
  | "schemas"
  | "changes"
  | "drift"
  | "outputs"
  | "checks"
  | "ephemerals"
  | "obsolete"
  | "relevant"
> &
  Readonly<{ faults: Faults }>;
