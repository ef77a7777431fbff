// From options to an ordered plan that has passed every guard.
import { isError, warning } from "../base/diagnostic.js";
import { throwErrors, type Errors } from "../base/errors.js";
import { listSome } from "../base/wording.js";
import type { RunContext } from "../evaluate/context.js";
import type { StepGraph } from "../order/graph.js";
import { describeDropped, orderSteps } from "../order/steps.js";
import { planEverything } from "../plan/changes/build.js";
import { planDestroy } from "../plan/changes/destroy.js";
import type { PlannedChanges } from "../plan/changes/planned-changes.js";
import { holdersOf } from "../plan/holders.js";
import { deletes, type Plan } from "../plan/plan.js";
import { keepProtected } from "../plan/review/keeping.js";
import { findLeftInside } from "../plan/review/left-inside.js";
import { describeProtection, inspectDeletes } from "../plan/review/protections.js";
import { chooseReplacementOrders } from "../plan/review/replacement-order.js";
import type { PriorReader } from "../prior/reader.js";
import { isWhole } from "../prior/selection.js";
import { isWhollyKnown } from "../values/inspect.js";
import type { RunOptions } from "./options.js";
import type { Addresses } from "./request.js";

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
      "partial-plan",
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
  warn(warning("partial-plan", "Holders are left out of the plan", detail));
}

/** What a plan that builds has learnt of the world, without what it would do. */
function priorOf(draft: PlannedChanges): PlannedChanges {
  const priorState = draft.priorState.clone();
  for (const { key, importing } of draft.changes) if (importing) priorState.objects.delete(key);
  return { ...draft, priorState, changes: [], outputs: draft.outputs.filter(({ after }) => isWhollyKnown(after)) };
}

async function draftPlan(reader: PriorReader, options: PlanningOptions, addresses: Addresses): Promise<PlannedChanges> {
  if (options.mode === "destroy") return planDestroy(reader, addresses);
  if (options.purpose === "refresh") {
    return priorOf(await planEverything(reader, { ...addresses, refreshOnly: false }));
  }
  return planEverything(reader, { ...addresses, refreshOnly: options.mode === "refresh-only" });
}

/** Finds all that forbids a delete. The plan that it gives has the guards that are lifted, and lacks what is kept. */
async function guardDeletes(
  reader: PriorReader,
  drafted: Plan,
  options: PlanningOptions,
  addresses: Addresses,
): Promise<Readonly<{ plan: Plan; errors: Errors }>> {
  const { changes, protections } = await inspectDeletes(reader, drafted.changes, addresses.unprotect);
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
    reader.context.warn(warning("protected", "A destroy would be refused", detail));
    return { plan, errors: [] };
  }
  const refusals = standing.flatMap((one) => [...one.errors, describeProtection(one)]);
  const inside = await findLeftInside(reader, plan.changes, addresses);
  reader.context.diagnostics.addAll(inside.filter((one) => !isError(one)));
  return { plan, errors: [...refusals, ...inside.filter(isError)] };
}

/** Emits the plan, even one that failed part-way, and then throws its errors. */
export async function makePlan(reader: PriorReader, options: PlanningOptions, addresses: Addresses): Promise<Planned> {
  const { context } = reader;
  const { config, timestamp, followState, variables, diagnostics } = context;
  const { mode = "normal", targets = [], excludes = [], onEvent } = options;
  const { errors: found, ...draft } = await draftPlan(reader, options, addresses);
  context.throwIfInterrupted();

  const drafted: Plan = {
    ...draft,
    ...{ mode, timestamp, config, targets, excludes, followState, kept: [], errored: false },
    variables: await variables.known(config.root.module),
    remoteSecrets: await context.remoteStates.secretsIn(draft, reader.state),
  };
  const guarded =
    found.length > 0 ? { plan: drafted, errors: found } : await guardDeletes(reader, drafted, options, addresses);
  if (guarded.errors.length > 0 && guarded.plan.changes.some(({ action }) => action !== "no-op")) {
    onEvent?.({
      type: "planned",
      plan: { ...guarded.plan, errored: true },
      graph: NO_STEPS,
      saved: false,
      warnings: [],
    });
  }
  throwErrors(guarded.errors);

  const plan = chooseReplacementOrders(guarded.plan);
  const graph = orderSteps(plan);
  diagnostics.addAll(describeDropped(graph));
  if (!isWhole(addresses)) warnOfPartialPlan(context, plan);
  onEvent?.({ type: "planned", plan, graph, saved: false, warnings: [...diagnostics.all] });
  return { plan, graph };
}
