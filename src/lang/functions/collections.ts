// Functions that count, search or pick from values of several kinds.
import { memoised } from "../../base/maps.js";
import { integerValue } from "../../values/arithmetic.js";
import { areEqual } from "../../values/equality.js";
import { withMarks } from "../../values/marks.js";
import { lengthOf, lengthRange } from "../../values/refinements.js";
import { isLarge } from "../../values/summary.js";
import { graphemes } from "../../values/text.js";
import { isSequenceType, partsOf, typesEqual } from "../../values/type-operations.js";
import { BOOL, DYNAMIC, listType, NUMBER, type Type } from "../../values/types.js";
import { unify } from "../../values/unify.js";
import { boolValue, FALSE, isSequence, isTrue, nullValue, TRUE, unknownValue, type Value } from "../../values/value.js";
import {
  anything,
  argumentAt,
  converted,
  itemsAt,
  MARKED,
  UNCHECKED,
  wrongType,
  type FunctionTable,
} from "./arguments.js";
import { refusal, type LanguageFunction } from "./function.js";

function length(value: Value): Value {
  if (value.kind === "string") return integerValue(graphemes(value.value).length);
  if (value.kind !== "unknown") return lengthOf(value);
  if (value.type.kind === "dynamic") return unknownValue(NUMBER);
  if (value.type.kind !== "string") return lengthOf(value);
  const least = graphemes(value.refinements?.prefix ?? "").length;
  return unknownValue(NUMBER, { min: { value: least, inclusive: true } });
}

type Plain = string | number | boolean;

const plainOf = (value: Value): Plain | undefined =>
  "value" in value && typeof value.value !== "object" ? value.value : undefined;

/** Where each item first is. Undefined for a list with anything but plain values. */
const positionsIn = memoised((items: readonly Value[]): { positions?: Map<Plain, number> } => {
  const positions = new Map<Plain, number>();
  for (const [at, item] of items.entries()) {
    const plain = plainOf(item);
    if (plain === undefined) return {};
    if (!positions.has(plain)) positions.set(plain, at);
  }
  return { positions };
});

/** The items that may equal the second argument, with their positions. Every instance of a block may search one large list. */
function candidates(args: readonly Value[]): Iterable<readonly [number, Value]> {
  const [list, items, wanted] = [argumentAt(args, 0), itemsAt(args, 0), argumentAt(args, 1)];
  const plain = plainOf(wanted);
  const positions = plain !== undefined && isLarge(list) ? positionsIn(items).positions : undefined;
  if (plain === undefined || !positions) return items.entries();
  const at = positions.get(plain);
  return at === undefined ? [] : [[at, wanted]];
}

const NOT_ONE = "a list, set or tuple with no more than one element is required";

function onlyElementType({ type }: Value): Type {
  const parts = partsOf(type);
  if (!isSequenceType(type) || parts.length > 1) throw refusal(NOT_ONE, 0);
  return parts[0] ?? DYNAMIC;
}

function coalescedListType(args: readonly Value[]): Type {
  for (const [at, list] of args.entries()) {
    if (list.kind === "unknown") return DYNAMIC;
    if (list.type.kind !== "list" && list.type.kind !== "tuple") throw wrongType("a list or tuple", list, at);
  }
  const type = args[0]?.type ?? DYNAMIC;
  return args.every((list) => typesEqual(list.type, type)) ? type : DYNAMIC;
}

const withdrawn = (advice: string): LanguageFunction => ({
  parameters: [],
  variadic: anything("vals", UNCHECKED),
  returns: DYNAMIC,
  call() {
    throw refusal(`this function is no longer part of the language; write ${advice}`);
  },
});

export const COLLECTION_FUNCTIONS: FunctionTable = {
  list: withdrawn("tolist([...])"),
  map: withdrawn("tomap({...})"),
  length: {
    parameters: [anything("value", { ...MARKED, allowUnknown: true, allowDynamic: true })],
    returns: NUMBER,
    call(args) {
      const value = argumentAt(args, 0);
      if (value.type.kind === "number" || value.type.kind === "bool")
        throw wrongType("a string or a collection", value, 0);
      return withMarks(length(value), value.marks);
    },
  },
  alltrue: {
    parameters: [{ name: "list", type: listType(BOOL) }],
    returns: BOOL,
    call(args) {
      const doubt = itemsAt(args, 0).find((item) => !isTrue(item));
      return doubt?.kind === "unknown" ? unknownValue(BOOL) : boolValue(!doubt);
    },
  },
  anytrue: {
    parameters: [{ name: "list", type: listType(BOOL) }],
    returns: BOOL,
    call(args) {
      const items = itemsAt(args, 0);
      if (items.some(isTrue)) return TRUE;
      return items.some((item) => item.kind === "unknown") ? unknownValue(BOOL) : FALSE;
    },
  },
  coalesce: {
    parameters: [],
    variadic: anything("vals", UNCHECKED),
    returns(args) {
      const type = unify(args.map((value) => value.type));
      if (!type) throw refusal("one or more arguments are required, all of one type");
      return type;
    },
    call(args, _context, type) {
      for (const [at, given] of args.entries()) {
        const value = converted(given, type, at);
        if (value.kind === "unknown") return unknownValue(type);
        const isEmptyText = type.kind === "string" && value.kind === "string" && value.value === "";
        if (value.kind !== "null" && !isEmptyText) return value;
      }
      throw refusal("every argument is null or an empty string");
    },
  },
  coalescelist: {
    parameters: [],
    variadic: anything("vals", UNCHECKED),
    returns: coalescedListType,
    call(args, _context, type) {
      const found = args.find((list) => list.kind === "unknown" || (isSequence(list) && list.items.length > 0));
      if (!found) throw refusal("every argument is null or empty");
      return found.kind === "unknown" ? unknownValue(type) : found;
    },
  },
  contains: {
    parameters: [anything("list"), anything("value")],
    returns: BOOL,
    call(args) {
      const wanted = argumentAt(args, 1);
      let result: Value = FALSE;
      for (const [, item] of candidates(args)) {
        const same = areEqual(wanted, item);
        if (same) return TRUE;
        if (same === undefined) result = unknownValue(BOOL);
      }
      return result;
    },
  },
  index: {
    parameters: [anything("list"), anything("value")],
    returns: NUMBER,
    call(args) {
      const list = argumentAt(args, 0);
      if (list.kind !== "list" && list.kind !== "tuple") throw wrongType("a list or tuple", list, 0);
      for (const [at, item] of candidates(args)) {
        const same = areEqual(item, argumentAt(args, 1));
        if (same !== false) return same ? integerValue(at) : unknownValue(NUMBER);
      }
      throw refusal("the list does not hold that value");
    },
  },
  one: {
    parameters: [anything("list")],
    returns: (args) => onlyElementType(argumentAt(args, 0)),
    nullable: true,
    call(args, _context, type) {
      const [least, most] = lengthRange(argumentAt(args, 0));
      if (least > 1) throw refusal(NOT_ONE, 0);
      return least === most ? (itemsAt(args, 0)[0] ?? nullValue(type)) : unknownValue(type);
    },
  },
};
