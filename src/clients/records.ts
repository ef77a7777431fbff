// Between values and the records that state keeps of them.
import { formatInstance, type InstanceAddress } from "../addresses/instance.js";
import type { ProviderAddress, ProviderSource } from "../addresses/provider.js";
import { problem, raise, withNext } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import type { RemoteObject, ResourceSchema } from "../providers/provider.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { storable } from "../state/storable.js";
import { ValueError } from "../values/error.js";
import { impliedValueFromJson, valueFromJson, valueToJson } from "../values/json.js";
import { markedPaths, markPaths } from "../values/marks.js";
import { fromPlain } from "../values/plain.js";
import { markBySchema } from "../values/schema.js";
import { SENSITIVE, unknownValue, type Path, type Value } from "../values/value.js";

export function withSensitivity(value: Value, paths: readonly Path[], { block }: ResourceSchema): Value {
  return markBySchema(markPaths(value, paths, SENSITIVE), block);
}

/** The parts of a record that come from a provider's answer. `value` carries the marks to record. */
export function recordOf(
  { value, private: privateData, identity }: RemoteObject,
  schema: ResourceSchema,
): Pick<StoredObject, "attributes" | "attributesFlat" | "schemaVersion" | "sensitivePaths" | "private" | "identity"> {
  return {
    attributes: valueToJson(storable(value), schema.block.type),
    attributesFlat: undefined,
    schemaVersion: schema.version,
    sensitivePaths: markedPaths(value, SENSITIVE),
    private: privateData,
    identity,
  };
}

/** State itself may nest deeper than a value can. */
function impliedAttributes(object: StoredObject, attributes: string): Value {
  try {
    return impliedValueFromJson(attributes);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    const address = keyOf(object);
    const detail = `The attributes of ${address} cannot be read: ${error.message}. A stock engine can still delete it.`;
    const refusal = { ...problem("limit-exceeded", "Object in state cannot be read", detail), address };
    return raise(withNext(refusal, "To forget it, once it is deleted", "state", "rm", formatInstance(object.address)));
  }
}

/** A record's value without asking its provider. Where the schema does not fit, the types are those of the JSON. */
export function storedValue(object: StoredObject, schema?: ResourceSchema): Value {
  const { attributes, attributesFlat = {}, sensitivePaths } = object;
  if (attributes !== undefined && schema?.version === object.schemaVersion) {
    try {
      return withSensitivity(valueFromJson(attributes, schema.block.type), sensitivePaths, schema);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
    }
  }
  const value = attributes === undefined ? fromPlain(attributesFlat) : impliedAttributes(object, attributes);
  return schema ? withSensitivity(value, sensitivePaths, schema) : markPaths(value, sensitivePaths, SENSITIVE);
}

/** The value of a record that no provider is asked about, by its schema if the run has loaded that anyway. */
export function untouchedValue({ schemas, secrets }: EvalContext, object: StoredObject, source: ProviderSource): Value {
  const { mode, type } = object.address;
  try {
    const value = storedValue(object, schemas.loaded.get(source)?.resource(mode, type));
    secrets.learn(value);
    return value;
  } catch (error) {
    // An object that cannot be read must not stop a run that leaves it alone.
    return ignoreErrors(error) ?? unknownValue();
  }
}

/** The first record of an object that was read and not made: a data source's answer, or an import. */
export function freshRecord(
  address: InstanceAddress,
  provider: ProviderAddress,
  schema: ResourceSchema,
  object: RemoteObject,
): StoredObject {
  return {
    ...recordOf(object, schema),
    address,
    provider,
    tainted: false,
    dependencies: [],
    createBeforeDestroy: false,
  };
}
