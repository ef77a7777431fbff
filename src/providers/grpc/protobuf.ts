import protobuf from "protobufjs/minimal.js";

const VARINT = 0;
const DELIMITED = 2;

/** How one field is read and written. `previous` is what a repeated field has gathered so far. */
export interface Codec<T> {
  /** The protobuf type, or `message`. */
  readonly type: string;
  readonly repeated?: boolean;
  readonly fields?: Fields;
  read(reader: protobuf.Reader, previous: T | undefined): T;
  write(writer: protobuf.Writer, field: number, value: T): void;
}

export interface Message<T> extends Codec<T> {
  encode(value: T): Uint8Array;
  decode(bytes: Uint8Array): T;
}

type Fields = Readonly<Record<string, readonly [number: number, codec: Codec<unknown>]>>;

export type Shape<C> = C extends Codec<infer T> ? T : never;

const tagged = (writer: protobuf.Writer, field: number, wireType: number): protobuf.Writer =>
  writer.uint32((field << 3) | wireType);

export const string: Codec<string> = {
  type: "string",
  read: (reader) => reader.string(),
  write: (writer, field, value) => tagged(writer, field, DELIMITED).string(value),
};

export const bytes: Codec<Uint8Array> = {
  type: "bytes",
  read: (reader) => reader.bytes(),
  write: (writer, field, value) => tagged(writer, field, DELIMITED).bytes(value),
};

/** Bytes that hold JSON or other UTF-8 text. */
export const text: Codec<string> = { ...string, type: "bytes" };

export const bool: Codec<boolean> = {
  type: "bool",
  read: (reader) => reader.bool(),
  write: (writer, field, value) => tagged(writer, field, VARINT).bool(value),
};

export const integer: Codec<number> = {
  type: "integer",
  read: (reader) => protobuf.util.LongBits.from(reader.int64()).toNumber(),
  write: (writer, field, value) => tagged(writer, field, VARINT).int64(value),
};

/** A message that is left encoded until it is needed. */
export const undecoded: Codec<Uint8Array> = { ...bytes, type: "message" };

export function repeated<T>(item: Codec<T>): Codec<T[]> {
  return {
    type: item.type,
    fields: item.fields,
    repeated: true,
    read(reader, items = []) {
      items.push(item.read(reader, undefined));
      return items;
    },
    write(writer, field, items) {
      for (const value of items) item.write(writer, field, value);
    },
  };
}

export function message<const F extends Fields>(fields: F): Message<{ [Name in keyof F]?: Shape<F[Name][1]> }> {
  type Decoded = { [Name in keyof F]?: Shape<F[Name][1]> };
  const list = Object.entries(fields).map(([name, [number, codec]]) => ({ name, number, codec }));
  const byNumber: (typeof list)[number][] = [];
  for (const field of list) byNumber[field.number] = field;

  const readFields = (reader: protobuf.Reader, end: number): Decoded => {
    const result: Record<string, unknown> = {};
    while (reader.pos < end) {
      const tag = reader.uint32();
      const field = byNumber[tag >>> 3];
      if (field) result[field.name] = field.codec.read(reader, result[field.name]);
      else reader.skipType(tag & 7);
    }
    return result as Decoded;
  };
  const writeFields = (writer: protobuf.Writer, value: Readonly<Record<string, unknown>>): protobuf.Writer => {
    for (const { name, number, codec } of list) {
      const item = value[name];
      if (item !== undefined) codec.write(writer, number, item);
    }
    return writer;
  };

  return {
    type: "message",
    fields,
    read: (reader) => readFields(reader, reader.uint32() + reader.pos),
    write: (writer, field, value) => writeFields(tagged(writer, field, DELIMITED).fork(), value).ldelim(),
    encode: (value) => writeFields(protobuf.Writer.create(), value).finish(),
    decode: (encoded) => readFields(protobuf.Reader.create(encoded), encoded.length),
  };
}

/** A `map<string, T>`, as the list of entries that it is on the wire. */
export function entries<T>(value: Codec<T>): Codec<{ key?: string; value?: T }[]> {
  return repeated(message({ key: [1, string], value: [2, value] }) as Codec<{ key?: string; value?: T }>);
}
