// A plan that makes the world match the configuration, or that only refreshes state.
import {
  formatInstance,
  formatKey,
  formatModule,
  formatResourceName,
  within,
  type InstanceAddress,
} from "../addresses/instance.js";
import { targetContains, type Target } from "../addresses/target.js";
import { Diagnostics, fail, isError, problem, warning } from "../diagnostics/diagnostic.js";
import { identical } from "../values/equality.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unmarkDeep } from "../values/marks.js";
import { nullValue } from "../values/value.js";
import { checkAttributeReferences } from "./attribute-references.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { importsOf } from "./dependencies/uses.js";
import type { Draft } from "./draft.js";
import { sweep } from "./evaluation/sweep.js";
import { faultsOf, gatherFaults, mergeFaults, throwFaults, type Faults } from "./faults.js";
import type { Groundwork } from "./groundwork.js";
import { validateMoves } from "./moves.js";
import type { OutputChange } from "./plan.js";
import { PlannedWorld } from "./planned-world.js";
import { relevantAttributes } from "./relevance.js";
import { isWhole, Selection, type Scoping } from "./selection.js";
import { declarationOf } from "./state-index.js";
import { checkUnevaluated, staticFaults } from "./validation.js";
import { listSome } from "./wording.js";

export type FullPlanRequest = Scoping & Readonly<{ replace: readonly Target[]; refreshOnly: boolean }>;

async function outputChanges(
  { root, ground, context, wishes }: PlannedWorld,
  scoping: Scoping,
): Promise<OutputChange[]> {
  const changes: OutputChange[] = [];
  const { outputs } = context.config.root.module;
  for (const name of [...new Set([...outputs.keys(), ...ground.state.outputs.keys()])].sort()) {
    const stored = ground.state.outputs.get(name);
    const prior = { name, before: stored?.value ?? nullValue(), beforeSensitive: stored?.sensitive ?? false };
    const output = outputs.get(name);
    if (!output) {
      if (isWhole(scoping)) changes.push({ ...prior, action: "delete", after: nullValue(), afterSensitive: false });
      continue;
    }
    const node = context.graph.node(root.node, `output.${name}`);
    const settled = wishes.selection.wants(node) ? await root.cell(node) : undefined;
    if (!settled || settled.faults.length > 0) continue;
    const after = unmarkDeep(settled.value);
    const staysNull = after.kind === "null" && prior.before.kind === "null";
    const same =
      staysNull ||
      (isWhollyKnown(after) && identical(prior.before, after) && prior.beforeSensitive === output.sensitive);
    changes.push({
      ...prior,
      action: same ? "no-op" : stored ? "update" : "create",
      after: staysNull ? prior.before : after,
      afterSensitive: output.sensitive,
    });
  }
  return changes;
}

/** Mistakes that show only once every instance is known. */
async function lateFaults(world: PlannedWorld, request: FullPlanRequest): Promise<Faults> {
  const { context, places } = world;
  const found = new Diagnostics();
  validateMoves(context.config.root, places, found);
  for (const target of request.replace) {
    if (places.some((address) => address.key === target.key && targetContains(target, address))) continue;
    const name = within(formatModule(target.module), target.resource ? formatResourceName(target.resource) : "");
    const detail = `-replace=${name}${formatKey(target.key)} names no instance. One of several is named with its key.`;
    context.warn(warning("Nothing to replace", detail));
  }
  const { imports } = context.config.root.module;
  if (imports.length > 0 && isWhole(request) && !request.refreshOnly) {
    const declared = new Set(places.map(formatInstance));
    const unmatched = new Set(imports);
    for (const node of context.graph.all()) {
      const blocks = node.kind === "resource" ? importsOf(node.module, node.resource) : [];
      if (node.kind !== "resource" || blocks.length === 0) continue;
      for (const block of blocks) unmatched.delete(block);
      for (const [key, { range }] of await world.imports(node.module, node.resource)) {
        if (!declared.has(key)) found.error("Import target does not exist", `The configuration has no ${key}.`, range);
      }
    }
    for (const { range } of unmatched) {
      found.add(problem("Import target does not exist", "The configuration has no resource block for it.", range));
    }
  }
  await checkUnevaluated(world);
  for (const diagnostic of found.all) if (!isError(diagnostic)) context.warn(diagnostic);
  return found.all.filter(isError);
}

/** Moves are made for the whole state or not at all, so a partial plan must cover both ends of each. */
function refusePartialMoves({ previous, state }: Groundwork, { targets, excludes }: Scoping): void {
  const isNamed = (address: InstanceAddress): boolean =>
    [...targets, ...excludes].some((target) => targetContains(target, address));
  const ends = [...previous].flatMap(([key, from]) => [from, state.objects.get(key)?.address ?? from]);
  const leftOut = ends.filter((address) => isNamed(address) === excludes.length > 0).map(formatInstance);
  if (leftOut.length === 0) return;
  const advice = excludes.length > 0 ? "do not exclude these" : "add a -target for each of these";
  const detail = `Objects have moved to new addresses. Plan the whole stack first, or ${advice}:`;
  fail("Moved resource instances excluded by targeting", `${detail}\n${listSome([...new Set(leftOut)].sort())}`);
}

export async function planEverything(ground: Groundwork, request: FullPlanRequest): Promise<Draft> {
  const { context, state, refresher } = ground;
  throwFaults(staticFaults(context));
  await checkAttributeReferences(context);
  const variables = [...context.config.root.module.variables.values()];
  throwFaults(await gatherFaults(variables.map((variable) => context.variables.value(variable))));

  if (!isWhole(request)) refusePartialMoves(ground, request);
  const selection = new Selection(context, request);
  if (!isWhole(request)) ground.covers = ({ address }) => selection.includes(address);
  const world = new PlannedWorld(ground, { ...request, selection });
  const covered = ground.managed.filter((object) => ground.covers(object) && !ground.forgets(object));
  // Reads need nothing from each other, so they all start now. Whatever needs one reports its failure.
  const reads = gatherFaults([...covered, ...ground.retyped()].map((object) => refresher.refresh(object)));

  let faults = await gatherFaults([
    sweep(world.root, (node) => selection.wants(node)),
    ...[...state.objects.values()].map((object) => world.orphan(object)),
  ]);
  const readFaults = await reads;
  if (faults.length === 0) faults = mergeFaults(readFaults, await lateFaults(world, request).catch(faultsOf));

  const concluded = world.findings.conclude({ movesAreDrift: request.refreshOnly });
  const outputs = await outputChanges(world, request);
  const changed = new Set<ConfigNode>();
  for (const { action, address } of concluded.changes) {
    const node = action === "no-op" ? undefined : declarationOf(context, address)?.node;
    if (node) changed.add(node);
  }
  for (const { name, action } of outputs) {
    if (action === "create" || action === "update")
      changed.add(context.graph.node(context.config.root, `output.${name}`));
  }
  const relevant = relevantAttributes(context, changed, world.places);
  return { ...concluded, outputs, checks: world.checks.results(), obsolete: [], relevant, faults };
}
