// Most records are already in today's form, and an upgrade only gives them back.
import { identical } from "../../../values/equality.js";
import { ValueError } from "../../../values/error.js";
import { valueFromJson, valueToJson } from "../../../values/json.js";
import { withoutWriteOnly } from "../../../values/schema.js";
import { hasDynamic } from "../../../values/type-operations.js";
import type { Value } from "../../../values/value.js";
import { normalizeLegacyObject } from "../../contract/legacy.js";
import type { ProviderSchema, RawObject, RemoteObject, Reply } from "../../provider.js";

/** Tells which records one provider need not be asked to upgrade. */
export class CurrentRecords {
  /** By type: whether every such record that was sent has come back as it was. */
  private readonly isLeftAlone = new Map<string, boolean>();

  constructor(private readonly schema: ProviderSchema) {}

  /** `ask` makes the call. */
  upgrade(type: string, object: RawObject, ask: () => Promise<Reply<RemoteObject>>): Promise<Reply<RemoteObject>> {
    const isLeftAlone = this.isLeftAlone.get(type);
    const value = isLeftAlone === false ? undefined : this.valueOf(type, object);
    if (!value) return ask();
    if (isLeftAlone) {
      return Promise.resolve({ value, private: object.private, identity: object.identity, diagnostics: [] });
    }
    return ask().then((reply) => {
      const isSame = reply.diagnostics.length === 0 && identical(reply.value, value);
      this.isLeftAlone.set(type, isSame && this.isLeftAlone.get(type) !== false);
      return reply;
    });
  }

  /** Nothing unless the record is, letter for letter, what today's schema would write. */
  private valueOf(type: string, { attributes, schemaVersion, identity }: RawObject): Value | undefined {
    const { block, version } = this.schema.resource("managed", type) ?? {};
    // Where the type is open, as in a Kubernetes manifest, a provider fits each record to its server.
    if (!block || version !== schemaVersion || attributes === undefined || hasDynamic(block.type)) return undefined;
    if (identity && identity.schemaVersion !== this.schema.identity(type)?.version) return undefined;
    try {
      const value = withoutWriteOnly(normalizeLegacyObject(block, valueFromJson(attributes, block.type)), block);
      return value.kind !== "null" && valueToJson(value, block.type) === attributes ? value : undefined;
    } catch (error) {
      if (error instanceof ValueError) return undefined;
      throw error;
    }
  }
}
