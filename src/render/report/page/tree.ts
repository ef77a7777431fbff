import { append } from "../../../base/maps.js";
import type { Step } from "./model.js";

/** No layout library places thousands of nodes at once, nor could anyone read them. */
const MOST_CHILDREN = 40;

/** A module, a counted resource or a run of neighbours; or, with no children, one step. */
export type Part = Readonly<{ label: string; steps: readonly Step[]; children: readonly Part[] }>;

/** The label of a part that is all that its parent holds. A stack's label is in brackets. */
function joined(parent: string, child: string): string {
  if (parent.startsWith("[")) return `${parent} ${child}`;
  return child.startsWith(`${parent}[`) ? child : `${parent}.${child}`;
}

function partsAt(steps: readonly Step[], depth: number): Part[] {
  const parts: Part[] = [];
  const enclosed = new Map<string, Step[]>();
  for (const step of steps) {
    const label = step.path[depth] ?? "";
    if (depth === step.path.length - 1) parts.push({ label, steps: [step], children: [] });
    else append(enclosed, label, step);
  }
  for (const [label, members] of enclosed) {
    const children = partsAt(members, depth + 1);
    const [only, second] = children;
    if (!only || second) parts.push({ label, steps: members, children });
    else parts.push({ ...only, label: joined(label, only.label) });
  }
  return inRuns(parts);
}

function inRuns(parts: Part[]): Part[] {
  if (parts.length <= MOST_CHILDREN) return parts;
  const size = Math.max(MOST_CHILDREN, Math.ceil(parts.length / MOST_CHILDREN));
  return Array.from({ length: Math.ceil(parts.length / size) }, (_, index) => {
    const run = parts.slice(index * size, (index + 1) * size);
    const label = `${run[0]?.label} … ${run.at(-1)?.label}`;
    return { label, steps: run.flatMap(({ steps }) => steps), children: inRuns(run) };
  });
}

export function buildTree(label: string, steps: readonly Step[]): Part {
  return { label, steps, children: partsAt(steps, 0) };
}

/** The parts that enclose a step, from the root. */
export function trailTo(root: Part, step: Step): Part[] {
  const trail = [root];
  for (const part of trail) {
    const child = part.children.find(({ steps }) => steps.includes(step));
    if (child?.children.length) trail.push(child);
  }
  return trail;
}
