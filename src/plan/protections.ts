// Finds everything that would refuse a delete, before the first one is made.
import { formatProvider } from "../addresses/provider.js";
import { targetContains, type Target } from "../addresses/target.js";
import { findGuards, guardAttributes, type Blocking } from "../clouds/protections.js";
import { Diagnostics, problem, type Diagnostic } from "../diagnostics/diagnostic.js";
import type { Expression } from "../hcl/ast.js";
import { evaluateConstant } from "../lang/evaluate.js";
import { ConversionError, convert } from "../values/convert.js";
import { BOOL } from "../values/types.js";
import { FALSE, unknownValue, type Value } from "../values/value.js";
import { instanceForKey } from "./evaluation/expansion.js";
import type { Settled } from "./evaluation/world.js";
import { everyOne, faultsOf, mergeFaults, NO_FAULTS, type Faults } from "./faults.js";
import type { Groundwork } from "./groundwork.js";
import { deletes, type Change } from "./plan.js";
import { remember } from "./remember.js";
import { declarationOf } from "./state-index.js";
import { shellWord } from "./wording.js";

/** `faults` are errors in the configuration that kept a guard's setting from being known. */
export type Protection = Readonly<{ change: Change; reasons: readonly Blocking[]; faults: Faults }>;

/** `changes` has the lifts filled in. */
export type Inspection = Readonly<{ changes: readonly Change[]; protections: readonly Protection[] }>;

type Addressed = Pick<Change, "address" | "deposed">;

export function describeProtection({ change, reasons }: Protection): Diagnostic {
  const { key, range } = change;
  const detail = [
    ...reasons.map(({ reason, advice }) => `The plan would delete ${key}, but ${reason}. ${advice}`),
    `Nothing was changed. To delete it all the same, add:\n  ${shellWord(`-unprotect=${key}`)}`,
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
    const instances = await module.instancesByKey(repetition).catch((error: unknown) => void faultsOf(error));
    return await module.evaluate(part, instances?.get(address.key) ?? instanceForKey(address.key));
  } catch (error) {
    return { value: unknownValue(), faults: faultsOf(error) };
  }
}

function asBool(value: Value): Value {
  const converted = convert(value, BOOL);
  return converted instanceof ConversionError ? unknownValue(BOOL) : converted;
}

async function preventsDestroy(ground: Groundwork, change: Addressed): Promise<Omit<Protection, "change"> | undefined> {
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

export async function inspectDeletes(
  ground: Groundwork,
  changes: readonly Change[],
  unprotect: readonly Target[],
): Promise<Inspection> {
  const { context, access } = ground;
  const doomed = changes.filter(({ action }) => deletes(action));
  const protections: Protection[] = [];
  const lifted = new Map<Change, Change>();
  const siblings = new Map<string, { type: string; value: Value }[]>();

  const inspect = async (change: Change): Promise<void> => {
    const { address, provider, before: value } = change;
    const isUnprotected = unprotect.some((target) => target.resource && targetContains(target, address));
    let { reasons = [], faults = NO_FAULTS } =
      (isUnprotected ? undefined : await preventsDestroy(ground, change)) ?? {};
    if (!change.goesWith && guardAttributes(provider.source, address.type).length > 0) {
      const configured = await configuredGuards(ground, change);
      const connection = await access.before(change.prior?.provider ?? provider);
      const managed = remember(siblings, connection.lane, () =>
        doomed.flatMap((other) =>
          formatProvider(other.provider) === connection.lane ? { type: other.address.type, value: other.before } : [],
        ),
      );
      const request = {
        type: address.type,
        value,
        managed,
        unprotect: isUnprotected,
        provider: await connection.process(),
      };
      const { blocking, lifts } = await context.concurrency.run(connection.lane, { sort: "guards" }, () =>
        findGuards({ ...request, configured: (name) => configured.values.get(name) }),
      );
      if (lifts.length > 0) lifted.set(change, { ...change, lifts });
      if (blocking.length > 0) [reasons, faults] = [[...reasons, ...blocking], mergeFaults(faults, configured.faults)];
    }
    if (reasons.length > 0) protections.push({ change, reasons, faults });
  };

  const mayBeGuarded = ({ address, provider }: Change): boolean =>
    guardAttributes(provider.source, address.type).length > 0 ||
    declarationOf(context, address)?.resource.preventDestroy !== undefined;
  await everyOne(doomed.filter(mayBeGuarded).map(inspect));
  return {
    changes: lifted.size > 0 ? changes.map((change) => lifted.get(change) ?? change) : changes,
    protections: protections.sort((a, b) => (a.change.key < b.change.key ? -1 : 1)),
  };
}
