// Finds, before the first delete, the guards that would refuse one, and works out how each may be lifted.
import type { ProviderSource } from "../addresses/provider.js";
import { isOneOf, textAt, valuesAt } from "../clouds/attributes.js";
import type { Guard } from "../clouds/cloud.js";
import { cloudOf } from "../clouds/tables/registry.js";
import { boolValue, entryOf, isMapping, isSequence, stringValue, TRUE, type Value } from "../values/value.js";
import { inWords, listOthers, type ListingRequest } from "./listing.js";

export type GuardRequest = ListingRequest &
  Readonly<{
    type: string;
    /** An argument's value in today's configuration. */
    configured: (attribute: string) => Value | undefined;
    unprotect: boolean;
  }>;

export type Blocking = Readonly<{ reason: string; advice: string }>;

/** A listing that fails is not an empty one. */
export function notListed(error: string): Blocking {
  return {
    reason: `what it holds could not be listed (${error.replace(/\s+/g, " ").trim()})`,
    advice: "Sign in with the right to list it, or run again if the error passes.",
  };
}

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

/** The lift for an attribute that the provider reads as it deletes, so that no update is needed. */
function passingLift(attribute: string, value: Value, by: GuardLift["by"]): GuardLift {
  return { attribute, value, by, needsUpdate: false, takesContents: false };
}

/** A flag for this delete: today's configuration wins over state, either way, and is then a `change`. */
function readFlag({ value, configured }: GuardRequest, attribute: string): { isOn: boolean; change?: GuardLift } {
  const stored = entryOf(value, attribute);
  if (!stored) return { isOn: false };
  const was = stored.kind === "bool" && stored.value;
  const today = configured(attribute);
  if (today?.kind !== "bool" || today.value === was) return { isOn: was };
  return { isOn: today.value, change: passingLift(attribute, boolValue(today.value), "configuration") };
}

function withLeaf(value: Value, names: readonly string[], leaf: Value): Value {
  const [name, ...rest] = names;
  if (name === undefined) return leaf;
  if (isSequence(value)) return { ...value, items: value.items.map((item) => withLeaf(item, names, leaf)) };
  const child = entryOf(value, name);
  if (!child || !isMapping(value)) return value;
  return { ...value, entries: new Map(value.entries).set(name, withLeaf(child, rest, leaf)) };
}

/** What was found so far. An attribute has one lift, the last. */
type GuardsFound = Readonly<{ blocking: Blocking[]; lifts: Map<string, GuardLift> }>;

function checkSwitch(request: GuardRequest, guard: GuardOf<"switch">, { blocking, lifts }: GuardsFound): void {
  const { attribute, on, off, inCloud, forcedBy } = guard;
  const [name = attribute, ...inner] = attribute.split(".");
  const top = entryOf(request.value, name);
  const isOn = valuesAt(request.value, attribute).some(
    (item) => (item.kind === "bool" || item.kind === "string") && item.value === on,
  );
  if (!isOn || !top) return;
  const forcing = forcedBy === undefined ? undefined : readFlag(request, forcedBy);
  if (forcing?.change) lifts.set(forcing.change.attribute, forcing.change);
  if (forcing?.isOn) return;
  if (request.unprotect) {
    const value = withLeaf(top, inner, typeof off === "string" ? stringValue(off) : boolValue(off));
    lifts.set(name, { ...passingLift(name, value, "-unprotect"), needsUpdate: inCloud });
    return;
  }
  blocking.push({
    reason: `deletion protection is on (${attribute} = ${JSON.stringify(on)})`,
    advice: `Set ${attribute} = ${JSON.stringify(off)} and apply that first.`,
  });
}

/** Whether the flag that lets an object's contents go is off. An older provider may not have it. */
function keepsContents(request: GuardRequest, attribute: string, { lifts }: GuardsFound): boolean {
  if (!entryOf(request.value, attribute)) return false;
  const { isOn, change } = readFlag(request, attribute);
  if (change) lifts.set(attribute, { ...change, takesContents: isOn });
  return !isOn;
}

function letContentsGo(attribute: string, { lifts }: GuardsFound): void {
  lifts.set(attribute, { ...passingLift(attribute, TRUE, "-unprotect"), takesContents: true });
}

async function checkContents(request: GuardRequest, guard: GuardOf<"not-empty">, found: GuardsFound): Promise<void> {
  const { attribute, holds, revealedBy } = guard;
  if (!keepsContents(request, attribute, found)) return;
  // A listing can miss contents, such as old versions, so -unprotect does not go by it.
  if (request.unprotect) return letContentsGo(attribute, found);
  if (revealedBy === undefined) return;
  const others = await listOthers(request, revealedBy);
  if (others.status === "failed") found.blocking.push(notListed(others.error));
  else if (others.items.length > 0 || others.status === "cut-short") {
    const named = others.items.length > 0 ? ` (${inWords(others.items, others.status === "complete")})` : "";
    found.blocking.push({
      reason: `it holds ${holds} that this plan does not delete${named}, and ${attribute} is not set`,
      advice: `Empty it, or set ${attribute} = true to delete the ${holds} with it.`,
    });
  }
}

function checkSnapshot(request: GuardRequest, guard: GuardOf<"final-snapshot">, found: GuardsFound): void {
  const { attribute, name } = guard;
  if (!keepsContents(request, attribute, found) || textAt(request.value, name) !== undefined) return;
  const today = request.configured(name);
  if (today?.kind === "string" && today.value) found.lifts.set(name, passingLift(name, today, "configuration"));
  else if (request.unprotect) letContentsGo(attribute, found);
  else {
    found.blocking.push({
      reason: `it needs a name for its final snapshot (${attribute} is false, and ${name} is not set)`,
      advice: `Set ${name} to keep a snapshot, or ${attribute} = true to keep none.`,
    });
  }
}

export async function findGuards(request: GuardRequest): Promise<Guards> {
  const found: GuardsFound = { blocking: [], lifts: new Map() };
  for (const guard of guardsOf(request.provider.source, request.type)) {
    if (guard.kind === "switch") checkSwitch(request, guard, found);
    else if (guard.kind === "final-snapshot") checkSnapshot(request, guard, found);
    else await checkContents(request, guard, found);
  }
  return { blocking: found.blocking, lifts: [...found.lifts.values()] };
}
