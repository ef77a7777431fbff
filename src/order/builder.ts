import { formatConfigResource, formatResource, type InstanceAddress } from "../addresses/instance.js";
import { hintedMs, livesOnlyInState } from "../clouds/rules/knowledge.js";
import type { IndexedObject } from "../plan/objects.js";
import { deletes, forgets, type Change } from "../plan/plan.js";
import { addGroup } from "./break-cycles.js";
import type { Barrier, Edge, GraphNode, NodeId, Reason, Step, StepKind } from "./graph.js";

/** The nodes of one change. */
export type Parts = Readonly<{
  address: InstanceAddress;
  change: Change;
  /** Its create, update or read. */
  make?: Step;
  /** Its delete or forget. */
  drop?: Step;
  /** Where it stands among the deletes: its own, or a barrier that passes order on. None if it goes with its provider. */
  place?: GraphNode;
}>;

/** Whether the object outlasts the creates and updates that it is tied to, as with `create_before_destroy`. */
export function goesLast({ action, createBeforeDestroy, deposed }: Change): boolean {
  if (action === "delete-then-create") return false;
  return action === "create-then-delete" || createBeforeDestroy || deposed !== undefined;
}

const deletion = ({ drop }: Parts): Step | undefined => (drop?.kind === "delete" ? drop : undefined);

/** The node, if any, by which a change takes part in an edge. */
const ROLES = {
  results: ({ make }) => make,
  writes: ({ make }) => (make?.kind === "read" ? undefined : make),
  /** The creates that come when no old object is left. */
  successors: ({ make, change }) =>
    make?.kind === "create" && change.action !== "create-then-delete" ? make : undefined,
  updates: ({ make }) => (make?.kind === "update" ? make : undefined),
  deletes: deletion,
  earlyDeletes: (parts) => (goesLast(parts.change) ? undefined : deletion(parts)),
  lateDeletes: (parts) => (goesLast(parts.change) ? deletion(parts) : undefined),
  /** The deletes that no create of the same object waits for. */
  unawaitedDeletes: (parts) => (parts.change.action === "delete-then-create" ? undefined : deletion(parts)),
  /** Records that are dropped once what holds their objects is deleted. */
  givenUp: ({ change, drop }) => (change.goesWith ? drop : undefined),
  stayers: ({ place }) => (place?.kind === "barrier" ? place : undefined),
  places: ({ place }) => place,
} satisfies Record<string, (parts: Parts) => GraphNode | undefined>;

type Role = keyof typeof ROLES;

/** The order in which edges are kept when they cannot all be; the fixed ones always are. */
const STRENGTHS = [
  "fixed",
  "recorded",
  "depends-on",
  // A recorded order that runs through an object that stays.
  "passed-on",
  // Contents go before their container, and holders before what they hold.
  "related",
  // The recorded order of a step that has to wait for one of those. Only this gives way to them.
  "outweighed",
  "same-name",
  // An old object stays until what is tied to it has changed.
  "new-first",
  "lets-go",
  // Objects go before an update of what their provider's settings come from.
  "provider-update",
  // A delete goes before a change of what is tied to it.
  "delete-first",
  "supports",
  "holds-id",
  // A container is made before its contents, and a name that may be taken is given up first.
  "likely",
  // An unreachable provider's settings stay until its objects have been given up.
  "given-up",
] as const;

type Strength = (typeof STRENGTHS)[number];

type Group = { members: NodeId[]; first?: NodeId; next?: NodeId };

/** A graph while its edges are gathered; it may still have cycles. */
export class GraphBuilder {
  readonly nodes: GraphNode[] = [];
  readonly parts: readonly Parts[];
  readonly deletesAny: boolean;
  /** The changes whose deletes go before nothing that they depend on or hold. */
  readonly keptForRetry: ReadonlySet<Change>;
  readonly fixed: Edge[] = [];
  private readonly edges = new Map<Strength, Edge[]>(
    STRENGTHS.map((name) => [name, name === "fixed" ? this.fixed : []]),
  );
  /** The deletes whose recorded order gives way. */
  readonly outweighed = new Set<Parts>();
  private readonly groups = new Map<readonly Parts[], Partial<Record<Role, Group>>>();

  constructor(changes: readonly Change[]) {
    const steps = changes.map((change) => ({ change, ...this.addSteps(change) }));
    this.deletesAny = steps.some(({ drop }) => drop?.kind === "delete");
    this.keptForRetry = settingsKeptForRetry(changes);
    this.parts = steps.map(({ change, make, drop }) => {
      const place = drop?.kind === "delete" ? drop : this.addPassage(change);
      return { address: change.address, change, make, drop, place };
    });
  }

  partsOf(objects: readonly IndexedObject[]): Parts[] {
    return objects.flatMap(({ position }) => this.parts[position] ?? []);
  }

  /** Strongest first. */
  get yielding(): Edge[] {
    const lists = [...this.edges.values()].filter((edges) => edges !== this.fixed);
    return new Array<Edge>().concat(...lists);
  }

  add(strength: Strength, first: NodeId | undefined, next: NodeId | undefined, reason: Reason): void {
    if (first !== undefined && next !== undefined) this.edges.get(strength)?.push({ first, next, reason });
  }

  /** Orders all of one group before all of another with one edge. Pass the same array for the same group. */
  join(
    strength: Strength,
    [firsts, firstRole]: readonly [readonly Parts[], Role],
    [nexts, nextRole]: readonly [readonly Parts[], Role],
    reason: Reason,
  ): void {
    if (!this.has(firsts, firstRole) || !this.has(nexts, nextRole)) return;
    this.add(strength, this.end(firsts, firstRole, "first"), this.end(nexts, nextRole, "next"), reason);
  }

  /** As `join`, for an order that holds even where state records the opposite. */
  outweigh(firsts: readonly Parts[], nexts: readonly Parts[], reason: Reason): void {
    if (!this.has(firsts, "deletes")) return;
    for (const parts of nexts) this.outweighed.add(parts);
    this.join("related", [firsts, "deletes"], [nexts, "deletes"], reason);
  }

  private has(parts: readonly Parts[], role: Role): boolean {
    return parts.length === 1 && parts[0]
      ? ROLES[role](parts[0]) !== undefined
      : this.group(parts, role).members.length > 0;
  }

  private end(parts: readonly Parts[], role: Role, end: "first" | "next"): NodeId | undefined {
    const [sample] = parts;
    if (!sample || parts.length === 1) return sample && ROLES[role](sample)?.id;
    const group = this.group(parts, role);
    if (group.members.length === 1) return group.members[0];
    return (group[end] ??= addGroup(this.nodes, this.fixed, group.members, end, labelOf(parts)));
  }

  private group(parts: readonly Parts[], role: Role): Group {
    let roles = this.groups.get(parts);
    if (!roles) this.groups.set(parts, (roles = {}));
    return (roles[role] ??= { members: parts.map((part) => ROLES[role](part)?.id).filter((id) => id !== undefined) });
  }

  private addSteps(change: Change): Pick<Parts, "make" | "drop"> {
    const step = (kind: StepKind): Step => {
      const node = { id: this.nodes.length, kind, change };
      this.nodes.push(node);
      return node;
    };
    const { action, goesWith } = change;
    if (action === "no-op") return {};
    if (action === "create" || action === "update" || action === "read") return { make: step(action) };
    const drop = step(forgets(action) || goesWith ? "forget" : "delete");
    return { drop, make: action === "delete" || action === "forget" ? undefined : step("create") };
  }

  /** An object that stays gets a barrier, so that what depends on it still goes before what it depends on. */
  private addPassage({ key, address, action, prior }: Change): Barrier | undefined {
    if (!this.deletesAny || !prior || address.mode !== "managed" || deletes(action)) return undefined;
    const node: Barrier = { id: this.nodes.length, kind: "barrier", label: key, passes: true };
    this.nodes.push(node);
    return node;
  }
}

function labelOf(parts: readonly Parts[]): string {
  const [first, last] = [parts[0]?.address, parts.at(-1)?.address];
  if (!first || !last || formatConfigResource(first) !== formatConfigResource(last)) return `${parts.length} objects`;
  return `all of ${formatResource(first) === formatResource(last) ? formatResource(first) : formatConfigResource(first)}`;
}

/** Its delete drops a record and does nothing else, so nothing gains by waiting for it. */
function isInert({ provider: { source }, address, before, provisioned }: Change): boolean {
  return livesOnlyInState(source) && !provisioned?.destroy && !hintedMs(source, address.type, "delete", before);
}

/**
 * Should the delete of an unreachable cluster fail, the next run needs its provider's settings again. These are the
 * sources of those settings, such as a generated token, that can outlast the cluster even though they depend on it.
 */
function settingsKeptForRetry(changes: readonly Change[]): ReadonlySet<Change> {
  const givenUp = changes.filter(({ goesWith }) => goesWith);
  if (givenUp.length === 0) return new Set();
  const holders = new Set(givenUp.flatMap(({ goesWith }) => goesWith ?? []));
  const needs = [...new Set(givenUp.map(({ providerNeeds }) => providerNeeds))].flat();
  const sources = new Set(needs.map(({ resource }) => resource));
  return new Set(
    changes.filter(
      (change) => sources.has(formatConfigResource(change.address)) && !holders.has(change.key) && isInert(change),
    ),
  );
}
