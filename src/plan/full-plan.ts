// A plan that makes the world match the configuration, or that only refreshes state.
import { formatInstance, type InstanceAddress } from "../addresses/instance.js";
import type { Target } from "../addresses/target.js";
import { Diagnostics, fail, warning } from "../diagnostics/diagnostic.js";
import { checkAttributeReferences } from "./attribute-references.js";
import type { RunContext } from "./context.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { importsOf } from "./dependencies/uses.js";
import type { Draft } from "./draft.js";
import { sweep } from "./evaluation/sweep.js";
import { faultsOf, gatherFaults, mergeFaults, throwFaults, type Faults } from "./faults.js";
import type { Groundwork } from "./groundwork.js";
import { validateMoves } from "./moves.js";
import { outputChanges } from "./output-changes.js";
import { PlannedWorld } from "./planned-world.js";
import { relevantAttributes } from "./relevance.js";
import {
  formatTarget,
  isWhole,
  matches,
  namesDeclaration,
  namesInstance,
  Selection,
  warnOfUnmatched,
  type Scoping,
} from "./selection.js";
import { declarationOf } from "./state-index.js";
import { checkUnevaluated, staticFaults } from "./validation.js";
import { listSome } from "./wording.js";

export type FullPlanRequest = Scoping & Readonly<{ replace: readonly Target[]; refreshOnly: boolean }>;

function warnOfIdleFlags({ context, ground, places }: PlannedWorld, request: FullPlanRequest): void {
  for (const target of request.replace) {
    if (places.some((address) => namesInstance(target, address))) continue;
    const detail = `-replace=${formatTarget(target)} names no instance. One of several is named with its key.`;
    context.warn(warning("Nothing to replace", detail));
  }
  if (isWhole(request)) return;
  const undeclared = (all: readonly Target[]): Target[] => all.filter((target) => !namesDeclaration(context, target));
  const stored = [...ground.state.objects.values()].map(({ address }) => address);
  const scoping = { targets: undeclared(request.targets), excludes: undeclared(request.excludes) };
  warnOfUnmatched(context, scoping, [...places, ...stored, ...ground.previous.values()]);
}

async function checkImportTargets(world: PlannedWorld, found: Diagnostics): Promise<void> {
  const { graph, config } = world.context;
  const unmatched = new Set(config.root.module.imports);
  if (unmatched.size === 0) return;
  const declared = new Set(world.places.map(formatInstance));
  for (const node of graph.all()) {
    if (node.kind !== "resource") continue;
    for (const block of importsOf(node.module, node.resource)) unmatched.delete(block);
    for (const [key, { range }] of await world.imports(node.module, node.resource)) {
      if (!declared.has(key)) found.error("Import target does not exist", `The configuration has no ${key}.`, range);
    }
  }
  for (const { range } of unmatched) {
    found.error("Import target does not exist", "The configuration has no resource block for it.", range);
  }
}

/** Mistakes that show only once every instance is known. */
async function lateFaults(world: PlannedWorld, request: FullPlanRequest): Promise<Faults> {
  const found = new Diagnostics();
  validateMoves(world.context.config.root, world.places, found);
  warnOfIdleFlags(world, request);
  if (isWhole(request) && !request.refreshOnly) await checkImportTargets(world, found);
  await checkUnevaluated(world);
  return found.all;
}

/** Moves are made for the whole state or not at all, so a partial plan must cover both ends of each. */
function refusePartialMoves({ previous, state }: Groundwork, { targets, excludes }: Scoping): void {
  const isLeftOut = (address: InstanceAddress): boolean =>
    excludes.length > 0 ? matches(excludes, address) : !matches(targets, address);
  const ends = [...previous].flatMap(([key, from]) => [from, state.objects.get(key)?.address ?? from]);
  const leftOut = ends.filter(isLeftOut).map(formatInstance);
  if (leftOut.length === 0) return;
  const advice = excludes.length > 0 ? "do not exclude these" : "add a -target for each of these";
  const detail = `Objects have moved to new addresses. Plan the whole stack first, or ${advice}:`;
  fail("Moved resource instances excluded by targeting", `${detail}\n${listSome([...new Set(leftOut)].sort())}`);
}

function changedDeclarations(
  context: RunContext,
  { changes, outputs }: Pick<Draft, "changes" | "outputs">,
): ConfigNode[] {
  const resources = changes.flatMap(({ action, address }) =>
    action === "no-op" ? [] : (declarationOf(context, address)?.node ?? []),
  );
  const written = outputs.filter(({ action }) => action === "create" || action === "update");
  return [...resources, ...written.map(({ name }) => context.graph.node(context.config.root, `output.${name}`))];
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
  const changed = changedDeclarations(context, { changes: concluded.changes, outputs });
  const relevant = relevantAttributes(context.graph, changed, world.places);
  return { ...concluded, outputs, checks: world.checks.results(), obsolete: [], relevant, faults };
}
