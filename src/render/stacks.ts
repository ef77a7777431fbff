import type { StackList } from "../stacks/list.js";
import type { StackOutcome } from "../stacks/run-all.js";
import { countPlan, planSummary } from "./plan-counts.js";
import { oneLine, paint, type Style } from "./text.js";

export function renderStackList({ stacks, waves }: StackList, style: Style): string {
  const needs = new Map(stacks.map((stack) => [stack.dir, stack.needs]));
  const lines = waves.flatMap((wave, index) => [
    paint(style, "bold", `Wave ${index + 1}`),
    ...wave.flatMap((dir) => [
      `  ${oneLine(dir)}`,
      ...(needs.get(dir) ?? []).map((need) => `      ${oneLine(`needs ${need.dir}: ${need.because}`)}`),
    ]),
  ]);
  return `A teardown runs in this order, and an apply the other way round.\n\n${lines.join("\n")}\n`;
}

export function stackListJson({ stacks, waves, applyWaves }: StackList): string {
  return `${JSON.stringify({ format_version: "1.0", waves, apply_waves: applyWaves, stacks })}\n`;
}

function describe({ status, heldBy, result }: StackOutcome): string {
  const counts = result?.report?.counts;
  const done =
    counts &&
    `${counts.added} added, ${counts.changed} changed, ${counts.deleted} deleted, ${counts.alreadyGone} already gone, ${counts.left + counts.kept} left`;
  switch (status) {
    case "planned":
      return result?.plan ? planSummary(countPlan(result.plan)) : "planned";
    case "done":
      return `done: ${done}`;
    case "failed":
      return done ? `failed: ${done}` : "failed before any change";
    case "held":
      return `not touched, because ${heldBy.join(", ")} failed`;
    case "kept":
      return `kept, for the protected objects in ${heldBy.join(", ")}`;
  }
}

/** One line for each stack. */
export function renderStackOutcomes(stacks: readonly StackOutcome[], style: Style): string {
  const width = Math.max(...stacks.map(({ dir }) => oneLine(dir).length));
  const lines = stacks.map((stack) => `  ${oneLine(stack.dir).padEnd(width)}  ${oneLine(describe(stack))}\n`);
  return `\n${paint(style, "bold", "Stacks, in order:")}\n${lines.join("")}`;
}
