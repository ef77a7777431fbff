// Reads a step graph as order between steps, with its barriers looked through. The report's page uses it too.
import { append } from "../base/maps.js";

type Kinded = Readonly<{ kind: string }>;

export type Link<Reason> = Readonly<{ first: number; next: number; reason: Reason }>;

/** Towards the steps that go before, or those that go after. */
export type Direction = "first" | "next";

/** `through` is the barrier of the first object on the way that is not deleted. */
export type Hop<Reason> = Readonly<{ to: number; reason: Reason; through?: number }>;

export class Hops<Reason extends Kinded> {
  private readonly links = { first: new Map<number, Link<Reason>[]>(), next: new Map<number, Link<Reason>[]>() };

  constructor(
    edges: Iterable<Link<Reason>>,
    private readonly nodeKind: (id: number) => "step" | "group" | "passage",
  ) {
    for (const edge of edges) {
      append(this.links.first, edge.next, edge);
      append(this.links.next, edge.first, edge);
    }
  }

  /** The nodes one edge away. */
  adjacent(id: number, direction: Direction): number[] {
    return (this.links[direction].get(id) ?? []).map((link) => link[direction]);
  }

  /** The steps one hop away, once for each kind of reason. Calls that share `seen` never give the same hop twice. */
  from(starts: readonly number[], direction: Direction, seen = new Set<string>()): Hop<Reason>[] {
    const hops: Hop<Reason>[] = [];
    const queue: { at: number; reason?: Reason; through?: number }[] = starts.map((at) => ({ at }));
    for (const { at, reason: earlier, through } of queue) {
      for (const link of this.links[direction].get(at) ?? []) {
        const to = link[direction];
        const reason = earlier ?? (link.reason.kind === "joins" ? undefined : link.reason);
        const mark = `${to} ${reason?.kind}`;
        if (seen.has(mark)) continue;
        seen.add(mark);
        const kind = this.nodeKind(to);
        if (kind !== "step") queue.push({ at: to, reason, through: through ?? (kind === "passage" ? to : undefined) });
        else if (reason) hops.push({ to, reason, through });
      }
    }
    return hops;
  }
}
