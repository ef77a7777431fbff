import { ValueIndex } from "../../values/equality.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { withMarks } from "../../values/marks.js";
import { lengthRange, refinedUnknown } from "../../values/refinements.js";
import { setValue } from "../../values/set.js";
import { isSequenceType, partsOf, typesEqual } from "../../values/type-operations.js";
import { DYNAMIC, listType, setType, tupleType, type Type } from "../../values/types.js";
import { unify } from "../../values/unify.js";
import { isSequence, listValue, tupleValue, unknownValue, type Value } from "../../values/value.js";
import {
  anything,
  converted,
  elementOf,
  itemsAt,
  MARKED,
  marksOf,
  wrongType,
  type FunctionTable,
} from "./arguments.js";
import { refusal, type LanguageFunction, type Parameter } from "./function.js";

const MAX_PRODUCT_SIZE = 2_000_000;
const MIXED_SETS = "the elements of all the sets must convert to one type";

const set = (name: string): Parameter => ({ name, type: setType(DYNAMIC), allowDynamic: true });

function sharedSetType(args: readonly Value[]): Type {
  const typed = args.filter(
    (value) => !(isSequence(value) && value.items.length === 0 && elementOf(value.type).kind === "dynamic"),
  );
  const element = typed.length === 0 ? DYNAMIC : unify(typed.map((value) => elementOf(value.type)));
  if (!element) throw refusal(MIXED_SETS);
  return setType(element);
}

/** `keep` picks from the first set. Without it, all the sets are joined. */
function setOperation(
  signature: Pick<LanguageFunction, "parameters" | "variadic">,
  keep?: (item: Value, others: readonly ValueIndex[]) => boolean,
): LanguageFunction {
  return {
    ...signature,
    returns: sharedSetType,
    call(args, _context, type) {
      const sets = args.map((value, at) => converted(value, type, at));
      if (keep && !sets.every(isWhollyKnown)) return unknownValue(type);
      const [first = [], ...rest] = sets.map((_value, at) => itemsAt(sets, at));
      const items = [first, ...rest].flat();
      if (!items.every((item) => typesEqual(item.type, elementOf(type)))) throw refusal(MIXED_SETS);
      if (!keep) return setValue(elementOf(type), items);
      const others = rest.map((items) => new ValueIndex(items));
      return setValue(
        elementOf(type),
        first.filter((item) => keep(item, others)),
      );
    },
  };
}

function productType(args: readonly Value[]): Type {
  if (args.length < 2) throw refusal("two or more arguments are required");
  const elements = args.map((value, at) => {
    if (!isSequenceType(value.type)) throw wrongType("a set or list", value, at);
    const parts = partsOf(value.type);
    const element = parts.length === 0 ? DYNAMIC : unify(parts);
    if (!element) throw refusal("the elements must all have one type", at);
    return element;
  });
  return (args.some((value) => value.type.kind === "set") ? setType : listType)(tupleType(elements));
}

function product(args: readonly Value[], type: Type): Value {
  const lengths = args.map(lengthRange);
  const most = lengths.reduce((total, [, length]) => total * length, 1);
  if (args.some((value) => value.kind === "unknown") || lengths.some(([min, max]) => min !== max)) {
    // The stock engines say nothing of the length of a product that may be larger than this.
    const isBounded = most <= 2048 && lengths.every(([, length]) => length <= 1024);
    return refinedUnknown(type, isBounded ? { minLength: Math.min(most, 1), maxLength: most } : {});
  }
  if (most > MAX_PRODUCT_SIZE) throw refusal(`the product would have more than ${MAX_PRODUCT_SIZE} elements`);
  let rows: Value[][] = most === 0 ? [] : [[]];
  partsOf(elementOf(type)).forEach((element, at) => {
    const column = itemsAt(args, at).map((item) => converted(item, element, at));
    rows = rows.flatMap((row) => column.map((item) => [...row, item]));
  });
  const tuples = rows.map(tupleValue);
  const element = tuples[0]?.type ?? elementOf(type);
  if (!tuples.every((tuple) => typesEqual(tuple.type, element))) throw refusal("the elements must all have one type");
  return (type.kind === "set" ? setValue : listValue)(element, tuples);
}

const ANY_NUMBER_OF_SETS = { parameters: [set("first_set")], variadic: set("other_sets") };

export const SET_FUNCTIONS: FunctionTable = {
  setunion: setOperation(ANY_NUMBER_OF_SETS),
  setintersection: setOperation(ANY_NUMBER_OF_SETS, (item, others) => others.every((other) => other.has(item))),
  setsubtract: setOperation({ parameters: [set("a"), set("b")] }, (item, [other]) => !other?.has(item)),
  setproduct: {
    parameters: [],
    variadic: anything("sets", { ...MARKED, allowUnknown: true }),
    returns: productType,
    call: (args, _context, type) => withMarks(product(args, type), marksOf(args)),
  },
};
