// Functions that change a value's type or marks.
import { typeMismatch } from "../../values/convertible.js";
import { mapChildren } from "../../values/inspect.js";
import { withMarks } from "../../values/marks.js";
import { BOOL, DYNAMIC, NUMBER, STRING, listType, mapType, setType, type Type } from "../../values/types.js";
import { EPHEMERAL, SENSITIVE, boolValue, nullValue, unknownValue, type Value } from "../../values/value.js";
import { MARKED, UNCHECKED, anything, argumentAt, converted, type FunctionTable } from "./arguments.js";
import { refusal, type LanguageFunction } from "./function.js";

const conversionTo = (type: Type): LanguageFunction => ({
  parameters: [anything("v", { ...MARKED, allowNull: true, allowDynamic: true })],
  returns([value]) {
    const mismatch = value?.kind === "unknown" && typeMismatch(value.type, type);
    if (mismatch) throw refusal(mismatch.message, 0);
    return type;
  },
  nullable: true,
  call: (args) => converted(argumentAt(args, 0), type, 0),
});

const ofAnyValue = (change: (value: Value) => Value): LanguageFunction => ({
  parameters: [anything("value", { ...UNCHECKED, ...MARKED })],
  returns: DYNAMIC,
  nullable: true,
  call: (args) => change(argumentAt(args, 0)),
});

function ephemeralAsNull(value: Value): Value {
  const marks = value.marks & ~EPHEMERAL;
  if (value.kind === "unknown") return withMarks(unknownValue(value.type), marks);
  return value.marks & EPHEMERAL ? withMarks(nullValue(value.type), marks) : mapChildren(value, ephemeralAsNull);
}

export const CONVERSION_FUNCTIONS: FunctionTable = {
  tobool: conversionTo(BOOL),
  tonumber: conversionTo(NUMBER),
  tostring: conversionTo(STRING),
  tolist: conversionTo(listType(DYNAMIC)),
  toset: conversionTo(setType(DYNAMIC)),
  tomap: conversionTo(mapType(DYNAMIC)),
  sensitive: ofAnyValue((value) => withMarks(value, SENSITIVE)),
  nonsensitive: ofAnyValue((value) => ({ ...value, marks: value.marks & ~SENSITIVE })),
  ephemeralasnull: ofAnyValue(ephemeralAsNull),
  issensitive: {
    ...ofAnyValue((value) =>
      value.kind === "unknown" ? unknownValue(BOOL) : boolValue((value.marks & SENSITIVE) !== 0),
    ),
    nullable: false,
  },
};
