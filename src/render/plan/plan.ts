import { formatInstance } from "../../addresses/instance.js";
import { groupBy } from "../../base/maps.js";
import {
  invocationsOf,
  type Action,
  type Change,
  type Drift,
  type OutputChange,
  type Plan,
  type PlanMode,
} from "../../plan/plan.js";
import { withCopiesHidden } from "../../plan/secret-copies.js";
import { withMarks } from "../../values/marks.js";
import { DYNAMIC } from "../../values/types.js";
import { SENSITIVE, type Value } from "../../values/value.js";
import { compareValues } from "../diff/compare.js";
import type { Difference, DiffStyle } from "../diff/difference.js";
import { blockHeader, compareObject, sidesOf } from "../diff/object.js";
import { printBlock, printValue, symbol, type Layout } from "../diff/print.js";
import { renderPlannedSweep } from "../leftovers.js";
import { counted, oneLine, paint, printable, type Ink, type Style } from "../text.js";
import { renderInvocation } from "./actions.js";
import { changeHeading } from "./change-heading.js";
import { countPlan, goneResources, isShown, planSummary } from "./plan-counts.js";
import { renderShortChanges } from "./short-changes.js";

/** In the order of the legend. */
const ACTIONS: ReadonlyMap<Action, Readonly<{ sign: string; ink: Ink; meaning: string }>> = new Map([
  ["create", { sign: "  +", ink: "green", meaning: "create" }],
  ["update", { sign: "  ~", ink: "yellow", meaning: "update in-place" }],
  ["delete", { sign: "  -", ink: "red", meaning: "destroy" }],
  ["delete-then-create", { sign: "-/+", ink: "red", meaning: "destroy and then create replacement" }],
  ["create-then-delete", { sign: "+/-", ink: "red", meaning: "create replacement and then destroy" }],
  ["forget-then-create", { sign: "./+", ink: "red", meaning: "forget the old object and create a replacement" }],
  ["read", { sign: " <=", ink: "cyan", meaning: "read (data resources)" }],
  ["forget", { sign: "  .", ink: "red", meaning: "forget" }],
]);

const NO_CHANGES: Readonly<Record<PlanMode, string>> = {
  normal: "Your infrastructure matches the configuration.",
  destroy: "No objects need to be destroyed.",
  "refresh-only": "Your infrastructure still matches the configuration.",
};

function sign(action: Action, style: Style): string {
  const entry = ACTIONS.get(action);
  return entry ? paint(style, entry.ink, entry.sign) : "   ";
}

const layoutFor = (style: Style, whole = false): Layout => ({ style, indent: "", symbols: true, whole });

function renderChange(change: Change, style: DiffStyle): string {
  const { action, address, before, schema, importing } = change;
  const { subject, verdict, remarks } = changeHeading(change);
  const difference = compareObject(action === "forget" ? { ...change, after: before } : change, schema.block, style);
  const verdictInk = action.includes("delete") ? "red" : "bold";
  return (
    `\n  ${paint(style, "bold", `# ${printable(subject)}`)} ${paint(style, verdictInk, printable(verdict))}\n` +
    remarks.map((remark) => `  # (${oneLine(remark)})\n`).join("") +
    `${sign(action, style)} ${blockHeader(address)} ${printBlock(difference, layoutFor(style, importing !== undefined))}\n`
  );
}

/** Leaves only the changes to the named attributes and blocks. */
function narrowed(difference: Difference, names: ReadonlySet<unknown>): Difference {
  const { shape } = difference;
  if (shape.kind !== "block" || names.has(undefined)) return difference;
  const matters = (part: Readonly<{ name: string; difference: Difference }>): boolean =>
    part.difference.verb === "keep" || names.has(part.name);
  const entries = shape.entries.filter(matters);
  const blocks = shape.blocks.filter(matters);
  const changed = [...entries, ...blocks].some((part) => part.difference.verb !== "keep");
  return { ...difference, verb: changed ? "change" : "keep", shape: { ...shape, entries, blocks } };
}

/** All that refresh found changed for -refresh-only; otherwise only what the planned changes were worked out from. */
function renderDrift(plan: Plan, style: DiffStyle): string[] {
  if (plan.drift.length === 0 || plan.mode === "destroy") return [];
  const relevant = groupBy(plan.relevant, ({ resource }) => resource);
  const renderOne = (drift: Drift): string[] => {
    const { key, address, after, previousAddress, schema } = drift;
    const used = relevant.get(formatInstance(address)) ?? relevant.get(formatInstance({ ...address, key: undefined }));
    if (after.kind === "null" || (plan.mode === "normal" && !used)) return [];
    const all = compareObject(drift, schema.block, style);
    const difference = plan.mode === "normal" ? narrowed(all, new Set(used?.map(({ path }) => path[0]))) : all;
    const changed = difference.verb !== "keep";
    if (!changed && (plan.mode === "normal" || !previousAddress)) return [];
    const heading =
      changed || !previousAddress ? `${key} has changed` : `${formatInstance(previousAddress)} has moved to ${key}`;
    const body = `${sign(changed ? "update" : "no-op", style)} ${blockHeader(address)} ${printBlock(difference, layoutFor(style))}`;
    return [`\n  ${paint(style, "bold", `# ${printable(heading)}`)}\n${body}\n`];
  };
  const shown = plan.drift.flatMap(renderOne);
  return shown.length > 0
    ? [`\n${paint(style, "bold", "Note: Objects have changed outside of rewild")}\n`].concat(shown)
    : [];
}

function* renderList(heading: string, lines: readonly string[], style: Style): Generator<string> {
  if (lines.length > 0) yield `\n${paint(style, "bold", heading)}\n`;
  for (const line of lines) yield `  ${oneLine(line)}\n`;
}

function renderOutputChanges(outputs: readonly OutputChange[], style: DiffStyle): string {
  const side = (value: Value, sensitive: boolean): Value | undefined =>
    value.kind === "null" ? undefined : withMarks(value, sensitive ? SENSITIVE : 0);
  const width = outputs.reduce((most, { name }) => Math.max(most, name.length), 0);
  const layout = layoutFor(style);
  const lines = outputs.map(({ name, before, after, beforeSensitive, afterSensitive }) => {
    const difference = compareValues(
      sidesOf(side(before, beforeSensitive), side(after, afterSensitive), style),
      DYNAMIC,
    );
    const value = printValue(difference, layout, true);
    return `${symbol(difference.verb, layout)}${printable(name).padEnd(width)} = ${value}\n`;
  });
  return `\nChanges to Outputs:\n${lines.join("")}`;
}

/** The familiar diff, in pieces, so that a very large plan is never one string. */
export function* renderPlan(given: Plan, style: DiffStyle): Generator<string> {
  const plan = withCopiesHidden(given);
  const changes = plan.changes.filter((change) => isShown(change) && !change.leftover);
  const outputs = plan.outputs.filter(({ action }) => action !== "no-op");
  const gone = goneResources(plan).map(({ key }) => key);
  const acts = changes.some(({ reason }) => reason !== "read_because_check_nested");
  const drift = plan.mode === "refresh-only" || acts || outputs.length > 0 ? renderDrift(plan, style) : [];
  yield* drift;

  const isShort = style.short === true && plan.mode === "destroy";
  if (acts && isShort) {
    yield plan.errored
      ? "\nrewild planned to destroy these before it met an error:\n"
      : "\nrewild will destroy these objects:\n";
    yield* renderShortChanges(changes, style);
  } else if (acts) {
    const used = new Set(changes.map(({ action }) => action));
    const legend = [...ACTIONS].filter(([action]) => used.has(action));
    if (legend.length > 0) yield "\nThe symbols in this plan mean:\n";
    for (const [action, { meaning }] of legend) yield `${sign(action, style)} ${meaning}\n`;
    yield plan.errored
      ? "\nrewild planned these actions before it met an error:\n"
      : "\nrewild will perform the following actions:\n";
    for (const change of changes) yield renderChange(change, style);
  }

  for (const invocation of invocationsOf(plan)) yield renderInvocation(invocation, style);

  const unconfigured =
    plan.mode === "destroy" ? changes.filter(({ action, range }) => action === "delete" && !range) : [];
  yield* renderList(
    `No configuration was found for ${counted(unconfigured.length, "object")}, so any prevent_destroy or destroy-time provisioner is unknown:`,
    unconfigured.map(({ key }) => key),
    style,
  );
  yield* renderList(`Already gone, and to be dropped from state (${gone.length}):`, gone, style);
  const kept = plan.kept.map(({ key, because }) => `${key}: ${because}`);
  yield* renderList(`Kept, because of -keep-protected (${kept.length}):`, kept, style);

  if (plan.sweep) yield renderPlannedSweep(plan, style);

  if (plan.mode === "refresh-only" && drift.length + gone.length > 0) {
    yield "\nThis plan is refresh-only: applying it records the above in state, and changes no real object.\n";
  } else if (acts || plan.invoked || plan.changes.some(({ leftover }) => leftover) || gone.length + kept.length > 0) {
    yield `\n${paint(style, "bold", planSummary(countPlan(plan)))}\n`;
  } else if (plan.errored) yield `\n${paint(style, "bold", "Planning failed.")}\n`;
  else if (outputs.length === 0) yield `\n${paint(style, "green", "No changes.")} ${NO_CHANGES[plan.mode]}\n`;
  if (outputs.length > 0 && !(isShort && acts)) yield renderOutputChanges(outputs, style);
}
