import type { RunReport } from "../../apply/report.js";
import { OrderGuide } from "../../order/explain.js";
import type { NodeId } from "../../order/graph.js";

/** From the step that ended last, back through whichever step each had waited for longest. */
export function criticalPath({ graph, results }: RunReport): NodeId[] {
  const ends = new Map(results.flatMap(({ step, tries }) => tries.slice(-1).map(({ end }) => [step.id, end] as const)));
  const latest = (ids: Iterable<NodeId>): NodeId | undefined => {
    let best: NodeId | undefined;
    let bestEnd = -1;
    for (const id of ids) {
      const end = ends.get(id) ?? -1;
      if (end > bestEnd) [best, bestEnd] = [id, end];
    }
    return best;
  };
  const guide = new OrderGuide(graph);
  const path: NodeId[] = [];
  for (let id = latest(ends.keys()); id !== undefined; id = latest(guide.justBefore(id))) path.push(id);
  return path.reverse();
}
