import type { StackList } from "../../commands/stacks/list.js";
import { oneLine, paint, type Style } from "../text.js";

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
