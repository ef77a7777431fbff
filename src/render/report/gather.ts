import { formatKey, formatResourceName } from "../../addresses/instance.js";
import type { Counts, RunReport } from "../../apply/report.js";
import type { StepResult } from "../../apply/runner.js";
import type { Diagnostic } from "../../base/diagnostic.js";
import { getOrCreate, groupBy } from "../../base/maps.js";
import { describePlace } from "../../base/source.js";
import { OrderGuide } from "../../order/explain.js";
import {
  describeReason,
  isStep,
  NO_STEPS,
  type Edge,
  type NodeId,
  type Step,
  type StepGraph,
} from "../../order/graph.js";
import { orderSteps } from "../../order/steps.js";
import type { Change, Plan, PlanMode } from "../../plan/plan.js";
import type { ApplyResult } from "../../run/options.js";
import { renderCommand, type Selector } from "../command-line.js";
import { suggestions } from "../diagnostics.js";
import { leftoverSectionsIn } from "../leftovers.js";
import { motive } from "../plan/change-heading.js";
import { whereFacts } from "../plan/stakes.js";
import { adviceFor, describeBlocker } from "../run/survivors.js";
import { duration } from "../text.js";
import type { PageData, PageEdge, PageMessage, PageReason, PageStep } from "./data.js";

/** A plan's result or an apply's. `plan` is missing when planning failed, and `report` when nothing was run. */
export type ReportInput = Pick<ApplyResult, "ok" | "diagnostics" | "plan" | "report" | "leftovers"> &
  Readonly<{
    graph?: StepGraph;
    nextCommand?: string;
    /** What to add to `nextCommand`. */
    nextNote?: string;
    /** Completes the commands that diagnostics suggest. */
    selector?: Selector;
  }>;

export function gather(input: ReportInput): PageData {
  const { ok, plan, report, selector } = input;
  const graph = report?.graph ?? input.graph ?? (plan && ok ? orderSteps(plan) : NO_STEPS);
  const results = new Map(report?.results.map((result) => [result.step.id, result]));
  const steps = graph.nodes.filter(isStep).map((step) => pageStep(step, plan, results.get(step.id)));
  return {
    ...heading({ ok, mode: plan?.mode, run: report }),
    subtitle: plan ? `Planned at ${plan.timestamp}` : "",
    where: pageFacts(plan ? [plan] : []),
    figures: report ? runFigures(report.counts, steps, report.elapsedMs) : planFigures(steps),
    messages: input.diagnostics.map((one) => message(one, selector)),
    stacks: [],
    steps,
    barriers: graph.nodes.flatMap((node) =>
      isStep(node) ? [] : [{ label: node.label, passes: node.passes ?? false }],
    ),
    ...pageEdges(graph),
    criticalPath: report ? criticalPath(report) : [],
    causes: (report?.causes ?? []).map((cause) => ({
      step: cause.step.id,
      messages: cause.failure.diagnostics.map((one) => message(one, selector)),
      blockers: cause.blockers.map(describeBlocker),
      advice: adviceFor(cause),
      heldBack: cause.heldBack.map(({ id }) => id),
    })),
    stopped: [...results.values()].filter(({ status }) => status === "stopped").map(({ step }) => step.id),
    leftovers: leftoverSectionsIn(undefined, input.leftovers),
    kept: (plan?.kept ?? []).map(({ key, because }) => `${key}: ${because}`),
    nextCommand: input.nextCommand,
    nextNote: input.nextNote,
  };
}

type Headed = Readonly<{ ok: boolean; mode?: PlanMode; run?: Readonly<{ interrupted: boolean }> }>;

/** `run` is missing when no step was run. */
export function heading({ ok, mode, run }: Headed): Pick<PageData, "title" | "outcome"> {
  if (!run && !ok) return { title: "Nothing was changed", outcome: "failed" };
  if (!run) return { title: mode === "destroy" ? "Plan to destroy" : "Plan", outcome: "planned" };
  const name = mode === "destroy" ? "Destroy" : "Apply";
  if (ok) return { title: `${name} complete`, outcome: "complete" };
  return { title: `${name} ${run.interrupted ? "interrupted" : "incomplete"}`, outcome: "failed" };
}

export function pageFacts(plans: readonly Plan[]): PageData["where"] {
  return whereFacts(plans).map(([label, lines]) => [label, lines.join(", ")]);
}

export function planFigures(steps: readonly PageStep[]): PageData["figures"] {
  return [...groupBy(steps, ({ kind }) => kind)].map(([kind, all]) => [`to ${kind}`, `${all.length}`]);
}

export function runFigures(counts: Counts, steps: readonly PageStep[], elapsedMs: number): PageData["figures"] {
  const { alreadyGone, ...others } = counts;
  const retries = steps.reduce((sum, { tries }) => sum + Math.max(0, tries.length - 1), 0);
  const figures = Object.entries({ ...others, "already gone": alreadyGone, retries }).filter(([, count]) => count > 0);
  return [...figures.map(([label, count]) => [label, `${count}`] as const), ["elapsed", duration(elapsedMs)]];
}

/** Without the source line, which may hold a literal secret. */
export function message(diagnostic: Diagnostic, selector: Selector | undefined): PageMessage {
  const { severity, code, summary, detail, range } = diagnostic;
  const commands = suggestions(diagnostic, selector).map(({ purpose, line }) => renderCommand(`${purpose}:`, line));
  return {
    severity,
    code,
    summary: range ? `${summary} (${describePlace(range)})` : summary,
    detail: [detail, ...commands].join("\n").trim(),
  };
}

/** From the step that ended last, back through whichever step each had waited for longest. */
function criticalPath({ graph, results }: RunReport): NodeId[] {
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

function pathOf({ address, deposed }: Change): string[] {
  const levels = (name: string, key: Change["address"]["key"]): string[] =>
    key === undefined ? [name] : [name, name + formatKey(key)];
  const path = [
    ...address.module.flatMap(({ name, key }) => levels(`module.${name}`, key)),
    ...levels(formatResourceName(address), address.key),
  ];
  return deposed ? path.with(-1, `${path.at(-1)} (deposed ${deposed})`) : path;
}

function pageStep({ kind, change }: Step, plan: Plan | undefined, result: StepResult | undefined): PageStep {
  return {
    kind,
    address: change.key,
    path: pathOf(change),
    remarks: plan ? motive(change, plan.mode).remarks : [],
    place: change.range && describePlace(change.range),
    status: result?.status ?? "planned",
    tries: (result?.tries ?? []).map(({ start, end, failure }) => ({
      start: Math.round(start),
      end: Math.round(end),
      failure: failure && (failure.code ? `${failure.verdict}: ${failure.code}` : failure.verdict),
    })),
  };
}

function pageEdges(graph: StepGraph): Pick<PageData, "reasons" | "edges" | "dropped"> {
  const reasons: PageReason[] = [];
  const numbers = new Map<string, number>();
  const pageEdge = ({ first, next, reason }: Edge): PageEdge => {
    const place = "range" in reason && reason.range ? describePlace(reason.range) : undefined;
    const text = describeReason(reason);
    return [
      first,
      next,
      getOrCreate(numbers, `${place} ${text}`, () => reasons.push({ kind: reason.kind, text, place }) - 1),
    ];
  };
  return { edges: graph.edges.map(pageEdge), dropped: graph.dropped.map(pageEdge), reasons };
}
