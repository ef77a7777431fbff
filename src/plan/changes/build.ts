// A plan that makes the planned match the configuration, or that only refreshes state.
import { formatInstance, type InstanceAddress } from "../../addresses/instance.js";
import type { Target } from "../../addresses/target.js";
import { Diagnostics, fail, problem, warning, withNext } from "../../base/diagnostic.js";
import { errorsOf, gatherErrors, mergeErrors, throwErrors, type Errors } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import type { Output } from "../../config/model.js";
import { allModules } from "../../config/tree.js";
import { checkAttributeReferences } from "../../evaluate/attribute-references.js";
import { evaluateAll } from "../../evaluate/evaluate-all.js";
import type { EvalContext } from "../../evaluate/resource-values.js";
import { validateMoves } from "../../prior/moves/moves.js";
import type { PriorReader } from "../../prior/reader.js";
import {
  formatTarget,
  isWhole,
  matches,
  namesDeclaration,
  namesInstance,
  warnOfUnmatched,
  type Targeting,
} from "../../prior/selection.js";
import type { ConfigNode } from "../../references/graph.js";
import { importsOf } from "../../references/uses.js";
import { keyOf, type StoredObject, type StoredOutput } from "../../state/state.js";
import { storable } from "../../state/storable.js";
import { identical } from "../../values/equality.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { nullValue, type Value } from "../../values/value.js";
import { outputDelete, type OutputChange } from "../plan.js";
import type { PlannedChanges } from "./planned-changes.js";
import { PlannedValues, type BuildRequest } from "./planned-values.js";
import { relevantAttributes } from "./relevance.js";
import { checkUnevaluated, staticErrors } from "./validation.js";

function warnOfIdleFlags({ context, reader, places }: PlannedValues, request: BuildRequest): void {
  for (const target of request.replace) {
    if (places.some((address) => namesInstance(target, address))) continue;
    const detail = `-replace=${formatTarget(target)} names no instance. One of several is named with its key.`;
    context.diagnostics.warnOnce(warning("no-such-object", "Nothing to replace", detail));
  }
  if (isWhole(request)) return;
  const undeclared = (all: readonly Target[]): Target[] => all.filter((target) => !namesDeclaration(context, target));
  const stored = [...reader.state.objects.values()].map(({ address }) => address);
  const targeting = { targets: undeclared(request.targets), excludes: undeclared(request.excludes) };
  warnOfUnmatched(context, targeting, [...places, ...stored, ...reader.previous.values()]);
}

async function checkImportTargets(planned: PlannedValues, found: Diagnostics): Promise<void> {
  const { graph, config } = planned.context;
  const unmatched = new Set(allModules(config.root).flatMap(({ module }) => module.imports));
  if (unmatched.size === 0) return;
  const declared = new Set(planned.places.map(formatInstance));
  for (const node of graph.all()) {
    if (node.kind !== "resource") continue;
    for (const { block } of importsOf(node.module, node.resource)) unmatched.delete(block);
    for (const [key, { range }] of await planned.imports(node.module, node.resource)) {
      if (!declared.has(key))
        found.error("import-failed", "Import target does not exist", `The configuration has no ${key}.`, range);
    }
  }
  for (const block of unmatched) {
    const detail = "The configuration has no resource block for it.";
    const missing = problem("import-failed", "Import target does not exist", detail, block.range);
    const canGenerate = block.to.module.length === 0 && !block.to.key && config.root.module.imports.includes(block);
    found.add(
      canGenerate ? withNext(missing, "To write one, run", "plan", "-generate-config-out=generated.tf") : missing,
    );
  }
}

/** Mistakes that show only once every instance is known. */
async function lateErrors(planned: PlannedValues, request: BuildRequest): Promise<Errors> {
  const found = new Diagnostics();
  validateMoves(planned.context.graph.root, planned.places, found);
  warnOfIdleFlags(planned, request);
  if (isWhole(request) && !request.refreshOnly) await checkImportTargets(planned, found);
  await checkUnevaluated(planned);
  return found.all;
}

/** Moves are made for the whole state or not at all, so a partial plan must cover both ends of each. */
function refusePartialMoves({ previous, state }: PriorReader, { targets, excludes }: Targeting): void {
  const isLeftOut = (address: InstanceAddress): boolean =>
    excludes.length > 0 ? matches(excludes, address) : !matches(targets, address);
  const ends = [...previous].flatMap(([key, from]) => [from, state.objects.get(key)?.address ?? from]);
  const leftOut = ends.filter(isLeftOut).map(formatInstance);
  if (leftOut.length === 0) return;
  const advice = excludes.length > 0 ? "do not exclude these" : "add a -target for each of these";
  const detail = `Objects have moved to new addresses. Plan the whole stack first, or ${advice}:`;
  fail(
    "invalid-move",
    "Moved resource instances excluded by targeting",
    `${detail}\n${listSome([...new Set(leftOut)].sort())}`,
  );
}

function outputChange({ name, sensitive }: Output, stored: StoredOutput | undefined, after: Value): OutputChange {
  const before = stored?.value ?? nullValue();
  const sides = { name, before, after, beforeSensitive: stored?.sensitive ?? false, afterSensitive: sensitive };
  // State keeps no output that is null.
  if (after.kind === "null" && before.kind === "null") return { ...sides, action: "no-op", after: before };
  if (!stored) return { ...sides, action: "create" };
  const isSame = isWhollyKnown(after) && identical(before, after) && stored.sensitive === sensitive;
  return { ...sides, action: isSame ? "no-op" : "update" };
}

/** What the plan does to the root module's outputs. One that failed is left out. */
async function outputChanges(planned: PlannedValues, targeting: Targeting): Promise<OutputChange[]> {
  const { root, reader, context, selection } = planned;
  const { outputs } = context.graph.root.module;
  const changes: OutputChange[] = [];
  for (const name of [...new Set([...outputs.keys(), ...reader.state.outputs.keys()])].sort()) {
    const [output, stored] = [outputs.get(name), reader.state.outputs.get(name)];
    if (!output) {
      if (stored && isWhole(targeting)) changes.push(outputDelete(name, stored));
      continue;
    }
    const node = context.graph.node(root.node, `output.${name}`);
    if (!selection.wants(node)) continue;
    const { value, errors } = await root.cell(node);
    if (errors.length === 0) changes.push(outputChange(output, stored, storable(value)));
  }
  return changes;
}

function changedDeclarations(
  context: EvalContext,
  { changes, outputs }: Pick<PlannedChanges, "changes" | "outputs">,
): ConfigNode[] {
  const resources = changes.flatMap(({ action, address }) =>
    action === "no-op" ? [] : (context.graph.declarationOf(address)?.node ?? []),
  );
  const written = outputs.filter(({ action }) => action === "create" || action === "update");
  return [...resources, ...written.map(({ name }) => context.graph.node(context.graph.root, `output.${name}`))];
}

export async function planBuild(reader: PriorReader, request: BuildRequest): Promise<PlannedChanges> {
  const { context, state, refresher } = reader;
  throwErrors(staticErrors(context));
  await checkAttributeReferences(context);
  const variables = [...context.graph.root.module.variables.values()];
  throwErrors(await gatherErrors(variables.map((variable) => context.variables.value(variable))));

  if (!isWhole(request)) refusePartialMoves(reader, request);
  const planned = new PlannedValues(reader, request);
  const covered = reader.managed.filter(
    (object) => reader.covers(object) && !reader.forgets(object) && !planned.readsOnlyIfChanged(object),
  );
  const read = (object: StoredObject): Promise<unknown> =>
    refresher.refresh(object).catch(async (error: unknown) => {
      await planned.orphan(object);
      const change = planned.changeSet.changes.get(keyOf(object));
      if (change?.unread === undefined && !change?.goesWith) throw error;
    });
  // Reads need nothing from each other, so they all start now. Whatever needs one reports its failure.
  const reads = gatherErrors([...covered, ...reader.retyped()].map(read));

  let errors = await gatherErrors([
    evaluateAll(planned.root, (node) => planned.selection.wants(node)),
    ...[...state.objects.values()].map((object) => planned.orphan(object)),
  ]);
  const readErrors = await reads;
  if (errors.length === 0) errors = mergeErrors(readErrors, await lateErrors(planned, request).catch(errorsOf));

  const concluded = planned.changeSet.conclude({ movesAreDrift: request.refreshOnly });
  const outputs = await outputChanges(planned, request);
  const changed = changedDeclarations(context, { changes: concluded.changes, outputs });
  const relevant = relevantAttributes(context.graph, changed, planned.places);
  return { ...concluded, outputs, checks: planned.checks.results(), obsolete: [], relevant, errors };
}
