// Finds everything that would refuse a delete, before the first one is made.
import { formatInstance } from "../addresses/instance.js";
import { formatProvider } from "../addresses/provider.js";
import { targetContains, type Target } from "../addresses/target.js";
import {
  findGuards,
  guardAttributes,
  type Blocking,
  type GuardLift,
  type GuardRequest,
} from "../clouds/protections.js";
import { Diagnostics, problem, type Diagnostic } from "../diagnostics/diagnostic.js";
import type { Expression } from "../hcl/ast.js";
import { evaluateConstant } from "../lang/evaluate.js";
import { ConversionError, convert } from "../values/convert.js";
import { BOOL } from "../values/types.js";
import { FALSE, unknownValue, type Value } from "../values/value.js";
import { instanceForKey } from "./evaluation/expansion.js";
import type { Settled } from "./evaluation/world.js";
import { everyOne, faultsOf, ignoreFaults, mergeFaults, NO_FAULTS, type Faults } from "./faults.js";
import type { Groundwork } from "./groundwork.js";
import { deletes, type Change } from "./plan.js";
import { remember } from "./remember.js";
import { declarationOf } from "./state-index.js";
import { shellWord } from "./wording.js";

/** `faults` are errors in the configuration that kept a guard's setting from being known. */
type Objection = Readonly<{ reasons: readonly Blocking[]; faults: Faults }>;

export type Protection = Objection & Readonly<{ change: Change }>;

/** `changes` has the lifts filled in. */
export type Inspection = Readonly<{ changes: readonly Change[]; protections: readonly Protection[] }>;

type Addressed = Pick<Change, "address" | "deposed">;

export function describeProtection({ change, reasons }: Protection): Diagnostic {
  const { key, address, range } = change;
  const detail = [
    ...reasons.map(({ reason, advice }) => `The plan would delete ${key}, but ${reason}. ${advice}`),
    `Nothing was changed. To delete it all the same, add:\n  ${shellWord(`-unprotect=${formatInstance(address)}`)}`,
    ...(change.action === "delete"
      ? ["To leave it and what it needs, and delete the rest, add:\n  -keep-protected"]
      : []),
  ];
  return { ...problem("Instance cannot be destroyed", detail.join("\n\n"), range), address: key };
}

/** Evaluates part of an object's block as tolerantly as can be, even when its instance is no longer configured. */
async function evaluateFor(
  { context, access }: Groundwork,
  { address }: Addressed,
  part: Expression,
): Promise<Settled> {
  const constant = new Diagnostics();
  const value = evaluateConstant(part, constant);
  if (!constant.hasErrors) return { value, faults: NO_FAULTS };
  try {
    const module = await access.prior.root().descend(address.module);
    if (!module) return { value: unknownValue(), faults: NO_FAULTS };
    const repetition = declarationOf(context, address)?.resource.repetition;
    const instances = await module.instancesByKey(repetition).catch(ignoreFaults);
    return await module.evaluate(part, instances?.get(address.key) ?? instanceForKey(address.key));
  } catch (error) {
    return { value: unknownValue(), faults: faultsOf(error) };
  }
}

function asBool(value: Value): Value {
  const converted = convert(value, BOOL);
  return converted instanceof ConversionError ? unknownValue(BOOL) : converted;
}

async function preventsDestroy(ground: Groundwork, change: Addressed): Promise<Objection | undefined> {
  const expression = change.deposed
    ? undefined
    : declarationOf(ground.context, change.address)?.resource.preventDestroy;
  if (!expression) return undefined;
  const { value, faults } = await evaluateFor(ground, change, expression);
  const setting = asBool(value);
  if (setting.kind === "bool" && !setting.value) return undefined;
  const reason = setting.kind === "bool" ? "it has prevent_destroy set" : "its prevent_destroy cannot be worked out";
  return { reasons: [{ reason, advice: "Set prevent_destroy = false if it is meant to go." }], faults };
}

export async function isProtected(ground: Groundwork, object: Addressed): Promise<boolean> {
  return (await preventsDestroy(ground, object)) !== undefined;
}

/** What today's block says of the attributes that guards go by. A switch that cannot be known counts as off, the safe way. */
async function configuredGuards(
  ground: Groundwork,
  change: Change,
): Promise<{ values: Map<string, Value>; faults: Faults }> {
  const values = new Map<string, Value>();
  let faults = NO_FAULTS;
  const written = declarationOf(ground.context, change.address)?.resource.body.survey().attributes;
  for (const name of guardAttributes(change.provider.source, change.address.type)) {
    const expression = written?.get(name)?.expression;
    if (!expression) continue;
    const settled = await evaluateFor(ground, change, expression);
    const isSwitch = change.schema.block.attributes.get(name)?.type.kind === "bool";
    const value = isSwitch ? asBool(settled.value) : settled.value;
    faults = mergeFaults(faults, settled.faults);
    if (value.kind !== "unknown") values.set(name, value);
    else if (isSwitch && settled.faults.length > 0) values.set(name, FALSE);
  }
  return { values, faults };
}

type Managed = GuardRequest["managed"];

/** What the cloud or the provider would refuse. `doomedWith` gives all that the plan deletes through one provider. */
async function cloudGuards(
  ground: Groundwork,
  change: Change,
  { unprotect, doomedWith }: Readonly<{ unprotect: boolean; doomedWith: (lane: string) => Managed }>,
): Promise<Objection & Readonly<{ lifts: readonly GuardLift[] }>> {
  const { values, faults } = await configuredGuards(ground, change);
  const connection = await ground.access.before(change.prior?.provider ?? change.provider);
  const request: GuardRequest = {
    provider: await connection.process(),
    type: change.address.type,
    value: change.before,
    configured: (name) => values.get(name),
    managed: doomedWith(connection.lane),
    unprotect,
  };
  const { concurrency } = ground.context;
  const { blocking, lifts } = await concurrency.run(connection.lane, { sort: "guards" }, () => findGuards(request));
  return { reasons: blocking, faults: blocking.length > 0 ? faults : NO_FAULTS, lifts };
}

/** What goes with its cluster is never asked to be deleted, so no guard can refuse. */
function hasCloudGuards({ address, provider, goesWith }: Change): boolean {
  return !goesWith && guardAttributes(provider.source, address.type).length > 0;
}

export async function inspectDeletes(
  ground: Groundwork,
  changes: readonly Change[],
  unprotected: readonly Target[],
): Promise<Inspection> {
  const doomed = changes.filter(({ action }) => deletes(action));
  const byLane = new Map<string, Managed>();
  const doomedWith = (lane: string): Managed =>
    remember(byLane, lane, () =>
      doomed
        .filter(({ provider }) => formatProvider(provider) === lane)
        .map(({ address, before }) => ({ type: address.type, value: before })),
    );

  const protections: Protection[] = [];
  const lifted = new Map<Change, Change>();
  const inspect = async (change: Change): Promise<void> => {
    const unprotect = unprotected.some((target) => target.resource && targetContains(target, change.address));
    const own = unprotect ? undefined : await preventsDestroy(ground, change);
    const cloud = hasCloudGuards(change) ? await cloudGuards(ground, change, { unprotect, doomedWith }) : undefined;
    if (cloud && cloud.lifts.length > 0) lifted.set(change, { ...change, lifts: cloud.lifts });
    const reasons = [...(own?.reasons ?? []), ...(cloud?.reasons ?? [])];
    const faults = mergeFaults(own?.faults ?? NO_FAULTS, cloud?.faults ?? NO_FAULTS);
    if (reasons.length > 0) protections.push({ change, reasons, faults });
  };
  const mayBeGuarded = (change: Change): boolean =>
    hasCloudGuards(change) || declarationOf(ground.context, change.address)?.resource.preventDestroy !== undefined;
  await everyOne(doomed.filter(mayBeGuarded).map(inspect));
  return {
    changes: lifted.size > 0 ? changes.map((change) => lifted.get(change) ?? change) : changes,
    protections: protections.sort((a, b) => (a.change.key < b.change.key ? -1 : 1)),
  };
}
