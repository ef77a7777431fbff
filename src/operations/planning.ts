// From options to an ordered plan that has passed every guard.
import { isError, warning } from "../diagnostics/diagnostic.js";
import type { StepGraph } from "../order/graph.js";
import { holdersOf } from "../order/holders.js";
import { keepProtected } from "../order/keeping.js";
import { chooseReplacementOrders } from "../order/replacement-order.js";
import { describeDropped, orderSteps } from "../order/steps.js";
import type { RunContext } from "../plan/context.js";
import { planDestroy } from "../plan/destroy-plan.js";
import type { Draft } from "../plan/draft.js";
import { throwFaults, type Faults } from "../plan/faults.js";
import { planEverything } from "../plan/full-plan.js";
import type { Groundwork } from "../plan/groundwork.js";
import { findLeftInside } from "../plan/left-inside.js";
import { deletes, type Plan } from "../plan/plan.js";
import { describeProtection, inspectDeletes } from "../plan/protections.js";
import { isWhole } from "../plan/selection.js";
import { listSome } from "../plan/wording.js";
import { isWhollyKnown } from "../values/inspect.js";
import type { Addresses } from "./check-options.js";
import type { RunOptions } from "./options.js";

/**
 * Two commands plan in a way of their own. For `refresh`, data sources and outputs are as a plan that builds finds
 * them. To `explain`, a protection is only a warning, since that plan is never applied.
 */
export type PlanningOptions = RunOptions & Readonly<{ purpose?: "refresh" | "explain" }>;

export type Planned = Readonly<{ plan: Plan; graph: StepGraph }>;

const NO_STEPS: StepGraph = { nodes: [], edges: [], dropped: [] };

function warnOfPartialPlan({ warn }: RunContext, plan: Plan): void {
  warn(
    warning(
      "Resource targeting is in effect",
      "This plan leaves out part of the stack, so the next one may have more to do.",
    ),
  );
  const planned = new Set(plan.changes.map(({ key }) => key));
  const holders = holdersOf(plan);
  const held = plan.changes.flatMap(({ key, action }) =>
    (deletes(action) ? holders(key) : []).flatMap((holder) =>
      planned.has(holder.key) ? [] : `${holder.key} holds ${key} in ${holder.path}`,
    ),
  );
  if (held.length === 0) return;
  const detail = `The plan leaves out objects that hold the ids of ones it deletes, so the cloud may refuse:\n${listSome(held)}`;
  warn(warning("Holders are left out of the plan", detail));
}

/** What a plan that builds has learnt of the world, without what it would do. */
function priorOf(draft: Draft): Draft {
  const priorState = draft.priorState.clone();
  for (const { key, importing } of draft.changes) if (importing) priorState.objects.delete(key);
  return { ...draft, priorState, changes: [], outputs: draft.outputs.filter(({ after }) => isWhollyKnown(after)) };
}

async function draftPlan(ground: Groundwork, options: PlanningOptions, addresses: Addresses): Promise<Draft> {
  if (options.mode === "destroy") return planDestroy(ground, addresses);
  if (options.purpose === "refresh") {
    return priorOf(await planEverything(ground, { ...addresses, refreshOnly: false }));
  }
  return planEverything(ground, { ...addresses, refreshOnly: options.mode === "refresh-only" });
}

/** Finds all that forbids a delete. The plan that it gives has the guards that are lifted, and lacks what is kept. */
async function guardDeletes(
  ground: Groundwork,
  drafted: Plan,
  options: PlanningOptions,
  addresses: Addresses,
): Promise<Readonly<{ plan: Plan; faults: Faults }>> {
  const { changes, protections } = await inspectDeletes(ground, drafted.changes, addresses.unprotect);
  const whole = { ...drafted, changes };
  const reasons = new Map(
    protections.map(({ change, reasons }) => [change.key, reasons.map(({ reason }) => reason).join("; ")]),
  );
  const reduced = options.keepProtected && reasons.size > 0 ? keepProtected(whole, reasons) : undefined;
  const plan = reduced ?? whole;
  const standing = reduced ? [] : protections;
  if (options.purpose === "explain" && standing.length > 0) {
    const listed = listSome([...reasons].map(([key, reason]) => `${key}: ${reason}`));
    const detail = `This is the destroy as it would be without these protections:\n${listed}`;
    ground.context.warn(warning("A destroy would be refused", detail));
    return { plan, faults: [] };
  }
  const refusals = standing.flatMap((one) => [...one.faults, describeProtection(one)]);
  const inside = await findLeftInside(ground, plan.changes, addresses);
  ground.context.diagnostics.addAll(inside.filter((one) => !isError(one)));
  return { plan, faults: [...refusals, ...inside.filter(isError)] };
}

/** Emits the plan, even one that failed part-way, and then throws its faults. */
export async function makePlan(ground: Groundwork, options: PlanningOptions, addresses: Addresses): Promise<Planned> {
  const { context } = ground;
  const { config, timestamp, followState, variables, diagnostics } = context;
  const { mode = "normal", targets = [], excludes = [], onEvent } = options;
  const { faults: found, ...draft } = await draftPlan(ground, options, addresses);
  context.throwIfInterrupted();

  const drafted: Plan = {
    ...draft,
    ...{ mode, timestamp, config, targets, excludes, followState, kept: [], errored: false },
    variables: await variables.known(config.root.module),
    remoteSecrets: await context.remoteStates.secretsIn(draft, ground.state),
  };
  const guarded =
    found.length > 0 ? { plan: drafted, faults: found } : await guardDeletes(ground, drafted, options, addresses);
  if (guarded.faults.length > 0 && guarded.plan.changes.some(({ action }) => action !== "no-op")) {
    onEvent?.({
      type: "planned",
      plan: { ...guarded.plan, errored: true },
      graph: NO_STEPS,
      saved: false,
      warnings: [],
    });
  }
  throwFaults(guarded.faults);

  const plan = chooseReplacementOrders(guarded.plan);
  const graph = orderSteps(plan);
  diagnostics.addAll(describeDropped(graph));
  if (!isWhole(addresses)) warnOfPartialPlan(context, plan);
  onEvent?.({ type: "planned", plan, graph, saved: false, warnings: [...diagnostics.all] });
  return { plan, graph };
}
