import { RawJson, quoteJson, writeJson, type WritableJson } from "../../values/json-text.js";

/** A document in which a long list may be given as an iterator, whose items are made only as they are written. */
export type Streamed = WritableJson | IterableIterator<Streamed> | StreamedFields;
export type StreamedFields = { readonly [name: string]: Streamed | undefined };

/** Writes at once what needs no streaming. */
export const whole = (json: WritableJson): RawJson => new RawJson(writeJson(json));

export function* each<T>(items: Iterable<T>, convert: (item: T) => Streamed): Generator<Streamed> {
  for (const item of items) yield convert(item);
}

function isIterator(json: Streamed): json is IterableIterator<Streamed> {
  return typeof json === "object" && json !== null && Symbol.iterator in json && "next" in json;
}

function isFields(json: Streamed): json is StreamedFields {
  return typeof json === "object" && json !== null && Object.getPrototypeOf(json) === Object.prototype;
}

/** JSON on one line, in pieces, since the plan of a very large stack is longer than a string can be. */
function* jsonPieces(json: Streamed): Generator<string> {
  let separator = "";
  if (isIterator(json)) {
    yield "[";
    for (const item of json) {
      yield separator;
      yield* jsonPieces(item);
      separator = ",";
    }
    yield "]";
  } else if (isFields(json)) {
    yield "{";
    for (const [name, field] of Object.entries(json)) {
      if (field === undefined) continue;
      yield `${separator}${quoteJson(name)}:`;
      yield* jsonPieces(field);
      separator = ",";
    }
    yield "}";
  } else yield writeJson(json);
}

export function* jsonLine(json: Streamed): Generator<string> {
  yield* jsonPieces(json);
  yield "\n";
}
