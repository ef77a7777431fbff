import { present } from "../base/diagnostic.js";
import { reachable } from "../base/graphs.js";
import { append } from "../base/maps.js";
import type { SourceRange } from "../base/source.js";
import { isStep, type GraphNode, type NodeId, type Reason, type Step, type StepGraph } from "./graph.js";
import { Hops, type Direction, type Hop } from "./hops.js";

/** `through` names an object that stays, and passes the order on. */
export type OrderReason = Readonly<{ reason: Reason; range?: SourceRange; through?: string }>;

/** Why one step goes before another. `distance` counts hops from the step that was asked about. */
export type Precedence = Readonly<{ first: Step; next: Step; grounds: readonly OrderReason[]; distance: number }>;

/** The reference that makes the edge where there is one, or else the block of the step that goes first. */
export function rangeOfEdge(reason: Reason, first: GraphNode | undefined): SourceRange | undefined {
  return ("range" in reason ? reason.range : undefined) ?? (first && isStep(first) ? first.change.range : undefined);
}

/** Answers questions about the order of one graph. */
export class OrderGuide {
  private readonly hops: Hops<Reason>;

  constructor(readonly graph: StepGraph) {
    this.hops = new Hops(graph.edges, (id) => {
      const node = graph.nodes[id];
      if (node?.kind !== "barrier") return "step";
      return node.passes ? "passage" : "group";
    });
  }

  step(id: NodeId): Step {
    const node = this.graph.nodes[id];
    return present(node && isStep(node) ? node : undefined, "a step");
  }

  /** Every step that goes before this one, or after it: each once, by the hop that reaches it soonest. */
  chain(start: Step, direction: Direction): Precedence[] {
    const distances = new Map([[start.id, 0]]);
    const seen = new Set<string>();
    const chain: Precedence[] = [];
    for (const [id, distance] of distances) {
      const byStep = new Map<NodeId, Hop<Reason>[]>();
      for (const hop of this.hops.from([id], direction, seen)) if (!distances.has(hop.to)) append(byStep, hop.to, hop);
      for (const [other, hops] of byStep) {
        distances.set(other, distance + 1);
        const [first, next] =
          direction === "first" ? [this.step(other), this.step(id)] : [this.step(id), this.step(other)];
        chain.push({ first, next, grounds: hops.map((hop) => this.ground(first, hop)), distance: distance + 1 });
      }
    }
    return chain;
  }

  /** The steps that this one waits for directly. */
  justBefore(id: NodeId): NodeId[] {
    return this.hops.from([id], "first").map(({ to }) => to);
  }

  /** Why one step goes straight before another. */
  between(first: NodeId, next: NodeId): OrderReason[] {
    const hops = this.hops.from([first], "next").filter(({ to }) => to === next);
    return hops.map((hop) => this.ground(this.step(first), hop));
  }

  /** The steps, all that they wait for, and all that waits for them. */
  around(steps: readonly Step[]): Set<NodeId> {
    const ids = steps.map(({ id }) => id);
    const side = (direction: Direction): Set<NodeId> => reachable(ids, (id) => this.hops.adjacent(id, direction));
    return new Set([...side("first"), ...side("next")]);
  }

  private ground(first: Step, { reason, through }: Hop<Reason>): OrderReason {
    const passage = through === undefined ? undefined : this.graph.nodes[through];
    return {
      reason,
      range: rangeOfEdge(reason, first),
      through: passage?.kind === "barrier" ? passage.label : undefined,
    };
  }
}
