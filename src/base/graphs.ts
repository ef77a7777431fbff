/**
 * The strongly connected components that can be reached from the roots, dependencies first.
 * This is Tarjan's algorithm on an explicit stack, since chains can be longer than the call stack.
 */
export function components<T>(roots: Iterable<T>, next: (node: T) => readonly T[]): T[][] {
  type Visit = { node: T; order: number; low: number; open: boolean; targets: readonly T[]; at: number };
  const visits = new Map<T, Visit>();
  const open: Visit[] = [];
  const trail: Visit[] = [];
  const found: T[][] = [];

  const enter = (node: T): void => {
    const visit = { node, order: visits.size, low: visits.size, open: true, targets: next(node), at: 0 };
    visits.set(node, visit);
    open.push(visit);
    trail.push(visit);
  };

  for (const root of roots) {
    if (!visits.has(root)) enter(root);
    for (let visit = trail.at(-1); visit; visit = trail.at(-1)) {
      const target = visit.targets[visit.at++];
      if (target !== undefined) {
        const seen = visits.get(target);
        if (!seen) enter(target);
        else if (seen.open) visit.low = Math.min(visit.low, seen.order);
        continue;
      }
      trail.pop();
      const parent = trail.at(-1);
      if (parent) parent.low = Math.min(parent.low, visit.low);
      if (visit.low !== visit.order) continue;
      const members = open.splice(open.lastIndexOf(visit));
      for (const member of members) member.open = false;
      found.push(members.map(({ node }) => node));
    }
  }
  return found;
}

/** The fewest edges, at least one, that lead from a node to another or back to itself; none when there is no way. */
export function shortestPath<T, Edge extends Readonly<{ first: T; next: T }>>(
  from: T,
  to: T,
  leaving: (node: T) => readonly Edge[] | undefined,
): Edge[] {
  const arrivedBy = new Map<T, Edge>();
  const queue = [from];
  for (const node of queue) {
    for (const edge of leaving(node) ?? []) {
      if (arrivedBy.has(edge.next)) continue;
      arrivedBy.set(edge.next, edge);
      queue.push(edge.next);
    }
    if (arrivedBy.has(to)) break;
  }
  const path: Edge[] = [];
  for (let edge = arrivedBy.get(to); edge; edge = edge.first === from ? undefined : arrivedBy.get(edge.first))
    path.push(edge);
  return path.reverse();
}

/** The starts and all that they lead to, nearest first. */
export function reachable<T>(starts: Iterable<T>, successors: (item: T) => Iterable<T> | undefined): Set<T> {
  const found = new Set(starts);
  for (const item of found) for (const next of successors(item) ?? []) found.add(next);
  return found;
}
