import { fail } from "../../base/diagnostic.js";
import { drawDropped, drawReferences, drawSteps, type GraphData } from "../../order/graph-data.js";
import { isStep } from "../../order/graph.js";
import type { PlanMode } from "../../plan/plan.js";
import { ConfigGraph } from "../../references/graph.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import { changesAt, explainedPlan, type ExplainOptions } from "./explained-plan.js";

export type GraphOptions = ExplainOptions &
  Readonly<{
    /** Only the steps at this address, all that they wait for, and all that waits for them. */
    address?: string;
    /** Only this cycle, from 1. Cycles of references come first, then those that lost a recorded edge. */
    cycle?: number;
    /** Which plan to draw, without `planFile`. Default: "destroy". */
    type?: PlanMode;
  }>;

/** A plan's steps and the reasons for their order. */
export async function graph(request: Request<GraphOptions>): Promise<{ picture: GraphData }> {
  const { diagnostics } = request;
  const { address, cycle } = request;
  if (cycle !== undefined && address !== undefined)
    fail("invalid-option", "Incompatible request", "Ask for one address or one cycle, not both.");
  if (cycle !== undefined) return { picture: await drawCycle(request, cycle) };
  const explained = await explainedPlan(request);
  if (address === undefined) return { picture: drawSteps(explained.graph) };
  const keys = new Set(changesAt(explained.plan, address).map(({ key }) => key));
  const steps = explained.graph.nodes.filter(isStep).filter(({ change }) => keys.has(change.key));
  if (steps.length === 0) diagnostics.warn("no-such-object", "Nothing to draw", `The plan leaves ${address} as it is.`);
  return { picture: drawSteps(explained.graph, steps) };
}

async function drawCycle(request: Request<GraphOptions>, cycle: number): Promise<GraphData> {
  const loops = request.planFile === undefined ? new ConfigGraph(openStack(request).config.root).cycles.loops : [];
  const loop = loops[cycle - 1];
  if (loop) return drawReferences(loop);
  const { graph: steps } = await explainedPlan(request);
  const dropped = steps.dropped[cycle - 1 - loops.length];
  if (dropped) return drawDropped(steps, dropped);
  const count = loops.length + steps.dropped.length;
  return fail(
    "no-such-object",
    "No such cycle",
    count === 0 ? "There are no cycles." : `The cycles are numbered from 1 to ${count}.`,
  );
}
