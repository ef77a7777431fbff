// After the steps: the outputs, the checks, and the data sources that a destroy has made obsolete.
import { formatConfigResource } from "../addresses/instance.js";
import { gatherErrors, NO_ERRORS, type Errors } from "../base/errors.js";
import { evaluateAll } from "../evaluate/evaluate-all.js";
import { checkPostconditions, checkPreconditions } from "../evaluate/instances/resource-instance.js";
import { creates, type Plan } from "../plan/plan.js";
import type { ConfigNode } from "../references/graph.js";
import { keyOf, type CheckResult, type State } from "../state/state.js";
import { storable } from "../state/storable.js";
import { isWhollyKnown, unknownAsNull } from "../values/inspect.js";
import type { Value } from "../values/value.js";
import { UNFINISHED } from "./applied-resources.js";
import type { ApplyState } from "./apply-state.js";
import type { StepResult } from "./runner.js";
import { dropUnusedScopes } from "./scopes.js";
import { stillNeeded } from "./settings-records.js";

const isPartial = ({ targets, excludes }: Plan): boolean => targets.length + excludes.length > 0;

function setOutput({ config }: Plan, state: State, name: string, sensitive: boolean, value: Value): void {
  const fields = { sensitive, deprecated: config.root.module.outputs.get(name)?.deprecated };
  if (value.kind === "null") state.outputs.delete(name);
  else state.outputs.set(name, { ...state.outputs.get(name), value: unknownAsNull(storable(value)), ...fields });
}

/** An output stays as long as all that it tells of does, since other stacks may need it for their own teardown. */
function concludeDestroy({ context, plan }: ApplyState, state: State, isComplete: boolean): void {
  const isAllGone = isComplete && plan.kept.length === 0;
  const left = new Set([...state.objects.values()].map(({ address }) => formatConfigResource(address)));
  for (const { name } of plan.outputs) {
    const node = context.graph.nodesIn(context.graph.root).get(`output.${name}`);
    const stands = node && !isAllGone && context.graph.needs.of(node).every(({ resource }) => left.has(resource));
    if (!stands) state.outputs.delete(name);
  }
  if (!isAllGone) return;
  for (const key of plan.obsolete) state.objects.delete(key);
  state.checks = plan.checks.length > 0 ? plan.checks : undefined;
}

/** The conditions of objects that no step touched may still depend on what the steps made. */
async function recheckUntouched(applying: ApplyState): Promise<Errors> {
  const { context, plan } = applying;
  const checks = plan.changes.flatMap((change) => {
    const resource = change.action === "no-op" ? context.graph.declarationOf(change.address)?.resource : undefined;
    if (!resource || resource.preconditions.length + resource.postconditions.length === 0) return [];
    return applying.instanceOf(change).then(async (at) => {
      await checkPreconditions(at);
      await checkPostconditions(at, change.after);
    });
  });
  return gatherErrors(checks);
}

async function evaluateOutputsAndChecks(
  applying: ApplyState,
  isComplete: boolean,
): Promise<Readonly<{ values: Map<string, Value>; errors: Errors }>> {
  const { context, plan, root } = applying;
  const values = new Map<string, Value>();
  const planned = new Set(plan.outputs.map(({ name }) => name));

  const hasChecks = plan.checks.length > 0 && !isPartial(plan) && isComplete;
  const wanted = (node: ConfigNode): boolean => {
    if (node.kind === "output")
      return node.module.parent ? hasChecks && node.output.preconditions.length > 0 : planned.has(node.output.name);
    if (node.kind === "variable") return hasChecks && node.variable.validations.length > 0;
    return hasChecks && (node.kind === "check" || node.kind === "call");
  };
  const errors = [
    ...(await gatherErrors([evaluateAll(root, wanted)])),
    ...(isComplete ? await recheckUntouched(applying) : []),
  ];
  for (const node of context.graph.nodesIn(root.node).values()) {
    if (node.kind !== "output" || !wanted(node)) continue;
    const evaluated = await root.cell(node);
    if (evaluated.errors.length === 0) values.set(node.output.name, evaluated.value);
  }
  return { values, errors: errors.filter((error) => error !== UNFINISHED) };
}

/** After a partial plan, an output that it left out still follows whatever of its sources has changed. */
async function updateOtherOutputs({ context, plan, root }: ApplyState, state: State): Promise<void> {
  const made = plan.changes.filter(({ action }) => action === "update" || creates(action));
  const changed = new Set(made.map(({ address }) => formatConfigResource(address)));
  const planned = new Set(plan.outputs.map(({ name }) => name));
  for (const { name, sensitive } of root.node.module.outputs.values()) {
    const node = context.graph.node(root.node, `output.${name}`);
    if (planned.has(name)) continue;
    if (!context.graph.needs.of(node).some(({ resource }) => changed.has(resource))) continue;
    const { value, errors } = await root.cell(node);
    if (errors.length === 0) setOutput(plan, state, name, sensitive, unknownAsNull(value));
  }
}

function setPlannedOutputs(plan: Plan, state: State, evaluated: ReadonlyMap<string, Value>): void {
  for (const output of plan.outputs) {
    // An output that the plan knew in full does not wait for the steps.
    const isSettled = plan.mode === "refresh-only" || isWhollyKnown(output.after);
    const value = evaluated.get(output.name) ?? (isSettled ? output.after : undefined);
    if (value) setOutput(plan, state, output.name, output.afterSensitive, value);
  }
}

/** A check that apply did not come to keeps the result that the plan had. */
function setChecks(plan: Plan, state: State, evaluated: readonly CheckResult[]): void {
  const fresh = new Map(evaluated.map((result) => [result.configAddress, result]));
  const checks = plan.checks.map((planned) => {
    const result = fresh.get(planned.configAddress);
    return result && result.objects.length > 0 ? result : planned;
  });
  state.checks = checks.length > 0 ? checks : undefined;
}

/** A destroy that is partial, or keeps what is protected, can be complete and still leave a provider with objects. */
function dropRetained({ context, plan, retained }: ApplyState, state: State, isComplete: boolean): void {
  const isUpToDate = isComplete && plan.mode !== "destroy";
  const needed = isUpToDate ? undefined : stillNeeded(context.graph, state, retained);
  for (const record of retained) {
    if (!needed?.has(record) && state.objects.get(keyOf(record)) === record) state.objects.delete(keyOf(record));
  }
}

/** Gives the errors in outputs and conditions. */
export async function conclude(applying: ApplyState, results: readonly StepResult[]): Promise<Errors> {
  const { plan, session, calls } = applying;
  const isComplete = results.every(({ status }) => status === "done");
  const evaluates = plan.mode === "normal" && !calls.signal.aborted;
  const evaluated = evaluates ? await evaluateOutputsAndChecks(applying, isComplete) : undefined;
  const state = session.state.clone();
  dropRetained(applying, state, isComplete);
  if (plan.mode === "destroy") concludeDestroy(applying, state, isComplete);
  else {
    setPlannedOutputs(plan, state, evaluated?.values ?? new Map());
    if (evaluated && isPartial(plan)) await updateOtherOutputs(applying, state);
    setChecks(plan, state, evaluated ? applying.checks.results() : []);
  }
  dropUnusedScopes(state);
  session.replace(state);
  return evaluated?.errors ?? NO_ERRORS;
}
