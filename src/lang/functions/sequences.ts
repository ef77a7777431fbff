// Functions that make lists and tuples.
import { ValueIndex } from "../../values/equality.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { withMarks } from "../../values/marks.js";
import { lengthBounds, lengthRange, refinedUnknown } from "../../values/refinements.js";
import { widthOf } from "../../values/summary.js";
import { compareText } from "../../values/text.js";
import { isSequenceType, partsOf } from "../../values/type-operations.js";
import { DYNAMIC, listType, STRING, tupleType, type Type } from "../../values/types.js";
import { unify } from "../../values/unify.js";
import { isSequence, listValue, tupleValue, unknownValue, type Marks, type Value } from "../../values/value.js";
import { checkNewElements } from "../budget.js";
import {
  anything,
  argumentAt,
  converted,
  elementOf,
  int64At,
  integerAt,
  itemsAt,
  MARKED,
  marksOf,
  number,
  STRINGS,
  textOf,
  wrongType,
  type FunctionTable,
} from "./arguments.js";
import { refusal, type Parameter } from "./function.js";

const list = (name: string): Parameter => ({ name, type: listType(DYNAMIC) });
const firstType = (args: readonly Value[]): Type => argumentAt(args, 0).type;

/** A list when `type` is one, and otherwise a tuple. */
export function sequenceOf(type: Type, items: readonly Value[], marks: Marks = 0): Value {
  return type.kind === "list" ? { kind: "list", type, marks, items } : withMarks(tupleValue(items), marks);
}

function indexedAt(args: readonly Value[], at: number): Value {
  const value = argumentAt(args, at);
  if (value.type.kind !== "list" && value.type.kind !== "tuple") throw wrongType("a list or tuple", value, at);
  return value;
}

/** The item that the second argument names, counting round and round. */
function wrapped<T>(items: readonly T[], args: readonly Value[]): T {
  const index = int64At(args, 1);
  const item = items.length > 0 ? items.at(Number(index % BigInt(items.length))) : undefined;
  if (item === undefined) throw refusal("the list is empty", 0);
  return item;
}

function concatenatedType(args: readonly Value[]): Type {
  if (args.length === 0) throw refusal("one or more lists are required");
  checkNewElements(args.reduce((total, value) => total + widthOf(value), 0));
  const types = args.map((value) => value.type);
  const shared = types.every((type) => type.kind === "list") ? unify(types) : undefined;
  if (shared) return shared;
  const elements: (readonly Type[])[] = [];
  for (const at of args.keys()) {
    const value = indexedAt(args, at);
    if (value.kind === "unknown" && value.type.kind === "list") return DYNAMIC;
    elements.push(value.kind === "list" ? value.items.map((item) => item.type) : partsOf(value.type));
  }
  return tupleType(elements.flat());
}

function flatten(root: Value): Value {
  const flat: Value[] = [];
  let marks = 0;
  let known = true;
  const add = (value: Value): void => {
    if (value.kind === "null" || !isSequenceType(value.type)) {
      known &&= value.kind !== "unknown" || value.type.kind !== "dynamic";
      checkNewElements(flat.push(value));
      return;
    }
    marks |= value.marks;
    const [least, most] = lengthRange(value);
    if (isSequence(value) && least === most) value.items.forEach(add);
    else known = false;
  };
  add(root);
  return withMarks(known ? tupleValue(flat) : unknownValue(), marks);
}

/** Either end is undefined while it is unknown. */
function sliceRange(args: readonly Value[]): readonly (number | undefined)[] {
  const [least, most] = lengthRange(indexedAt(args, 0));
  const [start, end] = [1, 2].map((at) => {
    const index = args[at]?.kind === "unknown" ? undefined : integerAt(args, at);
    if (index !== undefined && index < 0) throw refusal("the index must not be negative", at);
    if (index !== undefined && least === most && index > most)
      throw refusal("the index is past the end of the list", at);
    return index;
  });
  if (start !== undefined && end !== undefined && start > end) throw refusal("the start is past the end index", 1);
  return [start, end];
}

function searchType(args: readonly Value[]): Type {
  const type = unify(args.slice(1).map((value) => value.type));
  if (!type) throw refusal("the keys and the search set must have the same type");
  return type;
}

export const SEQUENCE_FUNCTIONS: FunctionTable = {
  chunklist: {
    parameters: [{ ...list("list"), ...MARKED }, number("size", MARKED)],
    returns: (args) => listType(firstType(args)),
    call(args, _context, type) {
      const items = itemsAt(args, 0);
      const size = integerAt(args, 1) || items.length;
      if (size < 0) throw refusal("the size must not be negative", 1);
      const chunks: Value[] = [];
      for (let at = 0; at < items.length; at += size)
        chunks.push(sequenceOf(firstType(args), items.slice(at, at + size)));
      return sequenceOf(type, chunks, marksOf(args));
    },
  },
  compact: {
    parameters: [{ name: "list", type: STRINGS }],
    returns: STRINGS,
    call(args) {
      if (!args.every(isWhollyKnown)) return unknownValue(STRINGS);
      return listValue(
        STRING,
        itemsAt(args, 0).filter((item) => item.kind === "string" && item.value !== ""),
      );
    },
  },
  concat: {
    parameters: [],
    variadic: anything("seqs", MARKED),
    returns: concatenatedType,
    call(args, _context, type) {
      const parts = type.kind === "list" ? args.map((value, at) => converted(value, type, at)) : args;
      const items = parts.flatMap((_part, at) => itemsAt(parts, at));
      return type.kind === "list"
        ? sequenceOf(type, items, marksOf(args))
        : { kind: "tuple", type, marks: marksOf(args), items };
    },
  },
  distinct: {
    parameters: [list("list")],
    returns: firstType,
    call(args, _context, type) {
      if (!args.every(isWhollyKnown)) return unknownValue(type);
      const seen = new ValueIndex();
      return sequenceOf(
        type,
        itemsAt(args, 0).filter((item) => seen.add(item)),
      );
    },
  },
  element: {
    parameters: [anything("list", MARKED), number("index")],
    nullable: true,
    returns(args) {
      const { type } = indexedAt(args, 0);
      return type.kind === "tuple" && args[1]?.kind !== "unknown" ? wrapped(type.elements, args) : elementOf(type);
    },
    call: (args) => withMarks(wrapped(itemsAt(args, 0), args), marksOf(args)),
  },
  flatten: {
    parameters: [anything("list", MARKED)],
    returns: DYNAMIC,
    call(args) {
      const value = argumentAt(args, 0);
      if (!isSequence(value)) throw wrongType("a list, set or tuple", value, 0);
      return flatten(value);
    },
  },
  matchkeys: {
    parameters: [list("values"), list("keys"), list("searchset")],
    returns(args) {
      // Lists that can never be compared are refused even while they are unknown.
      searchType(args);
      return firstType(args);
    },
    call(args, _context, type) {
      const lists = args.map((value, at) => (at === 0 ? value : converted(value, searchType(args), at)));
      const [values, keys, wanted] = [itemsAt(lists, 0), itemsAt(lists, 1), itemsAt(lists, 2)];
      if (values.length !== keys.length) throw refusal("there must be as many keys as values");
      if (wanted.length > 0 && !lists.every(isWhollyKnown)) return unknownValue(type);
      const index = new ValueIndex(wanted);
      return sequenceOf(
        type,
        values.filter((_value, at) => index.has(argumentAt(keys, at))),
      );
    },
  },
  reverse: {
    parameters: [anything("list", MARKED)],
    returns(args) {
      const type = firstType(args);
      if (!isSequenceType(type)) throw wrongType("a list or tuple", argumentAt(args, 0), 0);
      return type.kind === "tuple" ? tupleType(type.elements.toReversed()) : listType(elementOf(type));
    },
    call: (args, _context, type) => sequenceOf(type, itemsAt(args, 0).toReversed(), marksOf(args)),
  },
  slice: {
    parameters: [anything("list", MARKED), number("start_index"), number("end_index")],
    returns(args) {
      const [start, end] = sliceRange(args);
      const type = firstType(args);
      if (type.kind !== "tuple") return type;
      return start === undefined || end === undefined ? DYNAMIC : tupleType(type.elements.slice(start, end));
    },
    call: (args, _context, type) => sequenceOf(type, itemsAt(args, 0).slice(...sliceRange(args)), marksOf(args)),
  },
  sort: {
    parameters: [{ name: "list", type: STRINGS, allowUnknown: true }],
    returns: STRINGS,
    call(args) {
      const value = argumentAt(args, 0);
      if (!isWhollyKnown(value)) return refinedUnknown(STRINGS, lengthBounds([value]));
      const keyed = itemsAt(args, 0).map((item) => ({ item, key: textOf(item, 0) }));
      return listValue(
        STRING,
        keyed.sort((a, b) => compareText(a.key, b.key)).map(({ item }) => item),
      );
    },
  },
};
