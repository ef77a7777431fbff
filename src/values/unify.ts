import { isConvertible } from "./convertible.js";
import { isPrimitiveType, partsOf, typesEqual } from "./type-operations.js";
import { DYNAMIC, objectType, tupleType, type Type } from "./types.js";

/** Long lists hold few distinct types; comparing with only the first few keeps the rest linear too. */
function withoutRepeats(types: readonly Type[]): Type[] {
  const kept: Type[] = [];
  const common: Type[] = [];
  for (const type of types) {
    if (common.some((other) => typesEqual(other, type))) continue;
    kept.push(type);
    if (common.length < 16) common.push(type);
  }
  return kept;
}

const ifAllConvert = (types: readonly Type[], target: Type): Type | undefined =>
  types.every((type) => isConvertible(type, target)) ? target : undefined;

function asCollection(kind: "list" | "set" | "map", types: readonly Type[]): Type | undefined {
  const element = unify(types.flatMap(partsOf));
  return element && ifAllConvert(types, { kind, element });
}

function sameShape(a: Type, b: Type): boolean {
  if (a.kind === "tuple" && b.kind === "tuple") return a.elements.length === b.elements.length;
  if (a.kind !== "object" || b.kind !== "object" || a.attributes.size !== b.attributes.size) return false;
  return [...a.attributes.keys()].every((name) => b.attributes.has(name));
}

function withParts(structure: Type, parts: readonly Type[]): Type {
  if (structure.kind !== "object") return tupleType(parts);
  return objectType([...structure.attributes.keys()].map((name, at) => [name, parts[at] ?? DYNAMIC]));
}

/** Tuples or objects: part by part when they have one shape, and otherwise as a list or a map. */
function unifyStructures(first: Type, types: readonly Type[]): Type | undefined {
  const collection = first.kind === "tuple" ? "list" : "map";
  if (!types.every((type) => sameShape(first, type))) return asCollection(collection, types);
  const rows = types.map(partsOf);
  const parts: Type[] = [];
  for (const at of partsOf(first).keys()) {
    const part = unify(rows.map((row) => row[at] ?? DYNAMIC));
    if (!part) return undefined;
    parts.push(part);
  }
  return ifAllConvert(types, withParts(first, parts)) ?? asCollection(collection, types);
}

/** Lists with tuples, or maps with objects. */
function unifyMixed(collection: "list" | "map", types: readonly Type[]): Type | undefined {
  const isStructure = (type: Type): boolean => type.kind === "tuple" || type.kind === "object";
  const standIn = asCollection(collection, types.filter(isStructure));
  const unified = standIn && unify(types.map((type) => (isStructure(type) ? standIn : type)));
  return unified?.kind === collection ? unified : undefined;
}

const SEQUENCES = ["list", "tuple", "set"];
const MAPPINGS = ["map", "object"];

/** Negative when `a` is the better target, positive when `b` is, and zero when neither is. */
function preference(a: Type, b: Type): number {
  if (a.kind === "dynamic" || b.kind === "dynamic") return Number(a.kind === "dynamic") - Number(b.kind === "dynamic");
  if (isPrimitiveType(a) && isPrimitiveType(b)) return Number(b.kind === "string") - Number(a.kind === "string");
  if (a.kind !== b.kind) {
    const family = [SEQUENCES, MAPPINGS].find((kinds) => kinds.includes(a.kind) && kinds.includes(b.kind));
    return family ? Math.sign(family.indexOf(a.kind) - family.indexOf(b.kind)) : 0;
  }
  if (!("element" in a) && !sameShape(a, b)) return 0;
  const others = partsOf(b);
  const verdicts = partsOf(a).map((part, at) => preference(part, others[at] ?? part));
  return Number(verdicts.includes(1)) - Number(verdicts.includes(-1));
}

/** The best of the types themselves to which all the others convert. */
function bestTarget(types: readonly Type[]): Type | undefined {
  const candidates = types.filter((type) => ifAllConvert(types, type));
  return candidates.find((type) => !candidates.some((other) => preference(other, type) < 0)) ?? candidates[0];
}

/** One type to which values of all these types can be converted, or undefined when there is none. */
export function unify(given: readonly Type[]): Type | undefined {
  const types = withoutRepeats(given);
  const [first] = types;
  if (!first || types.length === 1) return first;
  const kinds = new Set(types.map((type) => type.kind));
  const someDynamic = kinds.delete("dynamic");
  if (kinds.size === 1 && !types.some(isPrimitiveType)) {
    if (someDynamic) return DYNAMIC;
    return "element" in first ? asCollection(first.kind, types) : unifyStructures(first, types);
  }
  if (kinds.has("object") && kinds.has("tuple")) return undefined;
  if (kinds.size === 2 && kinds.has("map") && kinds.has("object")) return unifyMixed("map", types) ?? bestTarget(types);
  if (kinds.size === 2 && kinds.has("list") && kinds.has("tuple"))
    return unifyMixed("list", types) ?? bestTarget(types);
  return bestTarget(types);
}
