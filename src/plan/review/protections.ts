// Finds everything that would refuse a delete, before the first one is made.
import { formatInstance } from "../../addresses/instance.js";
import { formatProvider } from "../../addresses/provider.js";
import { targetContains, type Target } from "../../addresses/target.js";
import { Diagnostics, problem, type Diagnostic } from "../../base/diagnostic.js";
import { errorsOf, mergeErrors, NO_ERRORS, settleAll, type Errors } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import { quoteWord } from "../../base/wording.js";
import { askPatiently } from "../../clients/queries.js";
import type { Evaluated } from "../../evaluate/resource-values.js";
import type { Expression } from "../../hcl/ast.js";
import {
  findGuards,
  guardAttributes,
  type Blocking,
  type GuardLift,
  type GuardRequest,
} from "../../inventory/guards.js";
import { evaluateConstant } from "../../lang/evaluate.js";
import type { PriorReader } from "../../prior/reader.js";
import { priorInstance } from "../../prior/values.js";
import { ConversionError, convert } from "../../values/convert.js";
import { BOOL } from "../../values/types.js";
import { FALSE, unknownValue, type Value } from "../../values/value.js";
import { isDeleting, type Change, type DeletingChange, type Plan } from "../plan.js";
import { inspectContainers } from "./containers.js";

/** `errors` are errors in the configuration that kept a guard's setting from being known. */
type Objection = Readonly<{ reasons: readonly Blocking[]; errors: Errors }>;

export type Protection = Objection & Readonly<{ change: Change }>;

/** `changes` has the lifts filled in. */
export type Inspection = Readonly<{ changes: readonly Change[]; protections: readonly Protection[] }>;

type Addressed = Pick<Change, "address" | "deposed">;

export function describeProtection({ change, reasons }: Protection): Diagnostic {
  const { key, address, range } = change;
  const detail = [
    ...reasons.map(({ reason, advice }) => `The plan would delete ${key}, but ${reason}. ${advice}`),
    `Nothing was changed. To delete it all the same, add:\n  ${quoteWord(`-unprotect=${formatInstance(address)}`)}`,
    ...(change.action === "delete"
      ? ["To leave it and what it needs, and delete the rest, add:\n  -keep-protected"]
      : []),
  ];
  return { ...problem("protected", "Instance cannot be destroyed", detail.join("\n\n"), range), address: key };
}

/** Evaluates part of an object's block as tolerantly as can be, even when its instance is no longer configured. */
async function evaluateFor({ clients }: PriorReader, { address }: Addressed, part: Expression): Promise<Evaluated> {
  const constant = new Diagnostics();
  const value = evaluateConstant(part, constant);
  if (!constant.hasErrors) return { value, errors: NO_ERRORS };
  try {
    const module = await clients.root.descend(address.module);
    if (!module) return { value: unknownValue(), errors: NO_ERRORS };
    return await module.evaluate(part, await priorInstance(module, address));
  } catch (error) {
    return { value: unknownValue(), errors: errorsOf(error) };
  }
}

function asBool(value: Value): Value {
  const converted = convert(value, BOOL);
  return converted instanceof ConversionError ? unknownValue(BOOL) : converted;
}

async function preventsDestroy(reader: PriorReader, change: Addressed): Promise<Objection | undefined> {
  const expression = change.deposed
    ? undefined
    : reader.context.graph.declarationOf(change.address)?.resource.preventDestroy;
  if (!expression) return undefined;
  const { value, errors } = await evaluateFor(reader, change, expression);
  const setting = asBool(value);
  if (setting.kind === "bool" && !setting.value) return undefined;
  const reason = setting.kind === "bool" ? "it has prevent_destroy set" : "its prevent_destroy cannot be worked out";
  return { reasons: [{ reason, advice: "Set prevent_destroy = false if it is meant to go." }], errors };
}

export async function isProtected(reader: PriorReader, object: Addressed): Promise<boolean> {
  return (await preventsDestroy(reader, object)) !== undefined;
}

/** What today's block says of the attributes that guards go by. A switch that cannot be known counts as off, the safe way. */
async function configuredGuards(
  reader: PriorReader,
  change: Change,
): Promise<{ values: Map<string, Value>; errors: Errors }> {
  const values = new Map<string, Value>();
  let errors = NO_ERRORS;
  const written = reader.context.graph.declarationOf(change.address)?.resource.body.survey().attributes;
  for (const name of guardAttributes(change.provider.source, change.address.type)) {
    const expression = written?.get(name)?.expression;
    if (!expression) continue;
    const evaluated = await evaluateFor(reader, change, expression);
    const isSwitch = change.schema.block.attributes.get(name)?.type.kind === "bool";
    const value = isSwitch ? asBool(evaluated.value) : evaluated.value;
    errors = mergeErrors(errors, evaluated.errors);
    if (value.kind !== "unknown") values.set(name, value);
    else if (isSwitch && evaluated.errors.length > 0) values.set(name, FALSE);
  }
  return { values, errors };
}

type Managed = GuardRequest["managed"];

/** What the cloud or the provider would refuse. `doomedWith` gives all that the plan deletes through one provider. */
async function cloudGuards(
  reader: PriorReader,
  change: Change,
  { unprotect, doomedWith }: Readonly<{ unprotect: boolean; doomedWith: (providerKey: string) => Managed }>,
): Promise<Objection & Readonly<{ lifts: readonly GuardLift[] }>> {
  const { values, errors } = await configuredGuards(reader, change);
  const client = await reader.clients.before(change.prior?.provider ?? change.provider);
  const request: GuardRequest = {
    provider: await client.process(),
    type: change.address.type,
    value: change.before,
    configured: (name) => values.get(name),
    ask: (call) => askPatiently(client, call),
    managed: doomedWith(client.providerKey),
    unprotect,
  };
  const { blocking, lifts } = await client.limited({ sort: "guards" }, () => findGuards(request));
  const reasons = blocking.map((one) => ({ ...one, reason: reader.context.secrets.text(one.reason) }));
  return { reasons, errors: blocking.length > 0 ? errors : NO_ERRORS, lifts };
}

/** What goes with its cluster, or cannot be read, is never asked to be deleted, so no guard can refuse. */
function hasCloudGuards({ address, provider, goesWith, unread }: Change): boolean {
  return !goesWith && unread === undefined && guardAttributes(provider.source, address.type).length > 0;
}

export async function inspectDeletes(
  reader: PriorReader,
  plan: Plan,
  unprotected: readonly Target[],
): Promise<Inspection> {
  const { changes } = plan;
  const doomed = changes.filter(isDeleting);
  const byProvider = new Map<string, Managed>();
  const doomedWith = (providerKey: string): Managed =>
    getOrCreate(byProvider, providerKey, () =>
      doomed
        .filter(({ provider }) => formatProvider(provider) === providerKey)
        .map(({ address, before }) => ({ type: address.type, value: before })),
    );

  const protections: Protection[] = [];
  const lifted = new Map<Change, Change>();
  const isUnprotected = ({ address }: Change): boolean => unprotected.some((target) => targetContains(target, address));
  const containers = await inspectContainers(reader, plan, {
    isUnprotected,
    isProtected: (object) => isProtected(reader, { address: object.address, deposed: object.change?.deposed }),
  });
  const inspect = async (change: DeletingChange): Promise<void> => {
    const unprotect = isUnprotected(change);
    const prevention = await preventsDestroy(reader, change);
    const own = unprotect ? undefined : prevention;
    const cloud = hasCloudGuards(change) ? await cloudGuards(reader, change, { unprotect, doomedWith }) : undefined;
    const lifts = cloud?.lifts.length ? cloud.lifts : undefined;
    const { reasons: inside = [], takenAlong } = containers.get(change.key) ?? {};
    if (lifts || takenAlong || prevention !== own)
      lifted.set(change, { ...change, lifts, takenAlong, unprotected: prevention !== own });
    const reasons = [...(own?.reasons ?? []), ...(cloud?.reasons ?? []), ...inside];
    const errors = mergeErrors(own?.errors ?? NO_ERRORS, cloud?.errors ?? NO_ERRORS);
    if (reasons.length > 0) protections.push({ change, reasons, errors });
  };
  const mayBeGuarded = (change: Change): boolean =>
    containers.has(change.key) ||
    hasCloudGuards(change) ||
    reader.context.graph.declarationOf(change.address)?.resource.preventDestroy !== undefined;
  await settleAll(doomed.filter(mayBeGuarded).map(inspect));
  return {
    changes: lifted.size > 0 ? changes.map((change) => lifted.get(change) ?? change) : changes,
    protections: protections.sort((a, b) => (a.change.key < b.change.key ? -1 : 1)),
  };
}
