import type { Errors } from "../../base/errors.js";
import type { Plan } from "../plan.js";

/** What one kind of planning works out. With errors, it is as far as planning came. */
export type PlannedChanges = Pick<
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
  Readonly<{ errors: Errors }>;
