import type { ResourceMode } from "../../../addresses/instance.js";
import type { ProviderSource } from "../../../addresses/provider.js";
import { fail } from "../../../base/diagnostic.js";
import { unmarkDeep } from "../../../values/marks.js";
import { nullValue, type Value } from "../../../values/value.js";
import { normalizeLegacyObject } from "../../contract/legacy.js";
import type { ProviderSchema, ResourceSchema } from "../../provider.js";
import type { WireValue } from "../protocol.js";
import { valueFromWire, valueToWire } from "../wire.js";

const NULL = nullValue();

/** A value, and what it was on the wire. */
export type Sent = Readonly<{ value: Value; wire: WireValue }>;

/** Puts values on the wire, and takes them off it, by one provider's schema. Throws for what does not fit. */
export class ValueCoder {
  constructor(
    private readonly source: ProviderSource,
    private readonly schema: ProviderSchema,
  ) {}

  resource(mode: ResourceMode, type: string): ResourceSchema {
    const schema = this.schema.resource(mode, type);
    return (
      schema ?? fail("provider-error", "Invalid resource type", `${this.source} has no ${mode} resource type ${type}.`)
    );
  }

  encode(mode: ResourceMode, type: string, value: Value): WireValue {
    return valueToWire(value, this.resource(mode, type).block.type);
  }

  encodeSettings(settings: Value): WireValue {
    return valueToWire(settings, this.schema.settings.type);
  }

  encodeMeta(meta: Value = NULL): WireValue | undefined {
    return this.schema.meta && valueToWire(meta, this.schema.meta.type);
  }

  encodeImportIdentity(type: string, identity: Value): WireValue {
    const schema = this.schema.identity(type);
    if (!schema)
      fail("import-failed", "Cannot import by identity", `${this.source} has no identity for ${type}. Give an id.`);
    return valueToWire(identity, schema.block.type);
  }

  encodeListConfig(type: string, config: Value): WireValue {
    const schema = this.schema.list(type);
    if (!schema) fail("provider-error", "Invalid resource type", `${this.source} cannot list ${type}.`);
    return valueToWire(config, schema.block.type);
  }

  encodeActionConfig(type: string, config: Value): WireValue {
    const schema = this.schema.action(type);
    if (!schema) fail("provider-error", "Invalid action type", `${this.source} has no action ${type}.`);
    return valueToWire(config, schema.block.type);
  }

  decode(mode: ResourceMode, type: string, wire: WireValue | undefined): Value {
    return valueFromWire(wire, this.resource(mode, type).block.type);
  }

  /** Most reads and plans answer with the very bytes that were sent, and the value behind those is at hand. */
  decodeAnswer(type: string, wire: WireValue | undefined, sent: Sent | undefined): Value {
    const { block } = this.resource("managed", type);
    const isEcho = wire?.msgpack && sent?.wire.msgpack && Buffer.compare(wire.msgpack, sent.wire.msgpack) === 0;
    return isEcho && sent.value.type === block.type ? unmarkDeep(sent.value) : valueFromWire(wire, block.type);
  }

  /** These answers do not say whether the old SDK made them, so all are put right. */
  decodeStored(type: string, wire: WireValue | undefined, sent?: Sent): Value {
    return normalizeLegacyObject(this.resource("managed", type).block, this.decodeAnswer(type, wire, sent));
  }

  /** Throws for a record that a later version of the provider wrote. */
  refuseNewer(type: string, stored: number, { version }: ResourceSchema): void {
    if (stored <= version) return;
    fail(
      "provider-error",
      "Resource instance managed by newer provider version",
      `State holds this ${type} in version ${stored} of its schema, but the installed ${this.source} knows only ` +
        `up to ${version}. Select the provider version that wrote it, or a later one.`,
    );
  }
}
