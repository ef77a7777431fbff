import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from "@dagrejs/dagre";
import { reachable } from "../../../base/graphs.js";
import { getOrCreate } from "../../../base/maps.js";
import type { Model } from "./model.js";
import type { Part } from "./tree.js";

export const BOX_HEIGHT = 44;
const CHARACTER_WIDTH = 7.3;
export const LONGEST_LABEL = 46;
const GAP = 14;
const LEAST_GRID_WIDTH = 860;

/** `x` and `y` are the middle. */
export type Box = Readonly<{ part: Part; x: number; y: number; width: number }>;

export type Arrow = Readonly<{ first: Part; next: Part; reasons: ReadonlySet<string>; points: readonly Point[] }>;

export type Drawing = Readonly<{ boxes: readonly Box[]; arrows: readonly Arrow[]; width: number; height: number }>;

type Order = Map<Part, Map<Part, Set<string>>>;

/** The order between the parts, less each arrow that the others imply. */
function orderBetween(model: Model, parts: readonly Part[]): Order {
  const partOf = new Map(parts.flatMap((part) => part.steps.map(({ id }) => [id, part] as const)));
  const order: Order = new Map();
  for (const part of parts) {
    const later = getOrCreate(order, part, () => new Map<Part, Set<string>>());
    const ids = part.steps.map(({ id }) => id);
    for (const { to, reason } of model.hops.from(ids, "next")) {
      const next = partOf.get(to);
      if (next && next !== part) getOrCreate(later, next, () => new Set<string>()).add(reason.text);
    }
  }
  for (const later of order.values()) {
    for (const [next, reasons] of [...later]) {
      later.delete(next);
      if (!reachable(later.keys(), (part) => order.get(part)?.keys()).has(next)) later.set(next, reasons);
    }
  }
  return order;
}

const widthOf = ({ label }: Part): number =>
  Math.max(170, Math.min(label.length, LONGEST_LABEL) * CHARACTER_WIDTH + 24);

/** Lays out one level. Parts with no arrows go in rows below the others. */
export function layOut(model: Model, parts: readonly Part[]): Drawing {
  const order = orderBetween(model, parts);
  const links = [...order].flatMap(([first, later]) => [...later].map(([next, reasons]) => ({ first, next, reasons })));
  const linked = new Set(links.flatMap(({ first, next }) => [first, next]));
  const name = (part: Part): string => String(parts.indexOf(part));

  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "TB", nodesep: GAP, ranksep: 40 });
  for (const part of linked) graph.setNode(name(part), { width: widthOf(part), height: BOX_HEIGHT });
  for (const { first, next } of links) graph.setEdge(name(first), name(next), {});
  if (linked.size > 0) layout(graph);
  if ((graph.graph().width ?? 0) > 2 * LEAST_GRID_WIDTH) turnIfBetter(graph);

  const boxes: Box[] = [...linked].map((part) => {
    const { x = 0, y = 0, width } = graph.node(name(part));
    return { part, x, y, width };
  });
  const arrows = links.map((link) => ({ ...link, points: graph.edge(name(link.first), name(link.next)).points ?? [] }));
  let { width = 0, height = 0 } = graph.graph();
  const rowWidth = Math.max(width, LEAST_GRID_WIDTH);
  let [left, top] = [0, linked.size > 0 ? height + 3 * GAP : 0];
  for (const part of parts.filter((candidate) => !linked.has(candidate))) {
    const own = widthOf(part);
    if (left + own > rowWidth) [left, top] = [0, top + BOX_HEIGHT + GAP];
    boxes.push({ part, x: left + own / 2, y: top + BOX_HEIGHT / 2, width: own });
    [width, height] = [Math.max(width, left + own), top + BOX_HEIGHT];
    left += own + GAP;
  }
  return { boxes, arrows, width, height };
}

/** Many boxes side by side read better stacked, with the order running left to right. */
function turnIfBetter(graph: Graph<GraphLabel, NodeLabel, EdgeLabel>): void {
  const extent = (): number => Math.max((graph.graph().width ?? 0) / 1.5, graph.graph().height ?? 0);
  const upright = extent();
  const turn = (rankdir: "LR" | "TB"): void => {
    graph.setGraph({ ...graph.graph(), rankdir });
    layout(graph);
  };
  turn("LR");
  if (extent() > upright) turn("TB");
}
