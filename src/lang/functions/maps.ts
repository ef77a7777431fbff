// Functions of maps and objects.
import { append } from "../../base/maps.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { withMarks } from "../../values/marks.js";
import { quoteText } from "../../values/text.js";
import { partsOf, typesEqual } from "../../values/type-operations.js";
import { DYNAMIC, listType, mapType, objectType, STRING, tupleType, type Type } from "../../values/types.js";
import {
  isMapping,
  isSequence,
  mapValue,
  objectValue,
  stringValue,
  unknownValue,
  type Value,
} from "../../values/value.js";
import { checkKeys } from "../budget.js";
import {
  anything,
  argumentAt,
  converted,
  elementOf,
  entriesAt,
  itemsAt,
  MARKED,
  marksOf,
  stringList,
  STRINGS,
  text,
  textAt,
  textOf,
  UNCHECKED,
  wrongType,
  type FunctionTable,
} from "./arguments.js";
import { FunctionError, refusal } from "./function.js";
import { sequenceOf } from "./sequences.js";

function mappingTypeAt(args: readonly Value[], at: number): Type {
  const value = argumentAt(args, at);
  if (value.type.kind !== "map" && value.type.kind !== "object") throw wrongType("a map or object", value, at);
  return value.type;
}

function mappingOf(type: Type, entries: Iterable<readonly [string, Value]>): Value {
  return type.kind === "map" ? mapValue(type.element, entries) : objectValue(entries);
}

const noSuchKey = (key: string): FunctionError =>
  new FunctionError(
    `there is no key ${quoteText(key)}, and no default`,
    undefined,
    "there is no such key, and no default",
  );

function lookedUpType(args: readonly Value[]): Type {
  const [, key, fallback] = args;
  if (args.length > 3) throw refusal("there can be only one default", 3);
  const type = mappingTypeAt(args, 0);
  if (type.kind !== "object") {
    if (fallback) converted(fallback, elementOf(type), 2);
    return elementOf(type);
  }
  if (key?.kind !== "string") return DYNAMIC;
  const found = type.attributes.get(key.value) ?? fallback?.type;
  if (!found) throw noSuchKey(key.value);
  return found;
}

function mergedType(args: readonly Value[]): Type {
  for (const [at, value] of args.entries()) {
    if (value.type.kind === "dynamic") return DYNAMIC;
    mappingTypeAt(args, at);
  }
  const first = args[0]?.type;
  if (first && args.every(({ type }) => typesEqual(type, first))) return first;
  // With all arguments known, the result itself gives the type.
  if (args.every(({ kind }) => kind !== "unknown")) return DYNAMIC;
  const attributes: (readonly [string, Type])[] = [];
  for (const value of args) {
    if (isMapping(value)) for (const [name, entry] of value.entries) attributes.push([name, entry.type]);
    else if (value.kind === "null") continue;
    else if (value.type.kind === "object") for (const attribute of value.type.attributes) attributes.push(attribute);
    else return DYNAMIC;
  }
  return objectType(attributes);
}

function zipped<T>(keys: readonly Value[], values: readonly T[]): (readonly [string, T])[] {
  if (keys.length !== values.length) {
    throw new FunctionError(
      `there are ${keys.length} keys for ${values.length} values`,
      undefined,
      "there must be as many keys as values",
    );
  }
  return values.map((value, at) => [textOf(keys[at], 0), value]);
}

export const MAP_FUNCTIONS: FunctionTable = {
  keys: {
    parameters: [anything("inputMap", { ...MARKED, allowUnknown: true })],
    returns: (args) => (mappingTypeAt(args, 0).kind === "map" ? STRINGS : DYNAMIC),
    call(args, _context, type) {
      const value = argumentAt(args, 0);
      const named = value.type.kind === "object" ? value.type.attributes : isMapping(value) && value.entries;
      if (!named) return withMarks(unknownValue(type), value.marks);
      return sequenceOf(type, Array.from(named.keys(), stringValue), value.marks);
    },
  },
  values: {
    parameters: [anything("mapping", MARKED)],
    returns(args) {
      const type = mappingTypeAt(args, 0);
      return type.kind === "map" ? listType(type.element) : tupleType(partsOf(type));
    },
    call: (args, _context, type) => sequenceOf(type, [...entriesAt(args, 0).values()], marksOf(args)),
  },
  lookup: {
    parameters: [anything("inputMap", MARKED), text("key", MARKED)],
    variadic: anything("default", { ...UNCHECKED, ...MARKED }),
    returns: lookedUpType,
    nullable: true,
    call(args, _context, type) {
      const key = textAt(args, 1);
      const found = entriesAt(args, 0).get(key) ?? (args[2] && converted(args[2], type, 2));
      if (!found) throw noSuchKey(key);
      return withMarks(found, argumentAt(args, 0).marks | argumentAt(args, 1).marks);
    },
  },
  merge: {
    parameters: [],
    variadic: anything("maps", { ...MARKED, allowNull: true, allowDynamic: true }),
    returns: mergedType,
    call(args, _context, type) {
      const merged = new Map<string, Value>();
      let marks = 0;
      for (const [at, value] of args.entries()) {
        if (value.kind === "null") continue;
        marks |= value.marks;
        if (isSequence(value) && value.items.length === 0) continue;
        for (const [name, entry] of entriesAt(args, at)) merged.set(name, entry);
        checkKeys(merged.size);
      }
      return withMarks(mappingOf(type, merged), marks);
    },
  },
  transpose: {
    parameters: [{ name: "values", type: mapType(STRINGS) }],
    returns: mapType(STRINGS),
    call(args, _context, type) {
      if (!args.every(isWhollyKnown)) return unknownValue(type);
      const holders = new Map<string, string[]>();
      for (const [name, list] of entriesAt(args, 0)) {
        if (!isSequence(list)) throw refusal("none of the lists may be null", 0);
        for (const item of list.items) append(holders, textOf(item, 0), name);
      }
      return mapValue(
        STRINGS,
        Array.from(holders, ([key, names]) => [key, stringList(names)]),
      );
    },
  },
  zipmap: {
    parameters: [{ name: "keys", type: listType(STRING), ...MARKED }, anything("values", MARKED)],
    returns(args) {
      const values = argumentAt(args, 1);
      if (values.type.kind === "list") return mapType(values.type.element);
      if (values.type.kind !== "tuple") throw wrongType("a list or tuple", values, 1);
      return isWhollyKnown(argumentAt(args, 0)) ? objectType(zipped(itemsAt(args, 0), values.type.elements)) : DYNAMIC;
    },
    call(args, _context, type) {
      const keys = itemsAt(args, 0);
      if (!keys.every(isWhollyKnown)) return withMarks(unknownValue(type), marksOf(args));
      return withMarks(mappingOf(type, zipped(keys, itemsAt(args, 1))), marksOf(args) | marksOf(keys));
    },
  },
};
