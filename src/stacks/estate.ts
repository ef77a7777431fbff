// The stacks under a directory, and which needs which.
import { fail, warning, type Diagnostics } from "../diagnostics/diagnostic.js";
import { openCatalog } from "../install/catalog.js";
import { readState } from "../operations/open-state.js";
import type { StackOptions } from "../operations/options.js";
import { IdIndex, type Existing } from "../order/ids.js";
import { components } from "../plan/dependencies/components.js";
import { faultsOf } from "../plan/faults.js";
import { storedValue } from "../plan/stored-values.js";
import { entryOf } from "../values/value.js";
import { discoverStacks, type Member } from "./discover.js";
import { ownPlace, placesRead } from "./state-places.js";
import { Turns } from "./turns.js";

/** `needs` gives, for each stack that this one stands on, the reason. */
export type EstateStack = Member & Readonly<{ place?: string; needs: Map<EstateStack, string> }>;

type Owned = Existing & Readonly<{ owner: EstateStack }>;

type Survey = Readonly<{ self: EstateStack; reads: ReadonlyMap<string, string[]>; objects: readonly Owned[] }>;

async function survey(member: Member, diagnostics: Diagnostics): Promise<Survey> {
  const { name, stack } = member;
  const unreadable = (error: unknown): undefined => {
    const cause = faultsOf(error)[0]?.summary;
    diagnostics.add(
      warning("A stack's state cannot be read", `${name}: ${cause}. Its order rests on its configuration alone.`),
    );
  };
  const place = await ownPlace(stack).catch(unreadable);
  const state =
    place === undefined ? undefined : await readState(stack, { tolerant: true, selfInit: true }).catch(unreadable);
  const self = { ...member, place, needs: new Map<EstateStack, string>() };
  const catalog = openCatalog(stack);
  try {
    const objects: Owned[] = [];
    for (const [key, object] of state?.objects ?? []) {
      const { address, provider } = object;
      // The schema tells arguments from computed back-references. On a fresh checkout there is none yet.
      const schemas = catalog.isInstalled(provider.source)
        ? await catalog.schema(provider.source).catch((error: unknown) => void faultsOf(error))
        : undefined;
      const schema = schemas?.resource(address.mode, address.type);
      objects.push({
        key,
        address,
        source: provider.source,
        block: schema?.block,
        value: storedValue(object, schema),
        owner: self,
      });
    }
    return { self, objects, reads: await placesRead(stack, state, catalog) };
  } finally {
    await catalog.close();
  }
}

function linkByRemoteState(surveys: readonly Survey[], diagnostics: Diagnostics): void {
  const byPlace = new Map<string, EstateStack>();
  for (const { self } of surveys) {
    const rival = self.place === undefined ? undefined : byPlace.get(self.place);
    if (rival) fail("Two stacks share one state", `${rival.name} and ${self.name} both keep theirs at ${self.place}.`);
    if (self.place !== undefined) byPlace.set(self.place, self);
  }
  for (const { self, reads } of surveys) {
    for (const [address, places] of reads) {
      if (places.length === 0) {
        const detail = `${self.name}: whose state ${address} reads cannot be told until the stack has been applied once.`;
        diagnostics.add(warning("A stack's order may be incomplete", detail));
      }
      for (const needed of places.flatMap((place) => byPlace.get(place) ?? [])) {
        if (needed !== self) self.needs.set(needed, `${address} reads its state`);
      }
    }
  }
  const stacks = surveys.map(({ self }) => self);
  const loop = components(stacks, ({ needs }) => [...needs.keys()]).find(({ length }) => length > 1);
  if (!loop) return;
  const hops = loop.flatMap(({ name, needs }) =>
    [...needs].flatMap(([other, why]) => (loop.includes(other) ? `  ${name} needs ${other.name}: ${why}` : [])),
  );
  fail("Cycle between stacks", `These read each other's state, so none can go first:\n${hops.join("\n")}`);
}

/** The stacks that one stands on, directly or not. */
export function allNeeds(stack: EstateStack): Set<EstateStack> {
  const reached = new Set(stack.needs.keys());
  for (const { needs } of reached) for (const needed of needs.keys()) reached.add(needed);
  return reached;
}

/** A link that would close a cycle is left out, as within one stack. The best attested go in first. */
function linkByHeldIds(surveys: readonly Survey[]): void {
  const objects = surveys.flatMap((one) => one.objects);
  const ids = new IdIndex(objects.filter(({ address }) => address.mode === "managed"));
  const links = new Map<string, { from: EstateStack; to: EstateStack; why: string; count: number }>();
  const note = (holder: Owned, held: Owned | undefined, how: string): void => {
    if (!held || held.owner === holder.owner) return;
    const pair = JSON.stringify([holder.owner.name, held.owner.name]);
    const link = links.get(pair) ?? {
      from: holder.owner,
      to: held.owner,
      why: `${holder.key} ${how} ${held.key}`,
      count: 0,
    };
    links.set(pair, { ...link, count: link.count + 1 });
  };
  for (const holder of objects) {
    const id = holder.address.mode === "data" ? entryOf(holder.value, "id") : undefined;
    if (id?.kind === "string") note(holder, ids.find(id.value), "looks up its");
    for (const { held } of ids.heldBy(holder)) note(holder, held, "holds the id of its");
  }
  for (const { from, to, why } of [...links.values()].sort((a, b) => b.count - a.count)) {
    if (!from.needs.has(to) && !allNeeds(to).has(from)) from.needs.set(to, why);
  }
}

export async function surveyEstate(options: StackOptions, diagnostics: Diagnostics): Promise<EstateStack[]> {
  const turns = new Turns();
  const surveys = await Promise.all(
    discoverStacks(options).map((member) => turns.take(() => survey(member, diagnostics))),
  );
  linkByRemoteState(surveys, diagnostics);
  linkByHeldIds(surveys);
  return surveys.map(({ self }) => self);
}

/** The stacks that must be done before this one: those that it needs or, in a teardown, those that need it. */
export function predecessors(all: readonly EstateStack[], stack: EstateStack, teardown: boolean): EstateStack[] {
  return teardown ? all.filter(({ needs }) => needs.has(stack)) : [...stack.needs.keys()];
}

/** Groups that can run together, each after all before it. */
export function waves(all: readonly EstateStack[], teardown: boolean): EstateStack[][] {
  const depths = new Map<EstateStack, number>();
  const before = (stack: EstateStack): EstateStack[] => predecessors(all, stack, teardown);
  for (const stack of components(all, before).flat())
    depths.set(stack, Math.max(-1, ...before(stack).map((one) => depths.get(one) ?? 0)) + 1);
  return Array.from({ length: Math.max(...depths.values()) + 1 }, (_, depth) =>
    all.filter((stack) => depths.get(stack) === depth),
  );
}
