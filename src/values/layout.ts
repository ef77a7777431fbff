// What the encoders and decoders need to know of a type, worked out once.
import { memoised } from "../base/maps.js";
import { ConversionError, convert } from "./convert.js";
import { ValueError } from "./error.js";
import { elementTypeOf } from "./inspect.js";
import { quoteJson } from "./json-text.js";
import { setOfUnmarked } from "./set.js";
import { hasDynamic, typesEqual, withoutOptional } from "./type-operations.js";
import { DYNAMIC, type Type } from "./types.js";
import { nullValue, objectValue, tupleValue, unknownValue, type Value } from "./value.js";

export type Field = Readonly<{ name: string; utf8: Uint8Array; jsonKey: string; layout: Layout }>;

export const layoutOf: (type: Type) => Layout = memoised((type) => new Layout(withoutOptional(type)));

/** Parts are laid out when first met: some schemas are vast, and their objects mostly empty. */
export class Layout {
  readonly kind: Type["kind"];
  readonly null: Value;
  readonly unknown: Value;
  /** Whether values bring types of their own, and so cannot share this one. */
  private readonly isOpen: boolean;
  private readonly empty: Value | undefined;
  private knownElement: Layout | undefined;
  private knownFields: readonly Field[] | undefined;
  private fieldsByName: ReadonlyMap<string, Field> | undefined;

  constructor(readonly type: Type) {
    const { kind } = type;
    this.kind = kind;
    this.null = nullValue(type);
    this.unknown = unknownValue(type);
    this.isOpen = hasDynamic(type);
    if (kind === "list" || kind === "set") this.empty = { kind, type, marks: 0, items: [] };
    if (kind === "map") this.empty = { kind, type, marks: 0, entries: new Map() };
  }

  /** Of a collection's elements, or of a tuple's at that position. */
  element(at: number): Layout {
    const { type } = this;
    if (type.kind === "tuple") return layoutOf(type.elements[at] ?? DYNAMIC);
    return (this.knownElement ??= layoutOf("element" in type ? type.element : DYNAMIC));
  }

  get fields(): readonly Field[] {
    return (this.knownFields ??= Array.from(
      this.type.kind === "object" ? this.type.attributes : [],
      ([name, type]) => ({
        name,
        utf8: Buffer.from(name),
        jsonKey: `${quoteJson(name)}:`,
        layout: layoutOf(type),
      }),
    ));
  }

  field(name: string): Field {
    this.fieldsByName ??= new Map(this.fields.map((field) => [field.name, field]));
    const field = this.fieldsByName.get(name);
    if (!field) throw new ValueError(`unsupported attribute ${quoteJson(name)}`);
    return field;
  }

  /** The value itself when its outer shape is this type's, and otherwise converted. */
  fit(value: Value): Value {
    const { type } = this;
    let fits = value.kind === this.kind;
    if (value.kind === "tuple" && type.kind === "tuple") fits = value.items.length === type.elements.length;
    if (value.kind === "object" && type.kind === "object") fits = value.entries.size === type.attributes.size;
    if (fits || value.kind === "null" || value.kind === "unknown") return value;
    const converted = convert(value, type);
    if (converted instanceof ConversionError) throw new ValueError(converted.message, converted.path);
    return converted;
  }

  private collectionType(kind: "list" | "set" | "map", elements: readonly Value[]): Type {
    const element = elementTypeOf(elements);
    if (elements.every(({ type }) => type.kind === "dynamic" || typesEqual(type, element))) return { kind, element };
    throw new ValueError(`all ${kind} elements must have the same type`);
  }

  sequence(items: readonly Value[]): Value {
    const { type } = this;
    if (type.kind === "tuple") {
      if (items.length !== type.elements.length)
        throw new ValueError(`tuple of length ${type.elements.length} required`);
      return this.isOpen ? tupleValue(items) : { kind: "tuple", type, marks: 0, items };
    }
    if (items.length === 0 && this.empty) return this.empty;
    const kind = type.kind === "set" ? "set" : "list";
    const actual = this.isOpen ? this.collectionType(kind, items) : type;
    return kind === "set" ? setOfUnmarked(actual, items) : { kind, type: actual, marks: 0, items };
  }

  /** The entries must be in key order. */
  map(entries: ReadonlyMap<string, Value>): Value {
    if (entries.size === 0 && this.empty) return this.empty;
    const type = this.isOpen ? this.collectionType("map", [...entries.values()]) : this.type;
    return { kind: "map", type, marks: 0, entries };
  }

  /** Unless `complete` says that all attributes are there in order, they are sorted and the missing ones made null. */
  object(found: ReadonlyMap<string, Value>, complete: boolean): Value {
    const entries = complete
      ? found
      : new Map(this.fields.map(({ name, layout }) => [name, found.get(name) ?? layout.null]));
    return this.isOpen ? objectValue(entries) : { kind: "object", type: this.type, marks: 0, entries };
  }
}
