// One page for many stacks: each stack's own page, renumbered, and the order between the stacks.
import { totalCounts, type StackOutcome } from "../../stacks/outcome.js";
import type { Selector, StackSelectors } from "../command-line.js";
import { leftoverSectionsIn } from "../leftovers.js";
import { describeStack, stackTitle, type StacksSummary } from "../stacks/stack-outcomes.js";
import { inStack } from "../text.js";
import type { PageData, PageEdge, PageReason, PageStep } from "./data.js";
import { gather, heading, message, pageFacts, planFigures, runFigures } from "./gather.js";

/** A stack's page, and where its numbers go in the whole. Two barriers of its own stand for its start and its end. */
type Part = Readonly<{
  stack: StackOutcome;
  page: PageData;
  node: (own: number) => number;
  firstReason: number;
  start: number;
  end: number;
}>;

/** They come first among the reasons. */
const SHARED_REASONS: readonly PageReason[] = [
  { kind: "joins", text: "" },
  { kind: "stack", text: "one stack needs the other" },
];
const [JOINS, STACK_ORDER] = [0, 1];

function ownPage({ planned, applied }: StackOutcome, selector: Selector): PageData {
  const diagnostics = [...(planned?.diagnostics ?? []), ...(applied?.diagnostics ?? [])];
  return gather({ ok: false, ...planned, ...applied, diagnostics, selector });
}

function numbered(stacks: readonly StackOutcome[], selectorFor: StackSelectors): Part[] {
  const pages = stacks.map((stack) => ({ stack, page: ownPage(stack, selectorFor(stack.dir)) }));
  let nextStep = 0;
  let nextBarrier = pages.reduce((sum, { page }) => sum + page.steps.length, 0);
  let nextReason = SHARED_REASONS.length;
  return pages.map(({ stack, page }) => {
    const { steps, barriers, reasons } = page;
    const [firstStep, firstBarrier, firstReason] = [nextStep, nextBarrier, nextReason];
    const start = firstBarrier + barriers.length;
    nextStep += steps.length;
    nextBarrier = start + 2;
    nextReason += reasons.length;
    const node = (own: number): number => (own < steps.length ? firstStep + own : firstBarrier + own - steps.length);
    return { stack, page, node, firstReason, start, end: start + 1 };
  });
}

function stepsOf({ stack: { dir, status, startedAtMs = 0 }, page }: Part): PageStep[] {
  const shift = Math.round(startedAtMs);
  return page.steps.map((step) => ({
    ...step,
    address: inStack(dir, step.address),
    path: [`[${dir}]`, ...step.path],
    status: status === "held" || status === "stopped" ? status : step.status,
    tries: step.tries.map((one) => ({ ...one, start: one.start + shift, end: one.end + shift })),
  }));
}

function renumbered({ node, firstReason }: Part, edges: readonly PageEdge[]): PageEdge[] {
  return edges.map(([first, next, reason]) => [node(first), node(next), firstReason + reason]);
}

function edgesBetweenStacks(part: Part, earlier: readonly Part[]): PageEdge[] {
  const { page, node, start, end } = part;
  return [
    ...earlier.map((one): PageEdge => [one.end, start, STACK_ORDER]),
    ...page.steps.flatMap((_, own): PageEdge[] => [
      [start, node(own), JOINS],
      [node(own), end, JOINS],
    ]),
  ];
}

/** Zero for a stack that did not run. */
function endOf({ stack: { startedAtMs = 0, applied } }: Part): number {
  return startedAtMs + (applied?.report?.elapsedMs ?? 0);
}

/** From the stack that ended last, back through whichever stack each had waited for longest. */
function criticalPath(parts: readonly Part[], before: (part: Part) => readonly Part[]): number[] {
  const latest = (among: readonly Part[]): Part | undefined => among.toSorted((a, b) => endOf(a) - endOf(b)).at(-1);
  const chain: Part[] = [];
  for (let part = latest(parts); part; part = latest(before(part))) chain.push(part);
  return chain.reverse().flatMap(({ page, node }) => page.criticalPath.map(node));
}

export function gatherStacks(
  { result, mode, applied, interrupted }: StacksSummary,
  selectorFor: StackSelectors,
): PageData {
  const { ok, diagnostics, stacks = [] } = result;
  const parts = numbered(stacks, selectorFor);
  const byDir = new Map(parts.map((part) => [part.stack.dir, part]));
  const before = ({ stack }: Part): Part[] => stack.after.flatMap((dir) => byDir.get(dir) ?? []);
  const steps = parts.flatMap(stepsOf);
  return {
    ...heading({ ok, mode, run: applied ? { interrupted } : undefined }),
    subtitle: parts.find(({ page }) => page.subtitle)?.page.subtitle ?? "",
    where: pageFacts(stacks.flatMap(({ planned, applied: done }) => planned?.plan ?? done?.plan ?? [])),
    figures: applied ? runFigures(totalCounts(stacks), steps, Math.max(...parts.map(endOf))) : planFigures(steps),
    messages: [
      ...diagnostics.map((one) => message(one, selectorFor(undefined))),
      ...parts.flatMap(({ stack, page }) =>
        page.messages.map((one) => ({ ...one, summary: inStack(stack.dir, one.summary) })),
      ),
    ],
    stacks: stacks.map((stack) => [stackTitle(stack), describeStack(stack, mode)]),
    steps,
    barriers: parts.flatMap(({ stack: { dir }, page }) => [
      ...page.barriers,
      { label: `the start of ${dir}`, passes: false },
      { label: `the end of ${dir}`, passes: false },
    ]),
    reasons: [...SHARED_REASONS, ...parts.flatMap(({ page }) => page.reasons)],
    edges: parts.flatMap((part) => [...renumbered(part, part.page.edges), ...edgesBetweenStacks(part, before(part))]),
    dropped: parts.flatMap((part) => renumbered(part, part.page.dropped)),
    criticalPath: criticalPath(parts, before),
    causes: parts.flatMap(({ page, node }) =>
      page.causes.map((cause) => ({ ...cause, step: node(cause.step), heldBack: cause.heldBack.map(node) })),
    ),
    stopped: parts.flatMap(({ page, node }) => page.stopped.map(node)),
    leftovers: stacks.flatMap(({ dir, applied: done }) => leftoverSectionsIn(dir, done?.leftovers)),
    kept: parts.flatMap(({ stack, page }) => page.kept.map((text) => inStack(stack.dir, text))),
  };
}
