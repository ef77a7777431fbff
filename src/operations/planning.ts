// From options to an ordered plan that has passed every guard.
import { shortSource } from "../addresses/provider.js";
import type { Target } from "../addresses/target.js";
import { undeclaredInputs } from "../config/inputs.js";
import { resolveProvider } from "../config/provider-resolution.js";
import { allModules } from "../config/tree.js";
import { fail, isError, warning, type Diagnostics } from "../diagnostics/diagnostic.js";
import { parseTarget } from "../lang/parse-address.js";
import type { StepGraph } from "../order/graph.js";
import { holdersOf } from "../order/holders.js";
import { neededBy } from "../order/keeping.js";
import { chooseReplacementOrders } from "../order/replacement-order.js";
import { describeDropped, orderSteps } from "../order/steps.js";
import { startOptions } from "../plan/access/connection.js";
import { listSome } from "../plan/access/scope-messages.js";
import type { RunContext } from "../plan/context.js";
import { planDestroy, refuseHazards } from "../plan/destroy-plan.js";
import type { Draft } from "../plan/draft.js";
import { throwFaults, type Faults } from "../plan/faults.js";
import { planEverything } from "../plan/full-plan.js";
import type { Groundwork } from "../plan/groundwork.js";
import { findLeftInside } from "../plan/left-inside.js";
import { deletes, type Kept, type Plan } from "../plan/plan.js";
import { describeProtection, inspectDeletes, type Protection } from "../plan/protections.js";
import { isWhole } from "../plan/selection.js";
import type { State } from "../state/state.js";
import { isWhollyKnown } from "../values/inspect.js";
import type { PlanOptions } from "./options.js";
import { requireSoundConfig, requireSoundInputs } from "./run.js";
import { ensureModules, ensureProviders } from "./self-init.js";
import { openStack, type Stack } from "./stack.js";

type Addresses = Readonly<Record<"targets" | "excludes" | "replace" | "unprotect", readonly Target[]>>;

export function parseAddresses({
  targets = [],
  excludes = [],
  replace = [],
  unprotect = [],
  mode = "normal",
}: PlanOptions): Addresses {
  if (targets.length > 0 && excludes.length > 0)
    fail("Invalid combination of options", "-target and -exclude cannot be used together.");
  if (replace.length > 0 && mode !== "normal")
    fail("Invalid combination of options", "-replace is only for a plan that builds.");
  const resource =
    (flag: string) =>
    (text: string): Target => {
      const target = parseTarget(text);
      return target.resource?.mode === "managed"
        ? target
        : fail(`Invalid ${flag} address`, `${text} is not a managed resource.`);
    };
  return {
    targets: targets.map((text) => parseTarget(text)),
    excludes: excludes.map((text) => parseTarget(text)),
    replace: replace.map(resource("-replace")),
    unprotect: unprotect.map(resource("-unprotect")),
  };
}

/** A destroy fetches the modules that it lacks, and goes on past whatever it does not need. */
export async function loadForPlan(options: PlanOptions, diagnostics: Diagnostics): Promise<Stack> {
  const opened = openStack(options);
  if (options.mode !== "destroy") {
    if (opened.config.exists || options.mode === "refresh-only") return opened;
    return fail(
      "No configuration files",
      "There is no .tf file here. To delete all that state holds, run `rewild destroy`.",
    );
  }
  refuseHazards(opened.config);
  const stack = await ensureModules(opened);
  refuseHazards(stack.config);
  const { config, inputs } = stack;
  const ignored = [
    ...config.problems,
    ...inputs.problems,
    ...(config.exists ? undeclaredInputs(inputs, config.root.module) : []),
  ];
  for (const found of ignored.filter(isError)) {
    diagnostics.add({ ...found, severity: "warning", summary: `${found.summary} (a destroy goes on past this)` });
  }
  return stack;
}

/** Starts the providers that the plan will need, so that they are ready when state has been read. */
export function prepareProviders(stack: Stack, context: RunContext): void {
  requireSoundConfig(stack, context);
  requireSoundInputs(stack, context.diagnostics);
  const sources = allModules(stack.config.root).flatMap((node) =>
    [...node.module.resources.values()].flatMap(({ provider }) => resolveProvider(node, provider)?.source ?? []),
  );
  for (const source of new Set(sources)) context.catalog.warm(source, startOptions(context, source));
}

/** Installs what a destroy needs and lacks: the providers in state, and those behind their settings. */
export async function prepareForDestroy(stack: Stack, context: RunContext, state: State): Promise<void> {
  const sources = new Set<string>();
  for (const { address, provider } of state.objects.values())
    if (address.mode === "managed") sources.add(provider.source);
  const inState = new Set([...sources].map(shortSource));
  const lookups = context.graph.all().flatMap((node) => {
    const source =
      node.kind === "provider" ? node.module.module.requiredProviders.get(node.block.name)?.source : undefined;
    return source !== undefined && inState.has(shortSource(source)) ? context.needs.of(node) : [];
  });
  const behindSettings = lookups.flatMap(({ node }) =>
    node.kind === "resource" && node.resource.mode !== "managed"
      ? (resolveProvider(node.module, node.resource.provider)?.source ?? [])
      : [],
  );
  // One that is not found here is reported only if its data source turns out to be needed.
  await ensureProviders(stack, [...sources, ...behindSettings]).catch(() => ensureProviders(stack, sources));
  for (const source of sources) context.catalog.warm(source, startOptions(context, source));
}

/** Takes protected objects, and what they need, out of the plan. Gives the protections that cannot be kept that way. */
function keepProtected(
  plan: Plan,
  protections: readonly Protection[],
): Readonly<{ plan: Plan; left: readonly Protection[] }> {
  const because = new Map(
    protections.map(({ change, reasons }) => [change.key, reasons.map(({ reason }) => reason).join("; ")]),
  );
  for (const [key, reason] of neededBy(plan, [...because.keys()])) because.set(key, reason);
  // Others were planned on a replacement's new values, and what cannot be reached goes only with its holder.
  const isStuck = plan.changes.some(({ key, action, goesWith }) =>
    because.has(key) ? action !== "delete" || goesWith : goesWith?.some((holder) => because.has(holder)),
  );
  if (isStuck) return { plan, left: protections };
  const kept = plan.changes.flatMap(({ key }): Kept[] =>
    because.has(key) ? [{ key, because: because.get(key) ?? "" }] : [],
  );
  return { plan: { ...plan, kept, changes: plan.changes.filter(({ key }) => !because.has(key)) }, left: [] };
}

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

const NO_STEPS: StepGraph = { nodes: [], edges: [], dropped: [] };

export type Planned = Readonly<{ plan: Plan; graph: StepGraph }>;

/** Emits the plan, even one that failed part-way, and then throws its faults. */
export async function makePlan(ground: Groundwork, options: PlanOptions, addresses: Addresses): Promise<Planned> {
  const { context } = ground;
  const { config, timestamp, followState, variables, diagnostics } = context;
  const { mode = "normal", targets = [], excludes = [] } = options;
  const { faults: found, ...draft } =
    mode === "destroy"
      ? await planDestroy(ground, addresses)
      : mode === "refresh-only" && options.looksAhead
        ? priorOf(await planEverything(ground, { ...addresses, refreshOnly: false }))
        : await planEverything(ground, { ...addresses, refreshOnly: mode === "refresh-only" });
  context.throwIfInterrupted();

  let faults: Faults = found;
  let plan: Plan = {
    ...draft,
    ...{ mode, timestamp, config, targets, excludes, followState, kept: [], errored: false },
    variables: await variables.known(config.root.module),
  };
  if (faults.length === 0) {
    const { changes, protections } = await inspectDeletes(ground, plan.changes, addresses.unprotect);
    plan = { ...plan, changes };
    let left = protections;
    if (options.keepProtected && protections.length > 0) ({ plan, left } = keepProtected(plan, protections));
    faults = left.flatMap((protection) => [...protection.faults, describeProtection(protection)]);
    const inside = await findLeftInside(ground, plan.changes, addresses);
    diagnostics.addAll(inside.filter((one) => !isError(one)));
    faults = [...faults, ...inside.filter(isError)];
  }
  if (faults.length > 0) {
    const errored = { ...plan, errored: true };
    if (plan.changes.some(({ action }) => action !== "no-op")) {
      options.onEvent?.({ type: "planned", plan: errored, graph: NO_STEPS, saved: false, warnings: [] });
    }
    throwFaults(faults);
  }

  plan = chooseReplacementOrders(plan);
  const graph = orderSteps(plan);
  diagnostics.addAll(describeDropped(graph));
  if (!isWhole(addresses)) warnOfPartialPlan(context, plan);
  options.onEvent?.({ type: "planned", plan, graph, saved: false, warnings: [...diagnostics.all] });
  return { plan, graph };
}
