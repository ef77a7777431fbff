// Which types convert to which, judged before any value is looked at.
import { getOrCreate } from "../base/maps.js";
import { integerValue } from "./arithmetic.js";
import { quoteText } from "./text.js";
import { describeType, isOptional, isPrimitiveType, partsOf } from "./type-operations.js";
import type { CollectionType, ObjectType, Type } from "./types.js";
import { unify } from "./unify.js";
import type { Path, PathStep } from "./value.js";

export type Mismatch = Readonly<{ message: string; path: Path }>;

const mismatch = (message: string): Mismatch => ({ message, path: [] });
const inside = (step: PathStep, { message, path }: Mismatch): Mismatch => ({ message, path: [step, ...path] });

export const describeConstraint = (type: Type): string => describeType(type).replace(/dynamic$/, "any single type");

/** The element type that a tuple or object gets on becoming a collection of `any`. */
export function impliedElement(from: Type, to: CollectionType): Type | undefined {
  const parts = partsOf(from);
  if (to.element.kind !== "dynamic" || parts.length === 0) return to.element;
  const element = unify(parts);
  const losesTypes = element?.kind === "dynamic" && parts.some((part) => part.kind !== "dynamic");
  return losesTypes && to.kind !== "map" ? undefined : element;
}

const WIDE = 32;

/** The wide tuples and objects that have been found to fit, since one may go to every instance of a module. */
const fits = new WeakMap<Type, WeakSet<Type>>();

function structureMismatch(from: Type, to: CollectionType): Mismatch | undefined {
  if (fits.get(from)?.has(to)) return undefined;
  const element = impliedElement(from, to);
  if (!element) return mismatch(`all ${to.kind} elements must have the same type`);
  for (const [key, part] of from.kind === "object" ? from.attributes : partsOf(from).entries()) {
    const found = typeMismatch(part, element);
    if (found) return inside(typeof key === "string" ? key : { key: integerValue(key) }, found);
  }
  if (partsOf(from).length >= WIDE) getOrCreate(fits, from, () => new WeakSet()).add(to);
  return undefined;
}

export function missingAttributes(names: readonly string[]): string {
  const list = names.map(quoteText).join(", ");
  return names.length === 1 ? `attribute ${list} is required` : `attributes ${list} are required`;
}

function objectMismatch(from: ObjectType | CollectionType, to: ObjectType): Mismatch | undefined {
  const missing: string[] = [];
  for (const [name, wanted] of to.attributes) {
    const given = from.kind === "object" ? from.attributes.get(name) : from.element;
    // Whether a map holds an optional attribute is known only from its value.
    if (isOptional(to, name) && (!given || from.kind === "map")) continue;
    const found = given && typeMismatch(given, wanted);
    if (found) return inside(name, found);
    if (!given) missing.push(name);
  }
  return missing.length > 0 ? mismatch(missingAttributes(missing)) : undefined;
}

/** Why no value of one type converts to the other, or undefined when some may. */
export function typeMismatch(from: Type, to: Type): Mismatch | undefined {
  if (from === to || from.kind === "dynamic" || to.kind === "dynamic") return undefined;
  if (isPrimitiveType(from) && isPrimitiveType(to)) {
    if (from.kind === to.kind || from.kind === "string" || to.kind === "string") return undefined;
  } else if (to.kind === "object") {
    if (from.kind === "object" || from.kind === "map") return objectMismatch(from, to);
  } else if (to.kind === "tuple" && from.kind === "tuple") {
    if (from.elements.length !== to.elements.length) return mismatch(`tuple of length ${to.elements.length} required`);
    for (const [at, element] of from.elements.entries()) {
      const found = typeMismatch(element, to.elements[at] ?? element);
      if (found) return inside({ key: integerValue(at) }, found);
    }
    return undefined;
  } else if ("element" in to) {
    if (from.kind === (to.kind === "map" ? "object" : "tuple")) return structureMismatch(from, to);
    if ("element" in from && (from.kind === "map") === (to.kind === "map")) {
      const found = typeMismatch(from.element, to.element);
      return found && mismatch(`incorrect ${to.kind} element type: ${found.message}`);
    }
  }
  return mismatch(`${describeConstraint(to)} required, but have ${describeType(from)}`);
}

export const isConvertible = (from: Type, to: Type): boolean => typeMismatch(from, to) === undefined;
