// Finds, before the first delete, the guards that would refuse one, and works out how each may be lifted.
import type { ProviderSource } from "../addresses/provider.js";
import type { Provider } from "../providers/provider.js";
import { TRUE, boolValue, entryOf, isMapping, isSequence, stringValue, type Value } from "../values/value.js";
import { appendTo, isOneOf, textAt, valuesAt } from "./attributes.js";
import type { Guard, Inventory } from "./cloud.js";
import { lookUp, textsOf } from "./lookup.js";
import { cloudOf } from "./registry.js";

export { findContents } from "./contents.js";

type Managed = Readonly<{ type: string; value: Value }>;

export type GuardRequest = Readonly<{
  provider: Provider;
  type: string;
  value: Value;
  /** An argument's value in today's configuration. */
  configured: (attribute: string) => Value | undefined;
  /** The provider's objects that the same plan deletes. Pass one array for all requests: it is indexed once. */
  managed: readonly Managed[];
  unprotect: boolean;
}>;

export type Blocking = Readonly<{ reason: string; advice: string }>;

/** A guard that is lifted just before the delete. */
export type GuardLift = Readonly<{
  attribute: string;
  value: Value;
  by: "configuration" | "-unprotect";
  /** Whether the cloud must be told through an update, or the provider only reads the attribute when it deletes. */
  needsUpdate: boolean;
  /** Whether the object's contents go with it. */
  takesContents: boolean;
}>;

export type Guards = Readonly<{ blocking: Blocking[]; lifts: GuardLift[] }>;

type GuardOf<Kind> = Extract<Guard, { kind: Kind }>;

function guardsOf(source: ProviderSource, type: string): readonly Guard[] {
  return cloudOf(source)?.guards?.filter(({ types }) => isOneOf(types, type)) ?? [];
}

const topOf = (path: string): string => path.split(".")[0] ?? path;

/** The attributes that bear on the type's guards; none when there is nothing to check. */
export function guardAttributes(source: ProviderSource, type: string): readonly string[] {
  const named = guardsOf(source, type).flatMap((guard) => [
    topOf(guard.attribute),
    ...(guard.kind === "final-snapshot" ? [guard.name] : []),
    ...(guard.kind === "switch" && guard.forcedBy ? [guard.forcedBy] : []),
  ]);
  return [...new Set(named)];
}

/** The attribute's value for this delete: today's configuration wins over state, either way. */
function isSet(
  { value, configured }: GuardRequest,
  attribute: string,
  guards: Guards,
  takesContents: boolean,
): boolean {
  const stored = entryOf(value, attribute);
  if (!stored) return false;
  const was = stored.kind === "bool" && stored.value;
  const today = configured(attribute);
  if (today?.kind !== "bool" || today.value === was) return was;
  if (!guards.lifts.some((lift) => lift.attribute === attribute)) {
    guards.lifts.push({
      attribute,
      value: boolValue(today.value),
      by: "configuration",
      needsUpdate: false,
      takesContents: takesContents && today.value,
    });
  }
  return today.value;
}

/** Turns an attribute on that `isSet` found off, whether state or the configuration said so. */
function force(attribute: string, guards: Guards): void {
  const earlier = guards.lifts.findIndex((lift) => lift.attribute === attribute);
  if (earlier >= 0) guards.lifts.splice(earlier, 1);
  guards.lifts.push({ attribute, value: TRUE, by: "-unprotect", needsUpdate: false, takesContents: true });
}

function withLeaf(value: Value, names: readonly string[], leaf: Value): Value {
  const [name, ...rest] = names;
  if (name === undefined) return leaf;
  if (isSequence(value)) return { ...value, items: value.items.map((item) => withLeaf(item, names, leaf)) };
  const child = entryOf(value, name);
  if (!child || !isMapping(value)) return value;
  return { ...value, entries: new Map(value.entries).set(name, withLeaf(child, rest, leaf)) };
}

function checkSwitch(request: GuardRequest, guard: GuardOf<"switch">, guards: Guards): void {
  const { attribute, on, off, inCloud, forcedBy } = guard;
  const isOn = valuesAt(request.value, attribute).some(
    (item) => (item.kind === "bool" || item.kind === "string") && item.value === on,
  );
  const top = entryOf(request.value, topOf(attribute));
  if (!isOn || !top || (forcedBy && isSet(request, forcedBy, guards, false))) return;
  if (request.unprotect) {
    const leaf = typeof off === "string" ? stringValue(off) : boolValue(off);
    const value = withLeaf(top, attribute.split(".").slice(1), leaf);
    guards.lifts.push({
      attribute: topOf(attribute),
      value,
      by: "-unprotect",
      needsUpdate: inCloud,
      takesContents: false,
    });
    return;
  }
  guards.blocking.push({
    reason: `deletion protection is on (${attribute} = ${JSON.stringify(on)})`,
    advice: `Set ${attribute} = ${JSON.stringify(off)} and apply that first.`,
  });
}

const memberIndexes = new WeakMap<readonly Managed[], Map<Inventory, Map<string, string[]>>>();

/** The names of the items in the container that the same plan deletes. */
function managedItems({ managed, value }: GuardRequest, inventory: Inventory): ReadonlySet<string> {
  const { members } = inventory;
  if (!members) return new Set();
  const indexes = memberIndexes.get(managed) ?? new Map<Inventory, Map<string, string[]>>();
  memberIndexes.set(managed, indexes);
  let index = indexes.get(inventory);
  if (!index) {
    indexes.set(inventory, (index = new Map<string, string[]>()));
    for (const member of managed.filter(({ type }) => isOneOf(members.types, type))) {
      const [container, key] = [textAt(member.value, members.container), members.keyOf(member.value)];
      if (container !== undefined && key !== undefined) appendTo(index, container, key);
    }
  }
  return new Set(index.get(textAt(value, members.of) ?? ""));
}

/** A listing that fails reveals nothing. The cloud still refuses the delete of a container that is not empty. */
async function holdsOthers(request: GuardRequest, revealedBy: Inventory | string): Promise<boolean> {
  const { provider, value } = request;
  if (typeof revealedBy === "string") {
    return valuesAt(value, revealedBy).some((count) => count.kind === "number" && count.value !== 0);
  }
  const ours = managedItems(request, revealedBy);
  const bound = revealedBy.limit === undefined ? {} : { [revealedBy.limit]: ours.size + 1 };
  const { found } = await lookUp(provider, { ...revealedBy, arguments: { ...revealedBy.arguments, ...bound } }, value);
  const { keyOf } = revealedBy;
  const keys = keyOf ? (found ?? []).flatMap((item) => keyOf(item, value) ?? []) : textsOf(found);
  return keys.some((key) => !ours.has(key));
}

async function checkContents(request: GuardRequest, guard: GuardOf<"not-empty">, guards: Guards): Promise<void> {
  const { attribute, holds, revealedBy } = guard;
  if (!entryOf(request.value, attribute) || isSet(request, attribute, guards, true)) return;
  // A listing can miss contents, such as old versions, so -unprotect does not go by it.
  if (request.unprotect) force(attribute, guards);
  else if (revealedBy !== undefined && (await holdsOthers(request, revealedBy))) {
    guards.blocking.push({
      reason: `it holds ${holds} that this plan does not delete, and ${attribute} is not set`,
      advice: `Empty it, or set ${attribute} = true to delete the ${holds} with it.`,
    });
  }
}

function checkSnapshot(request: GuardRequest, { attribute, name }: GuardOf<"final-snapshot">, guards: Guards): void {
  if (!entryOf(request.value, attribute) || isSet(request, attribute, guards, true)) return;
  if (textAt(request.value, name) !== undefined) return;
  const today = request.configured(name);
  if (today?.kind === "string" && today.value) {
    guards.lifts.push({ attribute: name, value: today, by: "configuration", needsUpdate: false, takesContents: false });
  } else if (request.unprotect) force(attribute, guards);
  else {
    guards.blocking.push({
      reason: `it needs a name for its final snapshot (${attribute} is false, and ${name} is not set)`,
      advice: `Set ${name} to keep a snapshot, or ${attribute} = true to keep none.`,
    });
  }
}

export async function findGuards(request: GuardRequest): Promise<Guards> {
  const guards: Guards = { blocking: [], lifts: [] };
  for (const guard of guardsOf(request.provider.source, request.type)) {
    if (guard.kind === "switch") checkSwitch(request, guard, guards);
    else if (guard.kind === "final-snapshot") checkSnapshot(request, guard, guards);
    else await checkContents(request, guard, guards);
  }
  return guards;
}
