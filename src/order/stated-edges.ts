// The edges that configuration and state spell out.
import { compareModules, formatConfigResource, formatInstance } from "../addresses/instance.js";
import { present } from "../base/diagnostic.js";
import { ResourceIndex, type Instances } from "../plan/objects.js";
import type { Need } from "../references/dependencies.js";
import { goesLast, type GraphBuilder, type Parts } from "./builder.js";
import type { Reason } from "./graph.js";

const lifecycle = (rule: string): Reason => ({ kind: "lifecycle", rule });

const OLD_FIRST = lifecycle("a replacement deletes the old object first");
const LET_GO_FIRST = lifecycle("with destroy = false, a replacement lets go of the old object first");
const NEW_FIRST = lifecycle("this replacement makes the new object first");
const DEPOSED_LAST = lifecycle("a deposed object stays until its successor is ready");
const DEPENDANT_GOES_FIRST = lifecycle("a dependant is deleted before its dependency changes");
const DEPENDANT_GOES_LAST = lifecycle(
  "with create_before_destroy, a dependant is deleted after its dependency changes",
);
const DEPENDENCY_GOES_FIRST = lifecycle("a dependency is deleted before its dependant changes");
const DEPENDENCY_GOES_LAST = lifecycle("the old object stays until its dependants have changed");
const GOES_WITH = lifecycle("its provider cannot be reached, so it is dropped once what holds it is deleted");
const OWNER_FIRST = lifecycle("a leftover goes after the object that would make it again");
const INSIDE_FIRST = lifecycle("a leftover goes before the container that it is in");

/** Whether it is only the habit of deleting before changing. */
export const isDeleteFirst = (reason: Reason): boolean =>
  reason === DEPENDANT_GOES_FIRST || reason === DEPENDENCY_GOES_FIRST;

export function addStatedEdges(builder: GraphBuilder): void {
  addOwnEdges(builder);
  const index = new ResourceIndex(builder.parts);
  for (const peers of peerGroups(builder.parts)) addPeerEdges(builder, index, peers);
}

function addOwnEdges(builder: GraphBuilder): void {
  let byKey: Map<string, Parts> | undefined;
  const partsOf = (key: string): Parts | undefined =>
    (byKey ??= new Map(builder.parts.map((parts) => [parts.change.key, parts]))).get(key);
  for (const { change, make, drop } of builder.parts) {
    if (change.action === "delete-then-create") builder.add("fixed", drop?.id, make?.id, OLD_FIRST);
    if (change.action === "forget-then-create") builder.add("fixed", drop?.id, make?.id, LET_GO_FIRST);
    if (change.action === "create-then-delete") builder.add("fixed", make?.id, drop?.id, NEW_FIRST);
    for (const key of change.goesWith ?? []) {
      // Without this edge the record would be dropped while its object is alive.
      builder.add("fixed", present(partsOf(key)?.drop, `the delete of ${key}`).id, drop?.id, GOES_WITH);
    }
    for (const key of change.leftover?.after ?? [])
      builder.add("recorded", partsOf(key)?.drop?.id, drop?.id, OWNER_FIRST);
    for (const key of change.leftover?.before ?? [])
      builder.add("holds-id", drop?.id, partsOf(key)?.drop?.id, INSIDE_FIRST);
    if (change.deposed && drop?.kind === "delete") {
      builder.add("new-first", partsOf(formatInstance(change.address))?.make?.id, drop.id, DEPOSED_LAST);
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

function addPeerEdges(builder: GraphBuilder, index: ResourceIndex<Parts>, peers: readonly Parts[]): void {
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
      builder.join("fixed", [needed, "results"], [peers, "results"], { kind: "needs-value", range });
    });
  }
  if (peers.some((parts) => parts.change.goesWith)) {
    // Otherwise a run that ends in between leaves records of the old server under settings that lead to the new one.
    each(change.providerNeeds, (needed, { range }) =>
      builder.join("given-up", [peers, "givenUp"], [needed, "successors"], { kind: "provider", range }),
    );
  }
  if (!builder.deletesAny) return;

  each(change.providerNeeds, (needed, { range }) => {
    const reason: Reason = { kind: "provider", range };
    builder.join("fixed", [peers, "deletes"], [needed, "deletes"], reason);
    builder.join("provider-update", [peers, "deletes"], [needed, "updates"], reason);
    // Should the holder's delete fail, the next run needs all of the provider's settings again.
    builder.join("given-up", [peers, "givenUp"], [needed, "deletes"], reason);
  });

  const recorded = index.recorded(change.prior?.dependencies ?? [], module, change.needs);
  each(recorded, (needed, { range }) => {
    addDeleteOrder(builder, peers, needed, { kind: "recorded", range });
    if (goesLast(change)) addNewFirstOrder(builder, peers, needed);
    else addDeleteFirstOrder(builder, peers, needed);
  });
  if (change.dependsOn.length === 0) return;
  const inState = new Set(recorded.map(({ resource }) => resource));
  each(change.dependsOn, (needed, { resource, range }) => {
    if (!inState.has(resource)) addDeleteOrder(builder, peers, needed, { kind: "recorded", stated: true, range });
  });
}

function addDeleteOrder(
  builder: GraphBuilder,
  peers: readonly Parts[],
  needed: readonly Parts[],
  reason: Reason & { kind: "recorded" },
): void {
  if (peers.every(({ change }) => builder.keptForRetry.has(change))) return;
  const givesWay = builder.outweighed.size > 0 && peers.some((parts) => builder.outweighed.has(parts));
  const strength = reason.stated ? "depends-on" : "recorded";
  builder.join(givesWay ? "outweighed" : strength, [peers, "deletes"], [needed, "deletes"], reason);
  builder.join(givesWay ? "outweighed" : "passed-on", [peers, "deletes"], [needed, "stayers"], reason);
  builder.join("passed-on", [peers, "stayers"], [needed, "places"], reason);
}

function addNewFirstOrder(builder: GraphBuilder, peers: readonly Parts[], needed: readonly Parts[]): void {
  builder.join("new-first", [needed, "writes"], [peers, "deletes"], DEPENDANT_GOES_LAST);
  // create_before_destroy spreads to a dependency that is only deleted.
  builder.join("new-first", [peers, "writes"], [needed, "unawaitedDeletes"], DEPENDENCY_GOES_LAST);
}

function addDeleteFirstOrder(builder: GraphBuilder, peers: readonly Parts[], needed: readonly Parts[]): void {
  builder.join("new-first", [peers, "writes"], [needed, "lateDeletes"], DEPENDENCY_GOES_LAST);
  builder.join("delete-first", [peers, "deletes"], [needed, "writes"], DEPENDANT_GOES_FIRST);
  builder.join("delete-first", [needed, "earlyDeletes"], [peers, "writes"], DEPENDENCY_GOES_FIRST);
}
