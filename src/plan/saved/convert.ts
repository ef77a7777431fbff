// Between a plan and its saved form.
import { objectKey } from "../../addresses/instance.js";
import { fail } from "../../base/diagnostic.js";
import { settleAll } from "../../base/errors.js";
import { freshRecord, untouchedValue } from "../../clients/records.js";
import { isDestroyEvent } from "../../config/blocks/actions.js";
import type { EvalContext } from "../../evaluate/resource-values.js";
import type { ResourceSchema } from "../../providers/provider.js";
import { parseState, serializeState } from "../../state/format.js";
import type { CheckResult } from "../../state/state.js";
import { deepMarks } from "../../values/marks.js";
import type { Type } from "../../values/types.js";
import { EPHEMERAL, nullValue, type Value } from "../../values/value.js";
import { deletes, tiesOf, type Change, type Drift, type Invocation, type Plan } from "../plan.js";
import {
  loadPath,
  loadValue,
  savePath,
  saveValue,
  type SavedChange,
  type SavedCheck,
  type SavedInvocation,
  type SavedPlan,
  type SavedSides,
  type SavedSweepable,
} from "./format.js";

function saveLeftover({ leftover, prior, before, schema }: Change): SavedSweepable | undefined {
  if (!leftover) return undefined;
  return { ...leftover, value: saveValue(before, schema.block.type), private: prior.private, identity: prior.identity };
}

function loadLeftover(
  { address, provider, leftover: saved }: SavedChange,
  schema: ResourceSchema,
): Pick<Change, "leftover" | "prior" | "before"> | undefined {
  if (!saved) return undefined;
  const { value, private: privateData, identity, ...leftover } = saved;
  const before = loadValue(value, schema.block.type);
  const prior = freshRecord(address, provider, schema, { value: before, private: privateData, identity });
  return { leftover, prior, before };
}

function loadSides({ before, after }: SavedSides, type?: Type): Readonly<{ before: Value; after: Value }> {
  return { before: loadValue(before, type), after: loadValue(after, type) };
}

function saveInvocation({ address, caller, trigger, provider, schema, config, isFinal }: Invocation): SavedInvocation {
  return { address, caller, trigger, provider, config: saveValue(config, schema.type), isFinal };
}

function loadInvocations({ schemas }: EvalContext, all: readonly SavedInvocation[]): Promise<Invocation[]> {
  return settleAll(
    all.map(async (saved) => {
      const schema = await schemas.action(saved.provider.source, saved.address);
      return { ...saved, schema, config: loadValue(saved.config, schema.type) };
    }),
  );
}

function saveChange(change: Change): SavedChange {
  const { address, deposed, previousAddress, provider, action, reason, schema, before, after, takenAlong, unread } =
    change;
  const { plannedPrivate, importing, createBeforeDestroy, newFirstBecause, goesWith, validated, provisioned } = change;
  return {
    address,
    deposed,
    previousAddress,
    provider,
    action,
    reason,
    after: after === before ? undefined : saveValue(after, schema.block.type),
    plannedPrivate,
    replacePaths: change.replacePaths.map(savePath),
    importing,
    createBeforeDestroy,
    newFirstBecause,
    goesWith,
    leftAlive: change.leftAlive,
    lifts: change.lifts?.map(({ attribute, value, by, needsUpdate, takesContents }) => ({
      attribute,
      value: saveValue(value),
      by,
      needsUpdate,
      takesContents,
    })),
    leftover: saveLeftover(change),
    takenAlong: takenAlong && {
      accepted: takenAlong.accepted,
      foreign: takenAlong.foreign,
      unlisted: takenAlong.unlisted,
    },
    unread,
    validated,
    provisioned,
    invocations: change.invocations?.map(saveInvocation),
  };
}

function saveCheck({ kind, configAddress, status, objects }: CheckResult): SavedCheck {
  return {
    kind,
    configAddress,
    status,
    objects: objects.map(({ address, status, failures }) => ({ address, status, failures })),
  };
}

function saveVariables(variables: Plan["variables"]): SavedPlan["variables"] {
  return [...variables].flatMap(([name, value]) =>
    deepMarks(value) & EPHEMERAL ? [] : [[name, saveValue(value)] as const],
  );
}

export function toSaved({ schemas: { catalog }, builtIns: { workspace } }: EvalContext, plan: Plan): SavedPlan {
  const { mode, timestamp, kept, ephemerals, obsolete, targets, excludes, followState, priorState } = plan;
  return {
    mode,
    timestamp,
    workspace,
    basis: { lineage: priorState.lineage, serial: priorState.serial },
    config: plan.config.snapshot,
    providers: [...plan.schemas.keys()].map((source) => ({ source, version: catalog.version(source) })),
    variables: saveVariables(plan.variables),
    givenVariables: plan.givenVariables && saveVariables(plan.givenVariables),
    priorState: serializeState(priorState),
    changes: plan.changes.map(saveChange),
    invoked: plan.invoked?.map(saveInvocation),
    drift: plan.drift.map(({ key, address, deposed, previousAddress, provider, schema: { block }, before, after }) => ({
      ...{ key, address, deposed, previousAddress, provider },
      before: saveValue(before, block.type),
      after: saveValue(after, block.type),
    })),
    outputs: plan.outputs.map(({ name, action, before, after, beforeSensitive, afterSensitive }) => ({
      ...{ name, action, beforeSensitive, afterSensitive },
      before: saveValue(before),
      after: saveValue(after),
    })),
    checks: plan.checks.map(saveCheck),
    kept,
    sweep: plan.sweep,
    ephemerals,
    obsolete,
    relevant: plan.relevant.map(({ resource, path }) => ({ resource, path: savePath(path) })),
    remoteSecrets: plan.remoteSecrets,
    scopes: plan.scopes?.map(({ key, record: { salt, inputs, credentials }, isProved }) => ({
      key,
      record: { salt, inputs, credentials },
      isProved,
    })),
    targets,
    excludes,
    followState,
  };
}

export function savedVariables(saved: Pick<SavedPlan, "variables">): Map<string, Value> {
  return new Map(saved.variables.map(([name, value]) => [name, loadValue(value)]));
}

async function loadSchemas(context: EvalContext, saved: SavedPlan): Promise<void> {
  for (const { source, version } of saved.providers) {
    await context.schemas.provider(source);
    const installed = context.schemas.catalog.version(source);
    if (installed === version) continue;
    const detail = `The plan was made with ${source} ${version ?? "unversioned"}, but ${installed ?? "another"} is selected now.`;
    fail("stale-plan", "Saved plan does not fit the providers", `${detail} Make the plan again.`);
  }
}

/** Format 1 knows no actions, so its deletes would pass over a backup. */
function refuseSkippedActions(
  { graph }: EvalContext,
  { address, action, invocations, unread, goesWith, leftover }: SavedChange,
): void {
  if (!deletes(action) || invocations || unread !== undefined || goesWith?.length === 0 || leftover) return;
  const trigger = graph
    .declarationOf(address)
    ?.resource.actionTriggers.find(({ events }) => events.some(isDestroyEvent));
  const detail = "An earlier release made the plan, and left out these actions. Make the plan again.";
  if (trigger) fail("stale-plan", "Saved plan lacks actions", detail, trigger.range);
}

async function loadChange(
  context: EvalContext,
  saved: SavedChange,
  prior: Pick<Plan, "priorState" | "priorValues">,
): Promise<Change> {
  const { address, deposed, provider, action } = saved;
  refuseSkippedActions(context, saved);
  const key = objectKey(address, deposed);
  const schema = await context.schemas.resource(provider.source, address);
  const object = action === "create" || action === "read" ? undefined : prior.priorState.objects.get(key);
  const before = (object && prior.priorValues.get(key)) ?? nullValue(schema.block.type);
  // A file is written only from a plan, so its fields fit its action.
  return {
    ...saved,
    key,
    schema,
    before,
    after: saved.after ? loadValue(saved.after, schema.block.type) : before,
    prior: object,
    replacePaths: saved.replacePaths.map(loadPath),
    lifts: saved.lifts?.map((lift) => ({ ...lift, value: loadValue(lift.value) })),
    invocations: saved.invocations && (await loadInvocations(context, saved.invocations)),
    ...loadLeftover(saved, schema),
    ...tiesOf(context.graph, address, action === "read" ? undefined : (object?.provider ?? provider)),
  } as Change;
}

/** The context must hold the configuration that the plan was saved with. */
export async function fromSaved(context: EvalContext, saved: SavedPlan): Promise<Plan> {
  await loadSchemas(context, saved);
  const { lineage, serial } = saved.basis;
  const priorState = Object.assign(parseState(saved.priorState, "the saved plan's state"), { lineage, serial });
  const priorValues = new Map<string, Value>();
  for (const [key, object] of priorState.objects) {
    priorValues.set(key, untouchedValue(context, object, context.schemas.catalog.canonical(object.provider.source)));
  }
  const changes: Change[] = [];
  for (const change of saved.changes) changes.push(await loadChange(context, change, { priorState, priorValues }));
  for (const { key, before } of changes.filter(({ leftover }) => leftover)) {
    context.secrets.learn(before);
    priorValues.set(key, before);
  }
  const drift: Drift[] = [];
  for (const one of saved.drift) {
    const schema = await context.schemas.resource(one.provider.source, one.address);
    drift.push({ ...one, schema, ...loadSides(one, schema.block.type) });
  }
  for (const text of saved.remoteSecrets?.flatMap(({ texts }) => texts) ?? []) context.secrets.add(text);
  const { workspace, basis, providers, ...common } = saved;
  return {
    ...common,
    config: context.config,
    variables: savedVariables(saved),
    givenVariables: savedVariables({ variables: saved.givenVariables ?? [] }),
    priorState,
    priorValues,
    schemas: context.schemas.loaded,
    changes,
    invoked: saved.invoked && (await loadInvocations(context, saved.invoked)),
    drift,
    outputs: saved.outputs.map((output) => ({ ...output, ...loadSides(output) })),
    relevant: saved.relevant.map(({ resource, path }) => ({ resource, path: loadPath(path) })),
    errored: false,
  };
}
