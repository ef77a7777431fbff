import { BOOL, NUMBER } from "../../../values/types.js";
import { boolValue, numberValue } from "../../../values/value.js";
import type { Listed, ListRequest, Reply, ResourceSchema } from "../../provider.js";
import { METHODS } from "../protocol.js";
import { identityFromWire, valueToWire } from "../wire.js";
import type { Caller } from "./caller.js";
import type { ValueCoder } from "./value-coder.js";

export function validateList(caller: Caller, coder: ValueCoder, request: ListRequest): Promise<Reply> {
  const { type, config, withObjects, limit } = request;
  return caller.check(METHODS.validateList, () => ({
    typeName: type,
    config: coder.encodeListConfig(type, config),
    includeResourceObject: valueToWire(boolValue(withObjects), BOOL),
    limit: valueToWire(numberValue(limit), NUMBER),
  }));
}

/** Each message of the answer holds an object, diagnostics, or both. */
export async function listObjects(
  caller: Caller,
  coder: ValueCoder,
  identitySchema: ResourceSchema | undefined,
  { type, config, withObjects, limit, signal }: ListRequest,
): Promise<Reply<Listed>> {
  const none: Listed = { objects: [] };
  const replies = await caller.stream(
    METHODS.list,
    none,
    () => ({ typeName: type, config: coder.encodeListConfig(type, config), includeResourceObject: withObjects, limit }),
    ({ identity: wire, displayName = "", resourceObject, diagnostic }) => {
      const identity = identityFromWire(wire, identitySchema);
      if (!identity && diagnostic) return { objects: [] };
      if (!identity) throw new Error("a listed object has no identity");
      const value = resourceObject && coder.decodeStored(type, resourceObject);
      return { objects: [{ identity, displayName, value: value?.kind === "null" ? undefined : value }] };
    },
    signal,
  );
  return {
    objects: replies.flatMap(({ objects }) => objects).slice(0, limit),
    diagnostics: replies.flatMap(({ diagnostics }) => diagnostics),
    lost: replies.some(({ lost }) => lost),
  };
}
