import type { Change, PlanMode } from "../../plan/plan.js";
import { changeHeading } from "../plan/change-heading.js";

/** What happens to an object and why, in words that hold none of its values. */
export function motive(change: Change, mode: PlanMode): { verdict: string; remarks: string[] } {
  if (change.action === "no-op") return { verdict: "is left as it is", remarks: [] };
  const { verdict, remarks } = changeHeading({ ...change, importing: undefined, lifts: undefined });
  const forcing = new Set(change.replacePaths.map((path) => path.filter((step) => typeof step === "string").join(".")));
  return {
    verdict,
    remarks: [
      ...(mode === "destroy" && change.action === "delete"
        ? ["because it is in state, and this plan is a destroy"]
        : []),
      ...(forcing.size > 0 ? [`because ${[...forcing].join(", ")} cannot be changed in place`] : []),
      ...remarks,
      ...(change.lifts ?? []).map(({ attribute, by }) => `its guard ${attribute} is lifted by ${by}`),
    ],
  };
}
