import { describePlace, lineOf, positionAt, type SourceRange } from "../../base/source.js";
import type { Explanation, StepExplanation } from "../../commands/explain/why.js";
import type { OrderReason, Precedence } from "../../order/explain.js";
import { describeNode, describeReason, type Step } from "../../order/graph.js";
import { motive } from "../plan/change-heading.js";
import { oneLine, paint, type Style } from "../text.js";

const MOST_LISTED = 25;
const LONGEST_SOURCE = 120;

const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

function listed<T>(items: readonly T[], lines: (item: T) => string[]): string[] {
  const more = items.length > MOST_LISTED ? [`and ${items.length - MOST_LISTED} more; -json lists them all`] : [];
  return indent([...items.slice(0, MOST_LISTED).flatMap(lines), ...more]);
}

function sourceLines(range: SourceRange | undefined, style: Style): string[] {
  return range ? [paint(style, "dim", oneLine(`${describePlace(range)}: ${lineOf(range)}`, LONGEST_SOURCE))] : [];
}

function groundText({ reason, through }: OrderReason): string {
  return describeReason(reason) + (through ? `, by way of ${through}` : "");
}

/** Each source line is given once, under its reason. The first step's own block is given only for want of a reference. */
function hopLines(title: string, { first, grounds }: Precedence, style: Style): string[] {
  const hasReference = grounds.some(({ range }) => range && range !== first.change.range);
  const shown = new Set<string>();
  const lines = grounds.flatMap((ground) => {
    const range = hasReference && ground.range === first.change.range ? undefined : ground.range;
    const source = sourceLines(range, style).filter((line) => !shown.has(line));
    for (const line of source) shown.add(line);
    return [oneLine(groundText(ground)), ...indent(source)];
  });
  return [oneLine(title), ...indent(lines)];
}

function stepLines({ step, waitsFor, awaitedBy, dropped }: StepExplanation, style: Style): string[] {
  const section = (heading: string, hops: readonly Precedence[], title: (hop: Precedence) => string): string[] => [
    "",
    paint(style, "bold", hops.length > 0 ? `${heading}:` : `${heading} nothing.`),
    ...listed(hops, (hop) => hopLines(title(hop), hop, style)),
  ];
  const both = ({ first, next }: Precedence): string => `${describeNode(first)}, before ${describeNode(next)}`;
  return [
    ...section(`Its ${step.kind} waits for`, waitsFor, (hop) =>
      hop.distance > 1 ? both(hop) : describeNode(hop.first),
    ),
    ...section(`Its ${step.kind} holds up`, awaitedBy, ({ first, next, distance }) =>
      distance > 1 ? `${describeNode(next)}, after ${describeNode(first)}` : describeNode(next),
    ),
    ...(dropped.length > 0 ? section("Dropped, since it would close a loop", dropped, both) : []),
  ];
}

function explanationLines({ change, mode, keptBecause, holders, steps }: Explanation, style: Style): string[] {
  const { verdict, remarks } = keptBecause ? { verdict: "is kept", remarks: [keptBecause] } : motive(change, mode);
  const held = listed(holders, ({ key, path }) => [oneLine(`${key}, in ${path}`)]);
  return [
    paint(style, "bold", oneLine(`${change.key} ${verdict}`)),
    ...indent([...remarks.map((remark) => oneLine(remark)), ...sourceLines(change.range, style)]),
    ...(holders.length > 0 ? ["", paint(style, "bold", "Its id is held by:"), ...held] : []),
    ...steps.flatMap((step) => stepLines(step, style)),
  ];
}

export function renderWhy(explanations: readonly Explanation[], style: Style): string {
  return explanations.map((explanation) => `${explanationLines(explanation, style).join("\n")}\n`).join("\n");
}

function sourceJson(range: SourceRange | undefined): unknown {
  return range && { file: range.file.name, line: positionAt(range.file, range.start).line, text: lineOf(range) };
}

function stepJson({ kind, change }: Step): unknown {
  return { kind, address: change.key };
}

function hopJson({ first, next, grounds, distance }: Precedence): unknown {
  const reasons = grounds.map((ground) => ({
    kind: ground.reason.kind,
    text: groundText(ground),
    source: sourceJson(ground.range),
  }));
  return { first: stepJson(first), next: stepJson(next), distance, reasons };
}

export function renderWhyJson(explanations: readonly Explanation[]): string {
  const objects = explanations.map(({ change, mode, keptBecause, holders, steps }) => ({
    address: change.key,
    action: change.action,
    action_reason: change.reason,
    because: keptBecause ? [keptBecause] : motive(change, mode).remarks,
    source: sourceJson(change.range),
    held_by: holders.map(({ key, path }) => ({ address: key, attribute: path })),
    steps: steps.map(({ step, waitsFor, awaitedBy, dropped }) => ({
      kind: step.kind,
      waits_for: waitsFor.map(hopJson),
      holds_up: awaitedBy.map(hopJson),
      dropped: dropped.map(hopJson),
    })),
  }));
  return `${JSON.stringify({ format_version: "1.0", objects }, null, 2)}\n`;
}
