// Finds true reference cycles, and shows each as its shortest loop.
import { problem, type Diagnostic } from "../base/diagnostic.js";
import { components, shortestPath } from "../base/graphs.js";
import { describePlace, lineOf, type SourceRange } from "../base/source.js";
import type { ConfigGraph, ConfigNode, Hop } from "./graph.js";

/** Each hop ends where the next begins, and the last where the first begins. */
export type Loop = readonly Readonly<{ from: string; to: string; range?: SourceRange }>[];

type Link = Readonly<{ first: ConfigNode; next: ConfigNode; range?: SourceRange }>;
type Follow = (node: ConfigNode) => readonly Hop[];

/** Bounds the search in a huge tangle; the loop shown is then the shortest through the first so many members. */
const MOST_STARTS = 200;

function shortestLoopThrough(start: ConfigNode, members: ReadonlySet<ConfigNode>, follow: Follow): Loop {
  const leaving = (first: ConfigNode): Link[] =>
    follow(first).flatMap(({ to: next, range }) => (members.has(next) ? { first, next, range } : []));
  const links = shortestPath(start, start, leaving);
  return links.map(({ first, next, range }) => ({ from: first.address, to: next.address, range }));
}

function tangles(nodes: readonly ConfigNode[], follow: Follow): ConfigNode[][] {
  return components(nodes, (node) => follow(node).map(({ to }) => to)).filter(
    ([first, second]) => second ?? (first && follow(first).some(({ to }) => to === first)),
  );
}

function shortestLoop(tangle: readonly ConfigNode[], follow: Follow): Loop {
  const members = new Set(tangle);
  return tangle
    .slice(0, MOST_STARTS)
    .map((start) => shortestLoopThrough(start, members, follow))
    .reduce((best, loop) => (loop.length < best.length ? loop : best));
}

export function describeLoop(loop: Loop): Diagnostic {
  const hops = loop.map(({ from, to, range }) => {
    const place = range ? `\n      ${describePlace(range)}: ${lineOf(range)}` : "";
    return `  ${from} needs ${to}${place}`;
  });
  const detail = `These refer to each other in a loop, so none can be worked out first:\n\n${hops.join("\n")}`;
  return problem("cycle", "Cycle", `${detail}\n\nRemove any one of these references.`);
}

export type CycleCheck = Readonly<{
  loops: readonly Loop[];
  /** Those of them in which a resource's arguments refer to that resource, and nothing else takes part. */
  selfReferences: ReadonlySet<Loop>;
  /** Variables whose validations refer back to them. Their values do not wait for those validations. */
  validatedLast: ReadonlySet<ConfigNode>;
}>;

export function findCycles(graph: ConfigGraph): CycleCheck {
  const tangled = tangles(graph.all(), (node) => graph.hops(node)).flat();
  const follow: Follow = (node) => graph.hops(node).filter(({ role }) => role !== "validation");
  const found = tangles(tangled, follow).map((tangle) => ({ tangle, loop: shortestLoop(tangle, follow) }));
  const isSelfReference = ([node, other]: readonly ConfigNode[]): boolean =>
    node?.kind === "resource" &&
    node.resource.lists === undefined &&
    !other &&
    follow(node).every(({ to, role }) => to !== node || role === "value");
  return {
    loops: found.map(({ loop }) => loop),
    selfReferences: new Set(found.filter(({ tangle }) => isSelfReference(tangle)).map(({ loop }) => loop)),
    validatedLast: new Set(tangled.filter(({ kind }) => kind === "variable")),
  };
}

/** The declarations that cannot be evaluated even when resources are answered from state, each with its loop. */
export function loopsOverPriorValues(graph: ConfigGraph): Map<ConfigNode, Diagnostic> {
  const follow: Follow = (node) => {
    const fromState = node.kind === "resource" && node.resource.mode === "managed";
    return graph.hops(node).filter(({ role }) => role === "shape" || (role === "value" && !fromState));
  };
  const errors = new Map<ConfigNode, Diagnostic>();
  for (const tangle of tangles(graph.all(), follow)) {
    const error = describeLoop(shortestLoop(tangle, follow));
    for (const node of tangle) errors.set(node, error);
  }
  return errors;
}
