import { OrderGuide, rangeOfEdge, type Precedence } from "../../order/explain.js";
import { isStep, type Step } from "../../order/graph.js";
import { holdersOf, type Holder } from "../../plan/objects.js";
import type { Change, PlanMode } from "../../plan/plan.js";
import type { Planned } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { changesAt, explainedPlan, type ExplainOptions } from "./explained-plan.js";

export type StepExplanation = Readonly<{
  step: Step;
  waitsFor: readonly Precedence[];
  awaitedBy: readonly Precedence[];
  /** The recorded orders of this step that were dropped from a loop. */
  dropped: readonly Precedence[];
}>;

export type Explanation = Readonly<{
  change: Change;
  mode: PlanMode;
  /** Why `-keep-protected` leaves it. */
  keptBecause?: string;
  holders: readonly Holder[];
  /** In the order in which they run. */
  steps: readonly StepExplanation[];
}>;

export type WhyOptions = ExplainOptions & Readonly<{ address: string }>;

/** Each explanation may take in the whole graph. */
const MOST_OBJECTS = 20;

/** Why the objects at an address change, what they wait for, and what waits for them. */
export async function why(request: Request<WhyOptions>): Promise<{ explanations: readonly Explanation[] }> {
  const { diagnostics } = request;
  const explained = await explainedPlan(request);
  const changes = changesAt(explained.plan, request.address);
  if (changes.length > MOST_OBJECTS) {
    diagnostics.warn(
      "limit-exceeded",
      "Not every object is explained",
      `${request.address} names ${changes.length} objects, and only the first ${MOST_OBJECTS} are shown. Name one instance to see it.`,
    );
  }
  return { explanations: explain(explained, changes.slice(0, MOST_OBJECTS)) };
}

function explain({ plan, graph }: Planned, changes: readonly Change[]): Explanation[] {
  const guide = new OrderGuide(graph);
  const holders = holdersOf(plan);
  const explainStep = (step: Step): StepExplanation => ({
    step,
    waitsFor: guide.chain(step, "first"),
    awaitedBy: guide.chain(step, "next"),
    dropped: graph.dropped
      .filter(({ first, next }) => first === step.id || next === step.id)
      .map(({ first, next, reason }) => ({
        first: guide.step(first),
        next: guide.step(next),
        grounds: [{ reason, range: rangeOfEdge(reason, graph.nodes[first]) }],
        distance: 1,
      })),
  });
  return changes.map((change) => {
    const steps = graph.nodes.filter(isStep).filter((step) => step.change.key === change.key);
    return {
      change,
      mode: plan.mode,
      keptBecause: plan.kept.find(({ key }) => key === change.key)?.because,
      holders: holders(change.key),
      steps: (change.action === "create-then-delete" ? steps.reverse() : steps).map(explainStep),
    };
  });
}
