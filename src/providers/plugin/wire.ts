// Between the engine's values and the protocol's messages.
import { isWhollyKnown } from "../../values/inspect.js";
import { valueFromJson, valueToJson } from "../../values/json.js";
import { decodeMsgpack } from "../../values/msgpack-decode.js";
import { encodeMsgpack } from "../../values/msgpack-encode.js";
import type { Type } from "../../values/types.js";
import { nullValue, numberValue, stringValue, type Path, type PathStep, type Value } from "../../values/value.js";
import type { Identity, ProviderDiagnostic, RawObject, ResourceSchema } from "../provider.js";
import type { WireDiagnostic, WireIdentity, WirePath, WireRawState, WireTimestamp, WireValue } from "./protocol.js";

const WARNING = 2;
const NONE: readonly never[] = [];

export function valueToWire(value: Value, type: Type): WireValue {
  return { msgpack: encodeMsgpack(value, type) };
}

export function valueFromWire(wire: WireValue | undefined, type: Type): Value {
  if (wire?.msgpack?.length) return decodeMsgpack(wire.msgpack, type);
  return wire?.json ? valueFromJson(wire.json, type) : nullValue(type);
}

export function privateToWire(base64: string | undefined): Uint8Array | undefined {
  return base64 ? Buffer.from(base64, "base64") : undefined;
}

export function privateFromWire(bytes: Uint8Array | undefined): string | undefined {
  return bytes?.length ? Buffer.from(bytes).toString("base64") : undefined;
}

/** An identity of another version than the provider's means nothing to it, and is not sent. */
export function identityToWire(
  identity: Identity | undefined,
  schema: ResourceSchema | undefined,
): WireIdentity | undefined {
  if (!identity || identity.schemaVersion !== schema?.version) return undefined;
  return { identityData: valueToWire(valueFromJson(identity.json, schema.block.type), schema.block.type) };
}

export function identityFromWire(
  wire: WireIdentity | undefined,
  schema: ResourceSchema | undefined,
): Identity | undefined {
  if (!wire || !schema) return undefined;
  const value = valueFromWire(wire.identityData, schema.block.type);
  if (value.kind === "null" || !isWhollyKnown(value)) return undefined;
  return { json: valueToJson(value, schema.block.type), schemaVersion: schema.version };
}

export function rawStateToWire({ attributes, attributesFlat = {} }: RawObject): WireRawState {
  if (attributes !== undefined) return { json: attributes };
  return { flatmap: Object.entries(attributesFlat).map(([key, value]) => ({ key, value })) };
}

export function dateFromWire(wire: WireTimestamp | undefined): Date | undefined {
  return wire && new Date((wire.seconds ?? 0) * 1000 + (wire.nanos ?? 0) / 1e6);
}

export function pathFromWire({ steps = [] }: WirePath): Path {
  return steps.map(
    ({ attributeName, elementKeyString, elementKeyInt = 0 }): PathStep =>
      attributeName ?? {
        key: elementKeyString === undefined ? numberValue(elementKeyInt) : stringValue(elementKeyString),
      },
  );
}

export function diagnosticsFromWire(wire: readonly WireDiagnostic[] | undefined): readonly ProviderDiagnostic[] {
  if (!wire) return NONE;
  return wire.map(({ severity, summary = "", detail = "", attribute }) => ({
    severity: severity === WARNING ? "warning" : "error",
    summary,
    detail,
    path: attribute?.steps && pathFromWire(attribute),
  }));
}
