import { fail, present } from "../base/diagnostic.js";
import { append } from "../base/maps.js";
import { describeNode, describeReason, turnsOrderRound, type Edge, type GraphNode, type NodeId } from "./graph.js";
import { findComponents, wayBackOf, type Component } from "./loops.js";

const JOINS = { first: { kind: "joins", as: "first" }, next: { kind: "joins", as: "next" } } as const;

/** Two groups with more pairs than this on one cycle lose the order between them whole, not pair by pair. */
const MOST_PAIRS = 2500;

type End = "first" | "next";

/** An edge between two objects that was left out, and the way back from its `next` to its `first`. */
export type Yielded = Readonly<{ edge: Edge; wayBack: readonly Edge[] }>;

/**
 * Keeps every fixed edge, then each yielding edge in turn unless it would close a cycle. An edge between groups
 * loses only the pairs that close one; the barriers that this takes are added to `nodes`.
 */
export function breakCycles(
  nodes: GraphNode[],
  fixed: readonly Edge[],
  yielding: readonly Edge[],
): { edges: Edge[]; yielded: Yielded[] } {
  const breaker = new CycleBreaker(nodes, fixed);
  const { free, cyclic } = findComponents(fixed, yielding);
  for (const component of cyclic)
    for (const cycle of findComponents(component.fixed, []).cyclic) breaker.refuse(cycle.fixed);
  return {
    edges: fixed.concat(
      free,
      cyclic.flatMap((component) => breaker.loosen(component)),
    ),
    yielded: breaker.yielded,
  };
}

class CycleBreaker {
  readonly yielded: Yielded[] = [];
  private groups: Map<NodeId, NodeId[]> | undefined;

  constructor(
    private readonly nodes: GraphNode[],
    private readonly allFixed: readonly Edge[],
  ) {}

  private admit(fixed: readonly Edge[], yielding: readonly Edge[]): Edge[] {
    const { free, cyclic } = findComponents(fixed, yielding);
    return free.concat(cyclic.flatMap((component) => this.loosen(component)));
  }

  /** Halving gives what trying each edge in turn would, but looks only at the components, which shrink as it goes. */
  loosen({ fixed, yielding }: Component): Edge[] {
    if (yielding.length === 1) return this.split(fixed, present(yielding[0], "the edge that closes a component"));
    const half = yielding.length >> 1;
    const stronger = this.admit(fixed, yielding.slice(0, half));
    return stronger.concat(this.admit(fixed.concat(stronger), yielding.slice(half)));
  }

  /** Keeps all that it can of the one edge that closes a component. */
  private split(fixed: readonly Edge[], edge: Edge): Edge[] {
    const { reason } = edge;
    const inComponent = new Set(fixed.flatMap(({ first, next }) => [first, next]));
    const part = (end: End): [NodeId[], NodeId[]] => {
      const members = this.members().get(edge[end]) ?? [edge[end]];
      return [members.filter((id) => inComponent.has(id)), members.filter((id) => !inComponent.has(id))];
    };
    const [[firsts, freeFirsts], [nexts, freeNexts]] = [part("first"), part("next")];
    const kept: Edge[] = [];
    if (freeFirsts.length > 0) kept.push({ ...edge, first: this.group(freeFirsts, "first", edge, kept) });
    if (freeNexts.length > 0) {
      kept.push({
        first: this.group(firsts, "first", edge, kept),
        next: this.group(freeNexts, "next", edge, kept),
        reason,
      });
    }

    const wayBack = wayBackOf(edge, fixed).filter((hop) => !tiesToGroupOf(edge, hop));
    const pairs = firsts.length * nexts.length;
    // Keeping some pairs against an order that is turned round would string all those steps into one line.
    const isTurnedRound = wayBack.some((hop) => turnsOrderRound(hop.reason) || hop.reason.kind === "holds");
    if (pairs === 1 || pairs > MOST_PAIRS || isTurnedRound) {
      const [from, to] = [wayBack[0], wayBack.at(-1)];
      if (from && to) this.yielded.push({ edge: { first: to.next, next: from.first, reason }, wayBack });
      return kept;
    }
    const each = firsts.flatMap((first) => nexts.map((next) => ({ first, next, reason })));
    return kept.concat(this.admit(fixed, each));
  }

  /** What each barrier that stands for a group stands for. */
  private members(): Map<NodeId, NodeId[]> {
    if (this.groups) return this.groups;
    const groups = new Map<NodeId, NodeId[]>();
    for (const { first, next, reason } of this.allFixed) {
      if (reason.kind !== "joins") continue;
      if (reason.as === "first") append(groups, next, first);
      else append(groups, first, next);
    }
    return (this.groups = groups);
  }

  private group(members: readonly NodeId[], end: End, whole: Edge, edges: Edge[]): NodeId {
    if (members.length === 1) return present(members[0], "a group's member");
    return addGroup(this.nodes, edges, members, end, `part of ${this.describe(whole[end])}`);
  }

  refuse(cycle: readonly Edge[]): never {
    const closing = present(cycle[0], "an edge of a cycle");
    const hops = [closing, ...wayBackOf(closing, cycle)].map(
      ({ first, next, reason }) => `  ${this.describe(first)} before ${this.describe(next)}: ${describeReason(reason)}`,
    );
    return fail(
      "cycle",
      "Cycle",
      `Each of these steps must run before the next, so none can start:\n\n${hops.join("\n")}\n\nMake the change in two runs, with -target for the first.`,
    );
  }

  private describe(id: NodeId): string {
    return describeNode(present(this.nodes[id], "a node"));
  }
}

/** Whether the hop only leads between a group at one end of the edge and a member of it. */
function tiesToGroupOf(edge: Edge, { first, next, reason }: Edge): boolean {
  if (reason.kind !== "joins") return false;
  return reason.as === "next" ? first === edge.next : next === edge.first;
}

/** Adds a barrier that stands for all the members at one end of other edges. */
export function addGroup(
  nodes: GraphNode[],
  edges: Edge[],
  members: readonly NodeId[],
  end: End,
  label: string,
): NodeId {
  const id = nodes.length;
  nodes.push({ id, kind: "barrier", label });
  for (const member of members) {
    const [first, next] = end === "first" ? [member, id] : [id, member];
    edges.push({ first, next, reason: JOINS[end] });
  }
  return id;
}
