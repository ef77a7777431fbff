import { identical } from "../../values/equality.js";
import { impliedValueFromJson } from "../../values/json.js";
import { formatNumber } from "../../values/number.js";
import { holdsOne, type AttributeSchema, type BlockSchema, type NestedBlockSchema } from "../../values/schema.js";
import { compareText } from "../../values/text.js";
import { DYNAMIC, type Type } from "../../values/types.js";
import {
  entriesIn,
  entryOf,
  EPHEMERAL,
  isMapping,
  isSequence,
  itemsIn,
  type Path,
  type Value,
} from "../../values/value.js";
import { alignAsSet, alignByPosition, alignInOrder, pairNeighbours, type Pairing } from "./align.js";
import type { Difference, Entry, NestedBlock, Shape, Verb } from "./difference.js";

/** The two sides at one place. A side is undefined where there is nothing, which is not the same as an explicit null. */
export type Sides = Readonly<{
  before: Value | undefined;
  after: Value | undefined;
  /** What is left, from here, of the paths that force a replacement. */
  forcing: readonly Path[];
  showSensitive: boolean;
}>;

const NO_PATHS: readonly Path[] = [];

const nonNull = (value: Value | undefined): Value | undefined => (value?.kind === "null" ? undefined : value);

function within(sides: Sides, step: string | number | undefined, before?: Value, after?: Value): Sides {
  const { forcing, showSensitive } = sides;
  if (forcing.length === 0) return { before, after, forcing, showSensitive };
  const leadsHere = ([first]: Path): boolean => {
    if (typeof first !== "object") return first !== undefined && first === step;
    const { key } = first;
    return key.kind === "string" || key.kind === "number" ? key.value === step : identical(key, after ?? before ?? key);
  };
  return { before, after, forcing: forcing.filter(leadsHere).map((path) => path.slice(1)), showSensitive };
}

function presence(before: unknown, after: unknown): Verb {
  if (before === undefined) return after === undefined ? "keep" : "add";
  return after === undefined ? "remove" : "keep";
}

/** A shape without parts stands for all inside it, so a path that forces a replacement further in counts for it. */
function difference(sides: Sides, shape: Shape, changed: boolean): Difference {
  const { before, after, forcing } = sides;
  const verb = before && after && changed ? "change" : presence(before, after);
  const hasParts = "entries" in shape || "items" in shape;
  return { verb, shape, forcesReplacement: hasParts ? forcing.some((path) => path.length === 0) : forcing.length > 0 };
}

const anyChanged = (parts: readonly Readonly<{ difference: Difference }>[]): boolean =>
  parts.some((part) => part.difference.verb !== "keep");

function isHidden(value: Value | undefined, { showSensitive }: Sides): boolean {
  return value !== undefined && (showSensitive ? value.marks & EPHEMERAL : value.marks) !== 0;
}

function compareHidden(sides: Sides): Difference | undefined {
  const { before, after } = sides;
  const was = isHidden(before, sides);
  const is = isHidden(after, sides);
  if (!was && !is) return undefined;
  const same = before && after && identical(before, after) && !fingerprint(after).includes(UNKNOWN);
  const warning = `Warning: from now on this value is ${is ? "" : "no longer "}sensitive.${same ? " It does not change." : ""}`;
  const note = before && after && was !== is ? warning : undefined;
  const label = ((before?.marks ?? 0) | (after?.marks ?? 0)) & EPHEMERAL ? "(ephemeral value)" : "(sensitive value)";
  return difference(sides, { kind: "hidden", label, note }, !same || was !== is);
}

const UNKNOWN = "\0";

/** Equal for equal values, whatever their marks. An unknown appears only after a change, so it matches nothing before. */
function fingerprint(value: Value): string {
  if (isSequence(value)) return `[${value.items.map(fingerprint).join()}]`;
  if (isMapping(value)) {
    return `{${[...value.entries].map(([name, entry]) => JSON.stringify(name) + fingerprint(entry)).join()}}`;
  }
  if (value.kind === "number") return formatNumber(value.value);
  if (value.kind === "unknown") return UNKNOWN;
  return value.kind === "null" ? "null" : JSON.stringify(value.value);
}

function decodeJson(text: string): Value | undefined {
  if (!text.startsWith("{") && !text.startsWith("[")) return undefined;
  try {
    return impliedValueFromJson(text);
  } catch {
    return undefined;
  }
}

function swap(sides: Sides, compare: (side: Sides) => Difference): Difference {
  const before = compare({ ...sides, after: undefined, forcing: NO_PATHS });
  const after = compare({ ...sides, before: undefined, forcing: NO_PATHS });
  return difference(sides, { kind: "swap", before, after }, true);
}

function compareStrings(sides: Sides, before: string | undefined, after: string | undefined): Difference {
  const changed = before !== after;
  const [oldJson, newJson] = [before, after].map((text) => (text === undefined ? undefined : decodeJson(text)));
  if (oldJson ?? newJson) {
    if ((before !== undefined && !oldJson) || (after !== undefined && !newJson)) {
      return swap(sides, (side) => compareValues(side, DYNAMIC));
    }
    const decoded = compareValues({ ...sides, before: oldJson, after: newJson, forcing: NO_PATHS }, DYNAMIC);
    return difference(sides, { kind: "json", decoded, respaced: changed && decoded.verb === "keep" }, changed);
  }
  if (!before?.includes("\n") && !after?.includes("\n")) {
    return difference(sides, { kind: "scalar", before: sides.before, after: sides.after }, changed);
  }
  const [oldLines = [], newLines = []] = [before, after].map((text) => text?.trim().split(/\r?\n/));
  const bothSides = before !== undefined && after !== undefined;
  const lines = alignInOrder(oldLines, newLines).map((pair) => ({
    verb: bothSides ? presence(pair.before, pair.after) : "keep",
    text: oldLines[pair.before ?? -1] ?? newLines[pair.after ?? -1] ?? "",
  }));
  return difference(sides, { kind: "lines", lines }, changed);
}

type Compare = (sides: Sides, step: string | number) => Difference;

type ItemOrder = "sequence" | "set" | "position";

function compareItems(sides: Sides, order: ItemOrder, compare: Compare): Difference[] {
  const before = itemsIn(sides.before);
  const after = itemsIn(sides.after);
  let pairs: Pairing[];
  if (order === "position" || before.length === 0 || after.length === 0) {
    pairs = alignByPosition(before.length, after.length);
  } else if (order === "set") pairs = alignAsSet(before.map(fingerprint), after.map(fingerprint));
  else {
    const isRecord = (value: Value | undefined): boolean => value !== undefined && isMapping(value);
    // An item that turns sensitive is paired too, or its old value would be printed as a removal.
    const comparable = (old: number, next: number): boolean =>
      (isRecord(before[old]) && isRecord(after[next])) || isHidden(after[next], sides);
    pairs = pairNeighbours(alignInOrder(before.map(fingerprint), after.map(fingerprint)), comparable);
  }
  return pairs.map((pair) => {
    const step = pair.after ?? pair.before ?? 0;
    return compare(within(sides, step, before[pair.before ?? -1], after[pair.after ?? -1]), step);
  });
}

function compareEntries(sides: Sides, nulls: "shown" | "absent", compare: Compare): Entry[] {
  const entries = [...entriesIn(sides.before), ...entriesIn(sides.after)];
  const names = [...new Set(entries.map(([name]) => name))].sort(compareText);
  return names.flatMap((name) => {
    const [old, next] = [sides.before, sides.after].map((side) =>
      nulls === "absent" ? nonNull(entryOf(side, name)) : entryOf(side, name),
    );
    return (old ?? next) ? [{ name, difference: compare(within(sides, name, old, next), name) }] : [];
  });
}

function partType(type: Type, step: string | number): Type {
  if (type.kind === "object") return type.attributes.get(String(step)) ?? DYNAMIC;
  if (type.kind === "tuple") return type.elements[Number(step)] ?? DYNAMIC;
  return "element" in type ? type.element : DYNAMIC;
}

const areAlike = (a: Value, b: Value): boolean =>
  isSequence(a) === isSequence(b) && isMapping(a) === isMapping(b) && (a.kind === "null") === (b.kind === "null");

function orderOf({ kind }: Type): ItemOrder {
  if (kind === "set") return "set";
  return kind === "tuple" ? "position" : "sequence";
}

/** What is hidden or unknown looks the same whatever its type; the rest is left to `compareKnown`. */
function compareWith(sides: Sides, compareKnown: (sides: Sides) => Difference): Difference {
  const hidden = compareHidden(sides);
  if (hidden) return hidden;
  if (sides.after?.kind !== "unknown") return compareKnown(sides);
  const before = sides.before && compareKnown({ ...sides, after: undefined, forcing: NO_PATHS });
  return difference(sides, { kind: "unknown", before }, true);
}

function sequence(sides: Sides, kind: "list" | "set", items: readonly Difference[]): Difference {
  return difference(
    sides,
    { kind, items },
    items.some(({ verb }) => verb !== "keep"),
  );
}

/** `type` is what the schema declares. Under `dynamic`, values are shown as JSON would have them: lists and objects. */
export function compareValues(outer: Sides, type: Type): Difference {
  return compareWith(outer, (sides) => {
    const { before, after } = sides;
    const value = after ?? before;
    const compareParts: Compare = (part, step) => compareValues(part, partType(type, step));
    if (before && after && !areAlike(before, after)) return swap(sides, (side) => compareValues(side, type));
    if (value && isSequence(value)) {
      const order = orderOf(type);
      return sequence(sides, order === "set" ? "set" : "list", compareItems(sides, order, compareParts));
    }
    if (value && isMapping(value)) {
      const kind = type.kind === "map" ? "map" : "object";
      const entries = compareEntries(sides, type.kind === "object" ? "absent" : "shown", compareParts);
      return difference(sides, { kind, entries, showsNull: kind === "map" }, anyChanged(entries));
    }
    if ((!before || before.kind === "string") && (!after || after.kind === "string")) {
      return compareStrings(sides, before?.value, after?.value);
    }
    const changed = !before || !after || fingerprint(before) !== fingerprint(after);
    return difference(sides, { kind: "scalar", before, after }, changed);
  });
}

function compareAttribute(outer: Sides, { type, nested }: AttributeSchema): Difference {
  if (!nested) return compareValues(outer, type);
  const compareObject = (object: Sides): Difference =>
    compareWith(object, (sides) => {
      const entries = compareAttributes(sides, nested.block, "object");
      return difference(sides, { kind: "object", entries, showsNull: true }, anyChanged(entries));
    });
  if (holdsOne(nested.nesting)) return compareObject(outer);
  return compareWith(outer, (sides) => {
    if (nested.nesting === "list") return sequence(sides, "list", compareItems(sides, "position", compareObject));
    if (nested.nesting === "set") return sequence(sides, "set", compareItems(sides, "set", compareObject));
    const entries = compareEntries(sides, "shown", compareObject);
    return difference(sides, { kind: "map", entries, showsNull: false }, anyChanged(entries));
  });
}

const WRITE_ONLY: Shape = { kind: "hidden", label: "(write-only attribute)" };

/** A write-only value is sent with every change to its block, and nobody can tell whether it differs. */
function resent(entry: Entry): Entry {
  const { shape, verb } = entry.difference;
  return shape === WRITE_ONLY && verb === "keep"
    ? { ...entry, difference: { ...entry.difference, verb: "change" } }
    : entry;
}

/** In a block an empty string counts as unset, because providers on the older SDK cannot tell the two apart. */
function compareAttributes(sides: Sides, block: BlockSchema, holder: "block" | "object"): Entry[] {
  const read = (side: Value | undefined, name: string): Value | undefined => {
    const value = nonNull(entryOf(side, name));
    return holder === "block" && value?.kind === "string" && value.value === "" ? undefined : value;
  };
  const entries: Entry[] = [];
  for (const [name, attribute] of block.attributes) {
    const part = within(sides, name, read(sides.before, name), read(sides.after, name));
    if (attribute.writeOnly) {
      entries.push({ name, difference: difference({ ...sides, forcing: part.forcing }, WRITE_ONLY, false) });
    } else if (part.before ?? part.after) entries.push({ name, difference: compareAttribute(part, attribute) });
  }
  return entries;
}

function compareNestedBlocks(outer: Sides, name: string, { nesting, block }: NestedBlockSchema): NestedBlock[] {
  const sides = within(outer, name, nonNull(entryOf(outer.before, name)), nonNull(entryOf(outer.after, name)));
  if (!sides.before && !sides.after) return [];
  const compareOne = (one: Sides): Difference => compareBlock(one, block);
  if (holdsOne(nesting)) return [{ name, difference: compareOne(sides) }];
  const hidden = compareHidden(sides);
  if (hidden) return [{ name, difference: hidden }];
  const blocks: NestedBlock[] =
    nesting === "map"
      ? compareEntries(sides, "absent", compareOne).map((entry) => ({
          name,
          label: entry.name,
          difference: entry.difference,
        }))
      : compareItems(sides, nesting === "set" ? "set" : "position", compareOne).map((item) => ({
          name,
          difference: item,
        }));
  if (sides.after?.kind === "unknown") blocks.push({ name, difference: compareOne({ ...sides, before: undefined }) });
  if (!sides.forcing.some((path) => path.length === 0)) return blocks;
  return blocks.map((one) => ({ ...one, difference: { ...one.difference, forcesReplacement: true } }));
}

export function compareBlock(outer: Sides, block: BlockSchema): Difference {
  return compareWith({ ...outer, before: nonNull(outer.before), after: nonNull(outer.after) }, (sides) => {
    const entries = compareAttributes(sides, block, "block");
    const blocks = [...block.blocks].flatMap(([name, nested]) => compareNestedBlocks(sides, name, nested));
    const changed = anyChanged(entries) || anyChanged(blocks);
    return difference(sides, { kind: "block", entries: changed ? entries.map(resent) : entries, blocks }, changed);
  });
}
