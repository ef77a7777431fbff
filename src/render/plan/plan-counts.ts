import {
  creates,
  deletes,
  forgets,
  goneObjects,
  invocationsOf,
  type Change,
  type Drift,
  type Plan,
} from "../../plan/plan.js";

export type PlanCounts = Readonly<
  Record<"add" | "change" | "import" | "remove" | "forget" | "gone" | "kept", number> & { invoke?: number }
>;

/** Dropping a data source from state is no change to anything real. */
export function isShown({ action, address, previousAddress, importing }: Change): boolean {
  if (address.mode !== "managed") return action === "read";
  return action !== "no-op" || previousAddress !== undefined || importing !== undefined;
}

export function goneResources(plan: Plan): Drift[] {
  return goneObjects(plan).filter(({ address }) => address.mode === "managed");
}

export function countPlan(...plans: Plan[]): PlanCounts {
  const changes = plans.flatMap((plan) => plan.changes.filter(isShown));
  const count = (matches: (change: Change) => boolean): number => changes.filter(matches).length;
  const invoke = plans.flatMap(invocationsOf).length;
  return {
    add: count(({ action }) => creates(action)),
    change: count(({ action }) => action === "update"),
    import: count(({ importing }) => importing !== undefined),
    remove: count(({ action, leftAlive }) => deletes(action) && !leftAlive),
    forget: count(({ action, leftAlive }) => forgets(action) || leftAlive !== undefined),
    gone: plans.flatMap(goneResources).length,
    kept: plans.flatMap(({ kept }) => kept).length,
    ...(invoke > 0 && { invoke }),
  };
}

/** Tools match the stock sentence, so rewild's own counts follow it. */
export function planSummary(counts: PlanCounts): string {
  const imports = counts.import > 0 ? `${counts.import} to import, ` : "";
  const forgets = counts.forget > 0 ? `, ${counts.forget} to forget` : "";
  const gone = counts.gone > 0 ? ` ${counts.gone} already gone.` : "";
  const kept = counts.kept > 0 ? ` ${counts.kept} kept.` : "";
  const actions = counts.invoke ? ` Actions: ${counts.invoke} to invoke.` : "";
  return `Plan: ${imports}${counts.add} to add, ${counts.change} to change, ${counts.remove} to destroy${forgets}.${actions}${gone}${kept}`;
}
