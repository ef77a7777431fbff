// The edges that configuration and state spell out.
import { compareModules, formatConfigResource, formatInstance } from "../addresses/instance.js";
import { present } from "../diagnostics/diagnostic.js";
import type { Need } from "../plan/plan.js";
import { goesLast, type Draft, type Parts } from "./draft.js";
import type { Reason } from "./graph.js";
import { ResourceIndex, type Instances } from "./objects.js";

const lifecycle = (rule: string): Reason => ({ kind: "lifecycle", rule });

const OLD_FIRST = lifecycle("a replacement deletes the old object first");
const NEW_FIRST = lifecycle("this replacement makes the new object first");
const DEPOSED_LAST = lifecycle("a deposed object stays until its successor is ready");
const DEPENDANT_GOES_FIRST = lifecycle("a dependant is deleted before its dependency changes");
const DEPENDANT_GOES_LAST = lifecycle(
  "with create_before_destroy, a dependant is deleted after its dependency changes",
);
const DEPENDENCY_GOES_FIRST = lifecycle("a dependency is deleted before its dependant changes");
const DEPENDENCY_GOES_LAST = lifecycle("the old object stays until its dependants have changed");
const GOES_WITH = lifecycle("its provider cannot be reached, so it is dropped once what holds it is deleted");

export function addStatedEdges(draft: Draft): void {
  addOwnEdges(draft);
  const index = new ResourceIndex(draft.parts);
  for (const peers of peerGroups(draft.parts)) addPeerEdges(draft, index, peers);
}

function addOwnEdges(draft: Draft): void {
  let byKey: Map<string, Parts> | undefined;
  const partsOf = (key: string): Parts | undefined =>
    (byKey ??= new Map(draft.parts.map((parts) => [parts.change.key, parts]))).get(key);
  for (const { change, make, drop } of draft.parts) {
    if (change.action === "delete-then-create") draft.add("fixed", drop?.id, make?.id, OLD_FIRST);
    if (change.action === "create-then-delete") draft.add("fixed", make?.id, drop?.id, NEW_FIRST);
    for (const key of change.goesWith ?? []) {
      // Without this edge the record would be dropped while its object is alive.
      draft.add("fixed", present(partsOf(key)?.drop, `the delete of ${key}`).id, drop?.id, GOES_WITH);
    }
    if (change.deposed && drop?.kind === "delete") {
      draft.add("new-first", partsOf(formatInstance(change.address))?.make?.id, drop.id, DEPOSED_LAST);
    }
  }
}

function sameItems<T>(a: readonly T[] = [], b: readonly T[] = []): boolean {
  return a === b || (a.length === b.length && a.every((item, index) => item === b[index]));
}

function arePeers({ change: a }: Parts, { change: b }: Parts): boolean {
  return (
    a.address.name === b.address.name &&
    a.address.type === b.address.type &&
    a.address.mode === b.address.mode &&
    compareModules(a.address.module, b.address.module) === 0 &&
    goesLast(a) === goesLast(b) &&
    sameItems(a.needs, b.needs) &&
    sameItems(a.dependsOn, b.dependsOn) &&
    sameItems(a.providerNeeds, b.providerNeeds) &&
    sameItems(a.prior?.dependencies, b.prior?.dependencies)
  );
}

/** Runs of instances that depend on the same things, and so can share their edges. */
function peerGroups(all: readonly Parts[]): Parts[][] {
  const groups: Parts[][] = [];
  for (const parts of all) {
    if (!parts.make && !parts.place && !parts.change.goesWith) continue;
    const group = groups.at(-1);
    if (group?.[0] && arePeers(group[0], parts)) group.push(parts);
    else groups.push([parts]);
  }
  return groups;
}

function addPeerEdges(draft: Draft, index: ResourceIndex<Parts>, peers: readonly Parts[]): void {
  const change = peers[0]?.change;
  if (!change) return;
  const { module } = change.address;
  const self = formatConfigResource(change.address);
  const each = (needs: readonly Need[], add: (needed: Instances<Parts>, need: Need) => void): void => {
    for (const need of needs) {
      const needed = need.resource === self ? undefined : index.find(need, module);
      if (needed) add(needed, need);
    }
  };

  if (peers.some(({ make }) => make)) {
    each(change.needs, (needed, { range }) => {
      draft.join("fixed", [needed, "results"], [peers, "results"], { kind: "needs-value", range });
    });
  }
  if (!draft.deletesAny) return;

  each(change.providerNeeds, (needed, { range }) => {
    const reason: Reason = { kind: "provider", range };
    draft.join("fixed", [peers, "deletes"], [needed, "deletes"], reason);
    draft.join("provider-update", [peers, "deletes"], [needed, "updates"], reason);
    // Should the holder's delete fail, the next run needs all of the provider's settings again.
    draft.join("given-up", [peers, "givenUp"], [needed, "deletes"], reason);
  });

  const recorded = index.recorded(change.prior?.dependencies ?? [], module, change.needs);
  each(recorded, (needed, { range }) => {
    addDeleteOrder(draft, peers, needed, { kind: "recorded", range });
    if (goesLast(change)) addNewFirstOrder(draft, peers, needed);
    else addDeleteFirstOrder(draft, peers, needed);
  });
  if (change.dependsOn.length === 0) return;
  const inState = new Set(recorded.map(({ resource }) => resource));
  each(change.dependsOn, (needed, { resource, range }) => {
    if (!inState.has(resource)) addDeleteOrder(draft, peers, needed, { kind: "recorded", stated: true, range });
  });
}

function addDeleteOrder(
  draft: Draft,
  peers: readonly Parts[],
  needed: readonly Parts[],
  reason: Reason & { kind: "recorded" },
): void {
  if (peers.every(({ change }) => draft.keptForRetry.has(change))) return;
  draft.join(reason.stated ? "depends-on" : "recorded", [peers, "deletes"], [needed, "deletes"], reason);
  draft.join("passed-on", [peers, "deletes"], [needed, "stayers"], reason);
  draft.join("passed-on", [peers, "stayers"], [needed, "places"], reason);
}

function addNewFirstOrder(draft: Draft, peers: readonly Parts[], needed: readonly Parts[]): void {
  draft.join("new-first", [needed, "writes"], [peers, "deletes"], DEPENDANT_GOES_LAST);
  // create_before_destroy spreads to a dependency that is only deleted.
  draft.join("new-first", [peers, "writes"], [needed, "unawaitedDeletes"], DEPENDENCY_GOES_LAST);
}

function addDeleteFirstOrder(draft: Draft, peers: readonly Parts[], needed: readonly Parts[]): void {
  draft.join("new-first", [peers, "writes"], [needed, "lateDeletes"], DEPENDENCY_GOES_LAST);
  draft.join("delete-first", [peers, "deletes"], [needed, "writes"], DEPENDANT_GOES_FIRST);
  draft.join("delete-first", [needed, "earlyDeletes"], [peers, "writes"], DEPENDENCY_GOES_FIRST);
}
