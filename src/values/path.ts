import { identical } from "./equality.js";
import { formatNumber } from "./number.js";
import { quoteText } from "./text.js";
import { entryOf, itemsIn, type Path, type PathStep, type Value } from "./value.js";

export function nameOfStep(step: PathStep): string | undefined {
  if (typeof step === "string") return step;
  return step.key.kind === "string" ? step.key.value : undefined;
}

/** The name or the index that a step holds, if it holds one. */
export function positionOf(step: PathStep): string | number | undefined {
  if (typeof step === "string") return step;
  const { key } = step;
  if (key.kind === "string") return key.value;
  return key.kind === "number" && typeof key.value === "number" ? key.value : undefined;
}

export function elementAt(collection: Value, position: string | number | undefined): Value | undefined {
  if (position === undefined) return undefined;
  return typeof position === "string" ? entryOf(collection, position) : itemsIn(collection)[position];
}

/** One step into a value. An attribute name and a string key are interchangeable. */
export function childAt(value: Value, step: PathStep): Value | undefined {
  if (value.kind !== "set" || typeof step === "string") return elementAt(value, positionOf(step));
  return value.items.find((item) => identical(item, step.key));
}

/** What the path leads to, with the marks of the containers on the way. */
export function valueAt(value: Value, path: Path): Value | undefined {
  let { marks } = value;
  for (const step of path) {
    const child = childAt(value, step);
    if (!child) return undefined;
    value = child;
    marks |= child.marks;
  }
  return marks === value.marks ? value : { ...value, marks };
}

function formatKey(key: Value): string {
  if (key.marks !== 0) return "...";
  if (key.kind === "string") return quoteText(key.value);
  return key.kind === "number" ? formatNumber(key.value) : "...";
}

/** As `a.b[0]["k"]`. */
export function formatPath(path: Path): string {
  return path
    .map((step) => (typeof step === "string" ? `.${step}` : `[${formatKey(step.key)}]`))
    .join("")
    .replace(/^\./, "");
}

function stepsEqual(a: PathStep, b: PathStep): boolean {
  return typeof a === "string" || typeof b === "string" ? nameOfStep(a) === nameOfStep(b) : identical(a.key, b.key);
}

export function pathsEqual(a: Path, b: Path): boolean {
  return a.length === b.length && a.every((step, at) => stepsEqual(step, b[at] ?? step));
}
