// The JSON forms of values and types. All of these throw ValueError, and ignore marks.
import { ConversionError, convert } from "./convert.js";
import { MAX_NESTING, tooDeep, ValueError } from "./error.js";
import { JsonNumber, JsonReader, parseJson, quoteJson, type Json } from "./json-text.js";
import { layoutOf, type Layout } from "./layout.js";
import { formatNumber, isInfinite, parseNumber } from "./number.js";
import { sortedByKey } from "./text.js";
import { describeType, isPrimitiveType } from "./type-operations.js";
import { BOOL, DYNAMIC, NUMBER, objectType, STRING, tupleType, type Type } from "./types.js";
import { boolValue, nullValue, numberValue, objectValue, stringValue, tupleValue, type Value } from "./value.js";

export function typeToJson(type: Type): string {
  if ("element" in type) return `["${type.kind}",${typeToJson(type.element)}]`;
  if (type.kind === "tuple") return `["tuple",[${type.elements.map(typeToJson).join(",")}]]`;
  if (type.kind !== "object") return `"${type.kind}"`;
  const attributes = Array.from(type.attributes, ([name, part]) => `${quoteJson(name)}:${typeToJson(part)}`);
  const optional = type.optional && [...type.attributes.keys()].filter((name) => type.optional?.has(name));
  return `["object",{${attributes.join(",")}}${optional ? `,[${optional.map(quoteJson).join(",")}]` : ""}]`;
}

const SIMPLE_TYPES = new Map<Json, Type>([STRING, NUMBER, BOOL, DYNAMIC].map((type) => [type.kind, type]));

function typeFromTree(json: Json, depth: number): Type {
  const simple = SIMPLE_TYPES.get(json);
  if (simple) return simple;
  if (depth >= MAX_NESTING) throw tooDeep();
  const [kind, inner = null, optional = []] = Array.isArray(json) ? json : [];
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: typeFromTree(inner, depth + 1) };
  if (kind === "tuple" && Array.isArray(inner)) return tupleType(inner.map((part) => typeFromTree(part, depth + 1)));
  if (kind === "object" && inner instanceof Map && Array.isArray(optional)) {
    const attributes = Array.from(
      inner,
      ([name, part]) => [name.normalize("NFC"), typeFromTree(part, depth + 1)] as const,
    );
    return objectType(attributes, new Set(optional.filter((name) => typeof name === "string")));
  }
  throw new ValueError("this is not the description of a type");
}

const MAX_RECENT_TYPES = 1000;
const recentTypes = new Map<string, Type>();

/** Recent texts give the same object again, which lets their values share a layout. */
export function typeFromJson(text: string): Type {
  let type = recentTypes.get(text);
  if (!type) {
    if (recentTypes.size >= MAX_RECENT_TYPES) recentTypes.clear();
    recentTypes.set(text, (type = typeFromTree(parseJson(text), 0)));
  }
  return type;
}

/** Without a layout, the value is written by its own type. */
function write(given: Value, layout: Layout | undefined): string {
  if (layout?.kind === "dynamic" && given.type.kind !== "dynamic") {
    return `{"value":${write(given, undefined)},"type":${typeToJson(given.type)}}`;
  }
  const value = layout ? layout.fit(given) : given;
  switch (value.kind) {
    case "unknown":
      throw new ValueError("a value that is not known yet has no JSON form");
    case "null":
      return "null";
    case "bool":
      return value.value ? "true" : "false";
    case "string":
      return quoteJson(value.value);
    case "number":
      if (isInfinite(value.value)) throw new ValueError("infinity has no JSON form");
      return formatNumber(value.value);
    case "list":
    case "set":
    case "tuple":
      return `[${value.items.map((item, at) => write(item, layout?.element(at))).join(",")}]`;
    case "map":
    case "object":
      return writeMembers(value.entries, layout);
  }
}

/** Joined in one step: a text that is built piece by piece keeps all its pieces in memory. */
function writeMembers(entries: ReadonlyMap<string, Value>, layout: Layout | undefined): string {
  const pieces: string[] = [];
  if (layout?.kind === "object") {
    for (const field of layout.fields) {
      const entry = entries.get(field.name);
      if (!entry) throw new ValueError(`attribute ${quoteJson(field.name)} is required`);
      pieces.push(field.jsonKey + write(entry, field.layout));
    }
  } else for (const [name, entry] of entries) pieces.push(`${quoteJson(name)}:${write(entry, layout?.element(0))}`);
  return `{${pieces.join(",")}}`;
}

/** Where `type` says `any`, the value is written together with its own type. */
export function valueToJson(value: Value, type?: Type): string {
  return write(value, type && layoutOf(type));
}

function numberFromText(text: string): Value {
  const number = parseNumber(text);
  if (number === undefined) throw new ValueError("a number is out of range");
  return numberValue(number);
}

function readPrimitive(reader: JsonReader, type: Type): Value {
  const json = reader.read();
  if (json instanceof JsonNumber && type.kind === "string") return stringValue(json.text);
  const value = convert(impliedValue(json, 0), type);
  if (value instanceof ConversionError) throw new ValueError(value.message);
  return value;
}

function readWrapped(reader: JsonReader, depth: number): Value {
  const members = new Map<string, string>();
  reader.readObject((name) => members.set(name, reader.readRaw()));
  const [value, type] = [members.get("value"), members.get("type")];
  if (!value || !type || members.size > 2) throw new ValueError('a value of any type needs just "value" and "type"');
  return read(new JsonReader(value), layoutOf(typeFromJson(type)), depth + 1);
}

function readObject(reader: JsonReader, layout: Layout, depth: number): Value {
  const { fields } = layout;
  const entries = new Map<string, Value>();
  let inOrder = true;
  reader.readObject((name) => {
    let field = fields[entries.size];
    if (field?.name !== name) {
      field = layout.field(name.normalize("NFC"));
      inOrder = false;
    }
    entries.set(field.name, read(reader, field.layout, depth + 1));
  });
  return layout.object(entries, inOrder && entries.size === fields.length);
}

function read(reader: JsonReader, layout: Layout, depth: number): Value {
  // The wrapper around a value of any type counts as a level here.
  if (depth > MAX_NESTING + 1) throw tooDeep();
  const found = reader.peek();
  const { kind } = layout;
  if (found === "null") {
    reader.readNull();
    return layout.null;
  }
  if (found === "string" && kind === "string") return stringValue(reader.readString());
  if (found === "bool" && kind === "bool") return boolValue(reader.readBool());
  if (found === "number" && kind === "number") return numberFromText(reader.readNumber());
  if (found === "object" && kind === "object") return readObject(reader, layout, depth);
  if (found === "object" && kind === "dynamic") return readWrapped(reader, depth);
  if (found === "object" && kind === "map") {
    const entries: [string, Value][] = [];
    reader.readObject((name) => entries.push([name.normalize("NFC"), read(reader, layout.element(0), depth + 1)]));
    return layout.map(sortedByKey(entries));
  }
  if (found === "array" && (kind === "list" || kind === "set" || kind === "tuple")) {
    const items: Value[] = [];
    reader.readArray(() => items.push(read(reader, layout.element(items.length), depth + 1)));
    return layout.sequence(items);
  }
  if (isPrimitiveType(layout.type)) return readPrimitive(reader, layout.type);
  throw new ValueError(`${describeType(layout.type)} required, but have ${found}`);
}

/** An attribute that the text lacks is null; one that the type lacks is an error. */
export function valueFromJson(text: string, type: Type): Value {
  const reader = new JsonReader(text);
  const value = read(reader, layoutOf(type), 0);
  reader.expectEnd();
  return value;
}

/** Arrays become tuples and objects objects. */
export function impliedValue(json: Json, depth: number = 0): Value {
  if (json === null) return nullValue();
  if (typeof json === "string") return stringValue(json);
  if (typeof json === "boolean") return boolValue(json);
  if (json instanceof JsonNumber) return numberFromText(json.text);
  if (depth >= MAX_NESTING) throw tooDeep();
  if (Array.isArray(json)) return tupleValue(json.map((item) => impliedValue(item, depth + 1)));
  return objectValue(Array.from(json, ([name, member]) => [name.normalize("NFC"), impliedValue(member, depth + 1)]));
}

export const impliedValueFromJson = (text: string): Value => impliedValue(parseJson(text));
