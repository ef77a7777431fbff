import { formatInstance, formatModule } from "../../addresses/instance.js";
import { COMPATIBLE_VERSION } from "../../base/version.js";
import { invocationsOf, type Action, type Change, type Drift, type OutputChange, type Plan } from "../../plan/plan.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { sortedByKey } from "../../values/text.js";
import { invocationJson } from "./actions.js";
import { driftAction, isSensitive, teardownFields } from "./change.js";
import { configurationJson } from "./configuration.js";
import { each, jsonLine, whole, type Streamed } from "./pieces.js";
import { addressFields, checksJson, moduleTreeJson, outputJson, stateFields } from "./state.js";
import { knownJson, mapJson, pathJson, sensitiveMask, unknownMask, unlessEmpty, type JsonFields } from "./values.js";

function actionsOf(action: Action): string[] {
  return action.split("-then-");
}

function objectFields({ address, provider, deposed, previousAddress }: Drift): JsonFields {
  return {
    ...addressFields(address, provider),
    previous_address: previousAddress && formatInstance(previousAddress),
    module_address: formatModule(address.module) || undefined,
    deposed,
  };
}

function valueFields({ before, after }: Drift): JsonFields {
  return {
    before: knownJson(before),
    after: knownJson(after),
    after_unknown: isWhollyKnown(after) ? {} : unknownMask(after),
    before_sensitive: sensitiveMask(before),
    after_sensitive: sensitiveMask(after),
  };
}

function changeJson(change: Change): Streamed {
  const { action, replacePaths, importing, reason } = change;
  return whole({
    ...objectFields(change),
    change: {
      actions: actionsOf(action),
      ...valueFields(change),
      replace_paths: unlessEmpty(replacePaths.map(pathJson)),
      importing,
    },
    action_reason: reason,
    ...teardownFields(change),
  });
}

function* resourceChanges(changes: readonly Change[], { ephemerals }: Plan): Generator<Streamed> {
  yield* each(changes, changeJson);
  yield* each(ephemerals, ({ address, provider }) => ({
    ...addressFields(address, provider),
    module_address: formatModule(address.module) || undefined,
    change: {
      actions: ["open"],
      before: null,
      after: null,
      after_unknown: {},
      before_sensitive: false,
      after_sensitive: false,
    },
  }));
}

function driftJson(drift: Drift): Streamed {
  return whole({ ...objectFields(drift), change: { actions: [driftAction(drift)], ...valueFields(drift) } });
}

function outputChangeJson(output: OutputChange): JsonFields {
  const { action, before, after } = output;
  return {
    actions: [action],
    before: knownJson(before),
    after: knownJson(after),
    after_unknown: isWhollyKnown(after) ? false : unknownMask(after),
    before_sensitive: isSensitive(output),
    after_sensitive: isSensitive(output),
  };
}

function plannedValues(changes: readonly Change[], outputs: ReadonlyMap<string, OutputChange>): Streamed {
  const remaining = changes.filter(({ action, deposed }) => action !== "delete" && action !== "forget" && !deposed);
  const plannedOutput = (output: OutputChange): JsonFields | undefined => {
    if (output.action === "delete") return undefined;
    const sensitive = isSensitive(output);
    return isWhollyKnown(output.after) ? outputJson({ value: output.after, sensitive }) : { sensitive };
  };
  return {
    outputs: unlessEmpty(mapJson(outputs, plannedOutput)),
    root_module: moduleTreeJson(remaining, ({ address, provider, schema, after }) => ({
      ...addressFields(address, provider),
      schema_version: schema.version,
      values: knownJson(after),
      sensitive_values: sensitiveMask(after),
    })),
  };
}

/** `show -json` of a plan. Like the plan itself, it holds sensitive values. */
export function planJson(plan: Plan, stack?: string): Iterable<string> {
  const { priorState, priorValues, drift, variables, config } = plan;
  const changes = plan.changes.filter(({ address, action }) => address.mode === "managed" || action === "read");
  const outputs = sortedByKey(plan.outputs.map((output) => [output.name, output]));
  const prior = stateFields({ state: priorState, values: priorValues });
  const kept = sortedByKey([...variables, ...(plan.givenVariables ?? [])]);
  for (const [name, { ephemeral }] of config.root.module.variables) if (ephemeral) kept.delete(name);
  return jsonLine({
    format_version: "1.2",
    stack,
    terraform_version: COMPATIBLE_VERSION,
    variables: unlessEmpty(mapJson(kept, (value) => ({ value: knownJson(value) }))),
    planned_values: plannedValues(changes, outputs),
    resource_drift: drift.length > 0 ? each(drift, driftJson) : undefined,
    resource_changes: changes.length + plan.ephemerals.length > 0 ? resourceChanges(changes, plan) : undefined,
    action_invocations: unlessEmpty(invocationsOf(plan).map((one) => whole(invocationJson(one)))),
    output_changes: unlessEmpty(mapJson(outputs, outputChangeJson)),
    prior_state: prior.values ? prior : undefined,
    configuration: whole(configurationJson(config.root, plan.schemas)),
    relevant_attributes: unlessEmpty(
      plan.relevant.map(({ resource, path }) => ({ resource, attribute: pathJson(path) })),
    ),
    checks: checksJson(plan.checks),
    kept: unlessEmpty(plan.kept.map(({ key, because }) => ({ address: key, because }))),
    timestamp: plan.timestamp,
    errored: plan.errored,
  });
}
