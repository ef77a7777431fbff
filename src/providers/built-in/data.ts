// terraform_data: a value kept in state, with a lifecycle and nothing behind it.
import { randomUUID } from "node:crypto";
import { identical } from "../../values/equality.js";
import { valueFromJson } from "../../values/json.js";
import { blockSchema } from "../../values/schema.js";
import { typesEqual } from "../../values/type-operations.js";
import { DYNAMIC, mapType, objectType, STRING } from "../../values/types.js";
import {
  entryOf,
  isMapping,
  nullValue,
  objectValue,
  stringValue,
  unknownValue,
  type Path,
  type Value,
} from "../../values/value.js";
import { STORE_BLOCK } from "./store.js";

export const DATA_TYPE = "terraform_data";

const ATTRIBUTES = {
  id: { type: STRING, computed: true },
  input: { type: DYNAMIC, optional: true },
  output: { type: DYNAMIC, computed: true },
  triggers_replace: { type: DYNAMIC, optional: true },
};

export const DATA_BLOCK = blockSchema({ attributes: ATTRIBUTES });

/** OpenTofu has no `store`, and its state and plans are matched exactly wherever no block uses one. */
export const DATA_BLOCK_WITH_STORE = blockSchema({ attributes: ATTRIBUTES, blocks: { store: STORE_BLOCK } });

const NULL_RESOURCE_TYPE = objectType([
  ["id", STRING],
  ["triggers", mapType(STRING)],
]);
const NULL = nullValue();
const NEW_ID = unknownValue(STRING, { notNull: true });

const field = (object: Value, name: string): Value => entryOf(object, name) ?? NULL;
const same = (a: Value, b: Value): boolean => typesEqual(a.type, b.type) && identical(a, b);

function dataObject(id: Value, input: Value, output: Value, triggers: Value): Value {
  return objectValue(Object.entries({ id, input, output, triggers_replace: triggers }));
}

export function planData(prior: Value, proposed: Value): { value: Value; replacePaths: readonly Path[] } {
  if (proposed.kind === "null") return { value: proposed, replacePaths: [] };
  const input = field(proposed, "input");
  const triggers = field(proposed, "triggers_replace");
  const replaced = prior.kind !== "null" && !same(field(prior, "triggers_replace"), triggers);
  if (prior.kind === "null" || replaced) {
    const output = input.kind === "null" ? input : unknownValue(input.type);
    return { value: dataObject(NEW_ID, input, output, triggers), replacePaths: replaced ? [["triggers_replace"]] : [] };
  }
  if (same(field(prior, "input"), input)) return { value: proposed, replacePaths: [] };
  return { value: dataObject(field(proposed, "id"), input, unknownValue(input.type), triggers), replacePaths: [] };
}

export function applyData(planned: Value): Value {
  if (planned.kind === "null") return planned;
  const id = field(planned, "id");
  const input = field(planned, "input");
  const output = field(planned, "output");
  return dataObject(
    id.kind === "unknown" ? stringValue(randomUUID()) : id,
    input,
    output.kind === "unknown" ? input : output,
    field(planned, "triggers_replace"),
  );
}

export function importData(id: string): Value {
  return dataObject(stringValue(id), NULL, NULL, NULL);
}

export function dataFromNullResource(json: string): Value {
  const old = valueFromJson(json, NULL_RESOURCE_TYPE);
  const triggers = field(old, "triggers");
  return dataObject(field(old, "id"), NULL, NULL, isMapping(triggers) ? objectValue(triggers.entries) : NULL);
}
