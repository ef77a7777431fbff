import { setImmediate as nextTurn } from "node:timers/promises";
import type { ResourceMode } from "../../addresses/instance.js";
import type { ProviderSource } from "../../addresses/provider.js";
import { fail } from "../../diagnostics/diagnostic.js";
import { COMPATIBLE_VERSION } from "../../diagnostics/version.js";
import type { BlockSchema } from "../../values/schema.js";
import { entryOf, nullValue, type Path, type Value } from "../../values/value.js";
import { normalizeLegacyObject } from "../contract/legacy.js";
import type {
  ApplyRequest,
  EphemeralLease,
  PlanRequest,
  Provider,
  ProviderSchema,
  RawObject,
  RemoteObject,
  Reply,
} from "../provider.js";
import { hasFailed, providerError } from "../reply.js";
import { Caller } from "./caller.js";
import { callFunction } from "./function-call.js";
import type { Plugin } from "./plugin.js";
import { METHODS, type WireValue } from "./protocol.js";
import {
  dateFromWire,
  diagnosticsFromWire,
  identityFromWire,
  identityToWire,
  pathFromWire,
  privateFromWire,
  privateToWire,
  rawStateToWire,
  valueFromWire,
  valueToWire,
} from "./wire.js";

type Planned = RemoteObject & { replacePaths: readonly Path[]; legacy: boolean };
type Applied = RemoteObject & { legacy: boolean };

const clientCapabilities = { writeOnlyAttributesAllowed: true };
const NULL = nullValue();
const NO_OBJECT: RemoteObject = { value: NULL };
const NOT_OPENED: EphemeralLease & { value: Value } = { value: NULL };
const NO_IMPORTS: { objects: (RemoteObject & { type: string })[] } = { objects: [] };
const VALIDATE = { managed: METHODS.validateManaged, data: METHODS.validateData, ephemeral: METHODS.validateEphemeral };

const nothing = (): object => ({});

/** The calls of one provider process. A call with no usable answer gives back the object as it was. */
export class PluginProvider implements Provider {
  readonly caller: Caller;
  private stopped = false;

  constructor(
    readonly source: ProviderSource,
    readonly schema: ProviderSchema,
    readonly plugin: Plugin,
  ) {
    this.caller = new Caller(source, plugin);
  }

  get usable(): boolean {
    return !this.stopped && !this.plugin.channel.failure;
  }

  validateSettings(settings: Value): Promise<Reply> {
    const { type } = this.schema.settings;
    return this.caller.call(METHODS.validateSettings, {}, () => ({ config: valueToWire(settings, type) }), nothing);
  }

  configure(settings: Value): Promise<Reply> {
    const { type } = this.schema.settings;
    return this.caller.call(
      METHODS.configure,
      {},
      () => ({ terraformVersion: COMPATIBLE_VERSION, config: valueToWire(settings, type), clientCapabilities }),
      nothing,
    );
  }

  validate(mode: ResourceMode, typeName: string, config: Value): Promise<Reply> {
    return this.caller.call(
      VALIDATE[mode],
      {},
      () => ({ typeName, config: this.encode(mode, typeName, config), clientCapabilities }),
      nothing,
    );
  }

  upgrade(typeName: string, object: RawObject): Promise<Reply<RemoteObject>> {
    const upgraded = this.caller.call(
      METHODS.upgrade,
      NO_OBJECT,
      () => {
        this.refuseNewer(typeName, object.schemaVersion, this.schema.resource("managed", typeName)?.version);
        this.block("managed", typeName);
        return { typeName, version: object.schemaVersion, rawState: rawStateToWire(object) };
      },
      (response) => ({
        value: this.decodeStored(typeName, response.upgradedState),
        private: object.private,
        identity: object.identity,
      }),
    );
    const { identity } = object;
    const schema = identity && this.schema.identity(typeName);
    if (!identity || !schema || schema.version === identity.schemaVersion) return upgraded;
    return upgraded.then(async (reply) => {
      if (hasFailed(reply)) return reply;
      const stale: Pick<RemoteObject, "identity"> = { identity };
      const next = await this.caller.call(
        METHODS.upgradeIdentity,
        stale,
        () => {
          this.refuseNewer(typeName, identity.schemaVersion, schema.version);
          return { typeName, version: identity.schemaVersion, rawIdentity: { json: identity.json } };
        },
        (response) => ({ identity: identityFromWire(response.upgradedIdentity, schema) }),
      );
      return { ...reply, ...next, diagnostics: [...reply.diagnostics, ...next.diagnostics] };
    });
  }

  read(typeName: string, current: RemoteObject, meta?: Value): Promise<Reply<RemoteObject>> {
    const identitySchema = this.schema.identity(typeName);
    return this.caller.call(
      METHODS.read,
      current,
      () => ({
        typeName,
        currentState: this.encode("managed", typeName, current.value),
        private: privateToWire(current.private),
        providerMeta: this.encodeMeta(meta),
        clientCapabilities,
        currentIdentity: identityToWire(current.identity, identitySchema),
      }),
      // Only an explicit null says that the object is gone.
      (response) => ({
        value: response.newState ? this.decodeStored(typeName, response.newState) : current.value,
        private: privateFromWire(response.private),
        identity: identityFromWire(response.newIdentity, identitySchema) ?? current.identity,
      }),
    );
  }

  plan({ type: typeName, prior, proposed, config, meta }: PlanRequest): ReturnType<Provider["plan"]> {
    const unplanned: Planned = { value: proposed, replacePaths: [], legacy: false };
    const identitySchema = this.schema.identity(typeName);
    return this.caller.call(
      METHODS.plan,
      unplanned,
      () => ({
        typeName,
        priorState: this.encode("managed", typeName, prior.value),
        proposedNewState: this.encode("managed", typeName, proposed),
        config: this.encode("managed", typeName, config),
        priorPrivate: privateToWire(prior.private),
        providerMeta: this.encodeMeta(meta),
        clientCapabilities,
        priorIdentity: identityToWire(prior.identity, identitySchema),
      }),
      (response) => ({
        value: this.decode("managed", typeName, response.plannedState),
        private: privateFromWire(response.plannedPrivate),
        identity: identityFromWire(response.plannedIdentity, identitySchema) ?? prior.identity,
        replacePaths: response.requiresReplace?.map(pathFromWire) ?? [],
        legacy: response.legacyTypeSystem ?? false,
      }),
    );
  }

  apply({ type: typeName, prior, planned, config, meta, onLog }: ApplyRequest): ReturnType<Provider["apply"]> {
    const identitySchema = this.schema.identity(typeName);
    const unchanged: Applied = { value: prior, private: planned.private, identity: planned.identity, legacy: false };
    const reply = this.caller.call(
      METHODS.apply,
      unchanged,
      () => ({
        typeName,
        priorState: this.encode("managed", typeName, prior),
        plannedState: this.encode("managed", typeName, planned.value),
        config: this.encode("managed", typeName, config),
        plannedPrivate: privateToWire(planned.private),
        providerMeta: this.encodeMeta(meta),
        plannedIdentity: identityToWire(planned.identity, identitySchema),
      }),
      (response) => {
        const value = this.decode("managed", typeName, response.newState);
        // The old SDK answers null to a delete that failed.
        const survives = value.kind === "null" && hasFailed({ diagnostics: diagnosticsFromWire(response.diagnostics) });
        return {
          value: survives ? prior : value,
          private: privateFromWire(response.private) ?? (survives ? planned.private : undefined),
          identity: identityFromWire(response.newIdentity, identitySchema) ?? planned.identity,
          legacy: response.legacyTypeSystem ?? false,
        };
      },
    );
    const { callLog } = this.plugin;
    if (!callLog) return reply;
    const id = entryOf(prior, "id");
    const call = { type: typeName, id: id?.kind === "string" ? id.value : undefined, onLog };
    callLog.begin(call);
    // The call's last entries were written before its answer, but may be read just after it.
    return reply.finally(() => nextTurn().then(() => callLog.end(call)));
  }

  import(typeName: string, by: Parameters<Provider["import"]>[1]): ReturnType<Provider["import"]> {
    return this.caller.call(
      METHODS.import,
      NO_IMPORTS,
      () => {
        if ("id" in by) return { typeName, id: by.id, clientCapabilities };
        const schema = this.schema.identity(typeName);
        if (!schema) fail("Cannot import by identity", `${this.source} has no identity for ${typeName}. Give an id.`);
        return {
          typeName,
          clientCapabilities,
          identity: { identityData: valueToWire(by.identity, schema.block.type) },
        };
      },
      ({ importedResources = [] }) => ({
        objects: importedResources.map(({ typeName: type = typeName, ...object }) => ({
          type,
          value: this.decode("managed", type, object.state),
          private: privateFromWire(object.private),
          identity: identityFromWire(object.identity, this.schema.identity(type)),
        })),
      }),
    );
  }

  move(
    { source, type, object }: Parameters<Provider["move"]>[0],
    targetTypeName: string,
  ): Promise<Reply<RemoteObject>> {
    return this.caller.call(
      METHODS.move,
      NO_OBJECT,
      () => ({
        sourceProviderAddress: source,
        sourceTypeName: type,
        sourceSchemaVersion: object.schemaVersion,
        sourceState: rawStateToWire(object),
        targetTypeName,
        sourcePrivate: privateToWire(object.private),
        sourceIdentity: object.identity && { json: object.identity.json },
        sourceIdentitySchemaVersion: object.identity?.schemaVersion,
      }),
      (response) => ({
        value: this.decodeStored(targetTypeName, response.targetState),
        private: privateFromWire(response.targetPrivate),
        identity: identityFromWire(response.targetIdentity, this.schema.identity(targetTypeName)),
      }),
    );
  }

  readData(typeName: string, config: Value, meta?: Value): Promise<Reply<{ value: Value }>> {
    return this.caller.call(
      METHODS.readData,
      NO_OBJECT,
      () => ({
        typeName,
        config: this.encode("data", typeName, config),
        providerMeta: this.encodeMeta(meta),
        clientCapabilities,
      }),
      (response) => ({ value: this.decode("data", typeName, response.state) }),
    );
  }

  openEphemeral(typeName: string, config: Value): Promise<Reply<EphemeralLease & { value: Value }>> {
    return this.caller.call(
      METHODS.openEphemeral,
      NOT_OPENED,
      () => ({ typeName, config: this.encode("ephemeral", typeName, config), clientCapabilities }),
      (response) => ({
        value: this.decode("ephemeral", typeName, response.result),
        private: privateFromWire(response.private),
        renewAt: dateFromWire(response.renewAt),
      }),
    );
  }

  renewEphemeral(typeName: string, lease: EphemeralLease): Promise<Reply<EphemeralLease>> {
    const expired: EphemeralLease = { private: lease.private };
    return this.caller.call(
      METHODS.renewEphemeral,
      expired,
      () => ({ typeName, private: privateToWire(lease.private) }),
      (response) => ({ private: privateFromWire(response.private), renewAt: dateFromWire(response.renewAt) }),
    );
  }

  closeEphemeral(typeName: string, lease: EphemeralLease): Promise<Reply> {
    return this.caller.call(
      METHODS.closeEphemeral,
      {},
      () => ({ typeName, private: privateToWire(lease.private) }),
      nothing,
    );
  }

  callFunction(name: string, args: readonly Value[]): Promise<Reply<{ value: Value }>> {
    const signature = this.schema.function(name);
    if (signature) return callFunction(this.caller, name, signature, args);
    const diagnostics = [providerError("Unknown function", `${this.source} has no function ${name}.`)];
    return Promise.resolve({ value: NULL, diagnostics });
  }

  onRestart(): void {
    // This is one process, and stays so.
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.caller.call(METHODS.stop, {}, nothing, nothing);
  }

  close(): Promise<void> {
    this.stopped = true;
    return this.plugin.close();
  }

  private block(mode: ResourceMode, type: string): BlockSchema {
    const schema = this.schema.resource(mode, type);
    return schema?.block ?? fail("Invalid resource type", `${this.source} has no ${mode} resource type ${type}.`);
  }

  private refuseNewer(type: string, stored: number, current: number | undefined): void {
    if (current === undefined || stored <= current) return;
    fail(
      "Resource instance managed by newer provider version",
      `State holds this ${type} in version ${stored} of its schema, but the installed ${this.source} knows only ` +
        `up to ${current}. Select the provider version that wrote it, or a later one.`,
    );
  }

  private encode(mode: ResourceMode, type: string, value: Value): WireValue {
    return valueToWire(value, this.block(mode, type).type);
  }

  private decode(mode: ResourceMode, type: string, wire: WireValue | undefined): Value {
    return valueFromWire(wire, this.block(mode, type).type);
  }

  /** These answers do not say whether the old SDK made them, so all are put right. */
  private decodeStored(type: string, wire: WireValue | undefined): Value {
    const block = this.block("managed", type);
    return normalizeLegacyObject(block, valueFromWire(wire, block.type));
  }

  private encodeMeta(meta: Value = NULL): WireValue | undefined {
    return this.schema.meta && valueToWire(meta, this.schema.meta.type);
  }
}
