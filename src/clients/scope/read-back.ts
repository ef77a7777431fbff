// Reads objects only to learn where the provider is, so nothing of the answers is kept.
import { errorText } from "../../clouds/rules/errors.js";
import type { Provider, RemoteObject } from "../../providers/provider.js";
import { hasFailed } from "../../providers/reply.js";
import type { Value } from "../../values/value.js";
import type { Answer } from "../lookup.js";
import { confirmAbsence } from "../reading.js";
import type { ScopeObject } from "./verdict.js";

/** The first read usually settles it, so it is made alone, and the rest this many at a time. */
const BATCH = 8;

export function* batches<T>(items: Iterable<T>): Generator<T[]> {
  let batch: T[] = [];
  let size = 1;
  for (const item of items) {
    if (batch.push(item) < size) continue;
    yield batch;
    [batch, size] = [[], BATCH];
  }
  if (batch.length > 0) yield batch;
}

/** Null when the object is not found. `alter` changes the record that the provider is given. */
export async function readBack(
  provider: Provider,
  object: Omit<ScopeObject, "key">,
  alter: (current: RemoteObject) => RemoteObject = (current) => current,
): Promise<Answer<Value>> {
  const { mode, type } = object.address;
  const schemaVersion = object.schemaVersion ?? provider.schema.resource(mode, type)?.version ?? 0;
  const upgraded = await provider.upgrade(type, { ...object, schemaVersion });
  const current = hasFailed(upgraded) ? undefined : alter(upgraded);
  const read = current
    ? await confirmAbsence(provider, type, current.value, await provider.read(type, current))
    : upgraded;
  const error = errorText(read.diagnostics);
  return error === undefined ? { found: read.value } : { error };
}
