import { identical } from "../../values/equality.js";
import { keyedChildren } from "../../values/inspect.js";
import { elementAt } from "../../values/path.js";
import { mayBecome } from "../../values/refinements.js";
import { holdsOne, type BlockSchema, type Nested } from "../../values/schema.js";
import { widthOf } from "../../values/summary.js";
import { conformsTo } from "../../values/type-operations.js";
import { isContainer, type Value } from "../../values/value.js";
import { partOf, partsOf, stepTo } from "./parts.js";
import { eitherMarked, Violations } from "./violations.js";

type Check = (planned: Value, actual: Value, findings: Violations) => void;

/** Each way in which `actual` is more than `planned` with some of its unknowns filled in. */
export function assertObjectCompatible(block: BlockSchema, planned: Value, actual: Value): string[] {
  const findings = new Violations();
  checkObject(block, planned, actual, findings);
  return findings.messages;
}

/** False when there is nothing inside to compare. */
function checkPresence(planned: Value, actual: Value, findings: Violations): boolean {
  if (planned.kind === "null") {
    if (actual.kind !== "null") findings.add("was planned as null, but is set");
  } else if (actual.kind === "null") findings.add("was planned, but is null");
  else if (actual.kind === "unknown") findings.add("was known in the plan, but is unknown");
  else return true;
  return false;
}

function checkObject(block: BlockSchema, planned: Value, actual: Value, findings: Violations): void {
  if (planned === actual || planned.kind === "unknown" || !checkPresence(planned, actual, findings)) return;
  for (const [name, { type, attribute, nested }] of partsOf(block)) {
    const before = partOf(planned, name, type);
    const after = partOf(actual, name, type);
    findings.enter(name, attribute?.sensitive === true || eitherMarked(before, after));
    if (nested && !attribute) checkBlocks(nested, before, after, findings);
    else checkValue(before, after, findings);
    findings.leave();
  }
}

function checkBlocks(nested: Nested, planned: Value, actual: Value, findings: Violations): void {
  const checkBlock: Check = (before, after, inner) => checkObject(nested.block, before, after, inner);
  if (holdsOne(nested.nesting)) checkBlock(planned, actual, findings);
  else if (isContainer(planned) && isContainer(actual)) checkElements(planned, actual, checkBlock, findings);
}

function checkValue(planned: Value, actual: Value, findings: Violations): void {
  if (planned === actual || planned.type.kind === "dynamic") return;
  if (actual.type !== planned.type && !conformsTo(actual.type, planned.type))
    return findings.add("has another type than was planned");
  if (planned.kind === "unknown") {
    if (!mayBecome(planned, actual)) findings.add("is outside the planned range");
  } else if (checkPresence(planned, actual, findings)) {
    if (isContainer(planned)) checkElements(planned, actual, checkValue, findings);
    else if (!identical(planned, actual)) findings.add("has another value than was planned");
  }
}

function checkElements(planned: Value, actual: Value, check: Check, findings: Violations): void {
  if (planned.kind === "set" && actual.kind === "set") return checkSet(planned.items, actual.items, check, findings);
  if (widthOf(planned) !== widthOf(actual)) {
    return findings.add(`had ${widthOf(planned)} elements in the plan, but has ${widthOf(actual)}`);
  }
  for (const [position, before] of keyedChildren(planned)) {
    const after = elementAt(actual, position);
    if (!after) return findings.add("has other keys than were planned");
    findings.enter(planned.kind === "object" ? String(position) : stepTo(position), eitherMarked(before, after));
    check(before, after, findings);
    findings.leave();
  }
}

/** Elements that held unknowns may have merged, so a set can shrink. Each must have a counterpart on the other side. */
function checkSet(planned: readonly Value[], actual: readonly Value[], check: Check, findings: Violations): void {
  const fits = (before: Value, after: Value | undefined): boolean => {
    const trial = new Violations();
    if (after) check(before, after, trial);
    return after !== undefined && trial.messages.length === 0;
  };
  if (actual.length > planned.length) {
    return findings.add(`had ${planned.length} elements in the plan, but has ${actual.length}`);
  }
  if (planned.every((before, index) => fits(before, actual[index]))) return;
  if (!planned.every((before) => actual.some((after) => fits(before, after)))) findings.add("lacks a planned element");
  else if (!actual.every((after) => planned.some((before) => fits(before, after)))) {
    findings.add("has an element that was not planned");
  }
}
