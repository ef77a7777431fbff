import { problem, type Diagnostic } from "../base/diagnostic.js";
import { listSome } from "../base/wording.js";
import type { Plan } from "../plan/plan.js";
import type { RunReport } from "./report.js";

/** As in OpenTofu, a destroy that leaves objects alive for `destroy = false` does not count as complete. */
export function describeForgotten({ mode }: Plan, { results }: RunReport): Diagnostic[] {
  const keys = results.flatMap(({ status, step: { change } }) =>
    status === "done" && change.reason?.startsWith("forgot_because") && change.action === "forget" ? change.key : [],
  );
  if (mode !== "destroy" || keys.length === 0) return [];
  const detail =
    `Their lifecycle has destroy = false, so these have left state and are still alive:\n${listSome(keys)}\n\n` +
    "Where that is expected, -suppress-forget-errors makes it a success.";
  return [problem("objects-forgotten", "Objects were forgotten, not destroyed", detail)];
}
