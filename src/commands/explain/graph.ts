import { fail, type Diagnostics } from "../../base/diagnostic.js";
import { drawDropped, drawReferences, drawSteps, type GraphData } from "../../order/graph-data.js";
import { isStep } from "../../order/graph.js";
import { referenceLoops } from "../../references/cycles.js";
import type { Result } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { openStack } from "../../run/stack.js";
import { changesAt, explainedPlan, type ExplainOptions } from "./explained-plan.js";

export type GraphOptions = ExplainOptions &
  Readonly<{
    /** Only the steps at this address, all that they wait for, and all that waits for them. */
    address?: string;
    /** Only this cycle, from 1. Cycles of references come first, then those that lost a recorded edge. */
    cycle?: number;
  }>;

/** A plan's steps and the reasons for their order. */
export function graph(options: GraphOptions): Promise<Result<{ picture: GraphData }>> {
  return toResult(async (diagnostics) => {
    const { address, cycle } = options;
    if (cycle !== undefined && address !== undefined)
      fail("invalid-option", "Incompatible options", "Ask for one address or one cycle, not both.");
    if (cycle !== undefined) return { picture: await drawCycle(options, cycle, diagnostics) };
    const explained = await explainedPlan(options, diagnostics);
    if (address === undefined) return { picture: drawSteps(explained.graph) };
    const keys = new Set(changesAt(explained.plan, address).map(({ key }) => key));
    const steps = explained.graph.nodes.filter(isStep).filter(({ change }) => keys.has(change.key));
    if (steps.length === 0)
      diagnostics.warn("no-such-object", "Nothing to draw", `The plan leaves ${address} as it is.`);
    return { picture: drawSteps(explained.graph, steps) };
  });
}

async function drawCycle(options: GraphOptions, cycle: number, diagnostics: Diagnostics): Promise<GraphData> {
  const loops = options.planFile === undefined ? referenceLoops(openStack(options).config) : [];
  const loop = loops[cycle - 1];
  if (loop) return drawReferences(loop);
  const { graph: steps } = await explainedPlan(options, diagnostics);
  const dropped = steps.dropped[cycle - 1 - loops.length];
  if (dropped) return drawDropped(steps, dropped);
  const count = loops.length + steps.dropped.length;
  return fail(
    "no-such-object",
    "No such cycle",
    count === 0 ? "There are no cycles." : `The cycles are numbered from 1 to ${count}.`,
  );
}
