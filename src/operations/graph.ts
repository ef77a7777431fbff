import { fail, type Diagnostics } from "../diagnostics/diagnostic.js";
import { isStep } from "../order/graph.js";
import { drawDropped, drawReferences, drawSteps, type Picture } from "../order/picture.js";
import { referenceLoops } from "../plan/dependencies/cycles.js";
import { changesAt, explainedPlan, type ExplainOptions } from "./explained-plan.js";
import { guarded } from "./guarded.js";
import type { Result } from "./options.js";
import { openStack } from "./stack.js";

export type GraphOptions = ExplainOptions &
  Readonly<{
    /** Only the steps at this address, all that they wait for, and all that waits for them. */
    address?: string;
    /** Only this cycle, from 1. Cycles of references come first, then those that lost a recorded edge. */
    cycle?: number;
  }>;

/** A plan's steps and the reasons for their order. */
export function graph(options: GraphOptions): Promise<Result<{ picture: Picture }>> {
  return guarded(async (diagnostics) => {
    const { address, cycle } = options;
    if (cycle !== undefined && address !== undefined)
      fail("Incompatible options", "Ask for one address or one cycle, not both.");
    if (cycle !== undefined) return { picture: await drawCycle(options, cycle, diagnostics) };
    const explained = await explainedPlan(options, diagnostics);
    if (address === undefined) return { picture: drawSteps(explained.graph) };
    const keys = new Set(changesAt(explained.plan, address).map(({ key }) => key));
    const steps = explained.graph.nodes.filter(isStep).filter(({ change }) => keys.has(change.key));
    if (steps.length === 0) diagnostics.warn("Nothing to draw", `The plan leaves ${address} as it is.`);
    return { picture: drawSteps(explained.graph, steps) };
  });
}

async function drawCycle(options: GraphOptions, cycle: number, diagnostics: Diagnostics): Promise<Picture> {
  const loops = options.planFile === undefined ? referenceLoops(openStack(options).config) : [];
  const loop = loops[cycle - 1];
  if (loop) return drawReferences(loop);
  const { graph: steps } = await explainedPlan(options, diagnostics);
  const dropped = steps.dropped[cycle - 1 - loops.length];
  if (dropped) return drawDropped(steps, dropped);
  const count = loops.length + steps.dropped.length;
  return fail("No such cycle", count === 0 ? "There are no cycles." : `The cycles are numbered from 1 to ${count}.`);
}
