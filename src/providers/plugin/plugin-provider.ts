import type { ResourceMode } from "../../addresses/instance.js";
import type { ProviderSource } from "../../addresses/provider.js";
import { COMPATIBLE_VERSION } from "../../base/version.js";
import { entryOf, nullValue, textIn, type Value } from "../../values/value.js";
import type {
  AppliedObject,
  ApplyRequest,
  EphemeralLease,
  FunctionSignature,
  Identity,
  Imported,
  ImportKey,
  Invoked,
  Listed,
  ListRequest,
  MoveSource,
  OpenedEphemeral,
  PlanChangeRequest,
  PlannedObject,
  Provider,
  ProviderSchema,
  RawObject,
  RemoteObject,
  Reply,
  ResourceSchema,
} from "../provider.js";
import { hasFailed, providerError } from "../reply.js";
import { invokeAction } from "./calls/action-calls.js";
import { Caller } from "./calls/caller.js";
import { CurrentRecords } from "./calls/current-records.js";
import { flatAttributesToJson } from "./calls/flat-attributes.js";
import { callFunction } from "./calls/function-call.js";
import { listObjects, validateList } from "./calls/list-call.js";
import { ValueCoder, type Sent } from "./calls/value-coder.js";
import type { Plugin } from "./plugin.js";
import { METHODS } from "./protocol.js";
import { decodeFunction } from "./schema.js";
import {
  dateFromWire,
  diagnosticsFromWire,
  identityFromWire,
  identityToWire,
  pathFromWire,
  privateFromWire,
  privateToWire,
  rawStateToWire,
} from "./wire.js";

const clientCapabilities = { writeOnlyAttributesAllowed: true };
const NULL = nullValue();
const NO_OBJECT: RemoteObject = { value: NULL };
const NOT_OPENED: OpenedEphemeral = { value: NULL };
const NO_IMPORTS: Imported = { objects: [] };
const VALIDATE = { managed: METHODS.validateManaged, data: METHODS.validateData, ephemeral: METHODS.validateEphemeral };

/** The calls of one provider process. A call with no usable answer gives back the object as it was. */
export class PluginProvider implements Provider {
  readonly caller: Caller;
  private readonly coder: ValueCoder;
  private readonly current: CurrentRecords;
  private stopped = false;

  constructor(
    readonly source: ProviderSource,
    readonly schema: ProviderSchema,
    readonly plugin: Plugin,
  ) {
    this.caller = new Caller(source, plugin);
    this.coder = new ValueCoder(source, schema);
    this.current = new CurrentRecords(schema);
  }

  get usable(): boolean {
    return !this.stopped && !this.plugin.channel.failure;
  }

  validateSettings(settings: Value): Promise<Reply> {
    return this.caller.check(METHODS.validateSettings, () => ({ config: this.coder.encodeSettings(settings) }));
  }

  configure(settings: Value): Promise<Reply> {
    return this.caller.check(METHODS.configure, () => ({
      terraformVersion: COMPATIBLE_VERSION,
      config: this.coder.encodeSettings(settings),
      clientCapabilities,
    }));
  }

  validate(mode: ResourceMode, typeName: string, config: Value): Promise<Reply> {
    return this.caller.check(VALIDATE[mode], () => ({
      typeName,
      config: this.coder.encode(mode, typeName, config),
      clientCapabilities,
    }));
  }

  upgrade(typeName: string, object: RawObject): Promise<Reply<RemoteObject>> {
    return this.current.upgrade(typeName, object, () => this.askToUpgrade(typeName, object));
  }

  read(typeName: string, current: RemoteObject, meta?: Value): Promise<Reply<RemoteObject>> {
    const identitySchema = this.schema.identity(typeName);
    let sent: Sent | undefined;
    return this.caller.call(
      METHODS.read,
      current,
      () => ({
        typeName,
        currentState: (sent = this.sent(typeName, current.value)).wire,
        private: privateToWire(current.private),
        providerMeta: this.coder.encodeMeta(meta),
        clientCapabilities,
        currentIdentity: identityToWire(current.identity, identitySchema),
      }),
      // Only an explicit null says that the object is gone.
      (response) => ({
        value: response.newState ? this.coder.decodeStored(typeName, response.newState, sent) : current.value,
        private: privateFromWire(response.private),
        identity: identityFromWire(response.newIdentity, identitySchema) ?? current.identity,
      }),
    );
  }

  plan({ type: typeName, prior, proposed, config, meta }: PlanChangeRequest): Promise<Reply<PlannedObject>> {
    const unplanned: PlannedObject = { value: proposed, replacePaths: [], legacy: false };
    const identitySchema = this.schema.identity(typeName);
    let sent: Sent | undefined;
    return this.caller.call(
      METHODS.plan,
      unplanned,
      () => ({
        typeName,
        priorState: (sent = this.sent(typeName, prior.value)).wire,
        proposedNewState: this.coder.encode("managed", typeName, proposed),
        config: this.coder.encode("managed", typeName, config),
        priorPrivate: privateToWire(prior.private),
        providerMeta: this.coder.encodeMeta(meta),
        clientCapabilities,
        priorIdentity: identityToWire(prior.identity, identitySchema),
      }),
      (response) => ({
        value: this.coder.decodeAnswer(typeName, response.plannedState, sent),
        private: privateFromWire(response.plannedPrivate),
        identity: identityFromWire(response.plannedIdentity, identitySchema) ?? prior.identity,
        replacePaths: response.requiresReplace?.map(pathFromWire) ?? [],
        legacy: response.legacyTypeSystem ?? false,
      }),
    );
  }

  apply({ type: typeName, prior, planned, config, meta, onLog }: ApplyRequest): Promise<Reply<AppliedObject>> {
    const identitySchema = this.schema.identity(typeName);
    const unchanged: AppliedObject = {
      value: prior,
      private: planned.private,
      identity: planned.identity,
      legacy: false,
    };
    const reply = this.caller.call(
      METHODS.apply,
      unchanged,
      () => ({
        typeName,
        priorState: this.coder.encode("managed", typeName, prior),
        plannedState: this.coder.encode("managed", typeName, planned.value),
        config: this.coder.encode("managed", typeName, config),
        plannedPrivate: privateToWire(planned.private),
        providerMeta: this.coder.encodeMeta(meta),
        plannedIdentity: identityToWire(planned.identity, identitySchema),
      }),
      (response) => {
        const value = this.coder.decode("managed", typeName, response.newState);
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
    return this.plugin.callLog?.watch({ type: typeName, id: textIn(entryOf(prior, "id")), onLog }, reply) ?? reply;
  }

  import(typeName: string, by: ImportKey): Promise<Reply<Imported>> {
    return this.caller.call(
      METHODS.import,
      NO_IMPORTS,
      () => {
        if ("id" in by) return { typeName, id: by.id, clientCapabilities };
        const identityData = this.coder.encodeImportIdentity(typeName, by.identity);
        return { typeName, identity: { identityData }, clientCapabilities };
      },
      ({ importedResources = [] }) => ({
        objects: importedResources.map(({ typeName: type = typeName, ...object }) => ({
          type,
          value: this.coder.decode("managed", type, object.state),
          private: privateFromWire(object.private),
          identity: identityFromWire(object.identity, this.schema.identity(type)),
        })),
      }),
    );
  }

  move({ source, type, object }: MoveSource, targetTypeName: string): Promise<Reply<RemoteObject>> {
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
        value: this.coder.decodeStored(targetTypeName, response.targetState),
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
        config: this.coder.encode("data", typeName, config),
        providerMeta: this.coder.encodeMeta(meta),
        clientCapabilities,
      }),
      (response) => ({ value: this.coder.decode("data", typeName, response.state) }),
    );
  }

  validateList(request: ListRequest): Promise<Reply> {
    return validateList(this.caller, this.coder, request);
  }

  list(request: ListRequest): Promise<Reply<Listed>> {
    return listObjects(this.caller, this.coder, this.schema.identity(request.type), request);
  }

  validateAction(typeName: string, config: Value): Promise<Reply> {
    return this.caller.check(METHODS.validateAction, () => ({
      actionType: typeName,
      config: this.coder.encodeActionConfig(typeName, config),
    }));
  }

  planAction(typeName: string, config: Value): Promise<Reply> {
    return this.caller.check(METHODS.planAction, () => ({
      actionType: typeName,
      config: this.coder.encodeActionConfig(typeName, config),
    }));
  }

  invokeAction(typeName: string, config: Value): Promise<Reply<Invoked>> {
    return invokeAction(this.caller, this.coder, typeName, config);
  }

  openEphemeral(typeName: string, config: Value): Promise<Reply<OpenedEphemeral>> {
    return this.caller.call(
      METHODS.openEphemeral,
      NOT_OPENED,
      () => ({ typeName, config: this.coder.encode("ephemeral", typeName, config), clientCapabilities }),
      (response) => ({
        value: this.coder.decode("ephemeral", typeName, response.result),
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
    return this.caller.check(METHODS.closeEphemeral, () => ({ typeName, private: privateToWire(lease.private) }));
  }

  configuredFunction(name: string): Promise<Reply<{ signature?: FunctionSignature }>> {
    return this.caller.call(
      METHODS.functions,
      {},
      () => ({}),
      ({ functions = [] }) => {
        const found = functions.find(({ key }) => key === name)?.value;
        return { signature: found && decodeFunction(found) };
      },
    );
  }

  async callFunction(name: string, args: readonly Value[]): Promise<Reply<{ value: Value }>> {
    const signature = this.schema.function(name) ?? (await this.configuredFunction(name)).signature;
    if (signature) return callFunction(this.caller, name, signature, args);
    const diagnostics = [providerError("Unknown function", `${this.source} has no function ${name}.`)];
    return { value: NULL, diagnostics };
  }

  onRestart(): void {
    // This is one process, and stays so.
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.caller.check(METHODS.stop, () => ({}));
  }

  close(): Promise<void> {
    this.stopped = true;
    return this.plugin.close();
  }

  private sent(typeName: string, value: Value): Sent {
    return { value, wire: this.coder.encode("managed", typeName, value) };
  }

  private askToUpgrade(typeName: string, object: RawObject): Promise<Reply<RemoteObject>> {
    const upgraded = this.caller.call(
      METHODS.upgrade,
      NO_OBJECT,
      () => {
        this.coder.refuseNewer(typeName, object.schemaVersion, this.coder.resource("managed", typeName));
        return { typeName, version: object.schemaVersion, rawState: rawStateToWire(object) };
      },
      (response) => ({
        value: this.coder.decodeStored(typeName, response.upgradedState),
        private: object.private,
        identity: object.identity,
      }),
    );
    const { identity, attributesFlat } = object;
    if (attributesFlat && object.attributes === undefined) {
      // Providers built on the plugin framework take only JSON, and say so by this word.
      const asJson = (): RawObject => ({ ...object, attributes: flatAttributesToJson(attributesFlat) });
      return upgraded.then((reply) =>
        hasFailed(reply) && reply.diagnostics.some(({ detail }) => detail.includes("flatmap"))
          ? this.askToUpgrade(typeName, asJson())
          : reply,
      );
    }
    const schema = identity && this.schema.identity(typeName);
    if (!identity || !schema || schema.version === identity.schemaVersion) return upgraded;
    return upgraded.then((reply) =>
      hasFailed(reply) ? reply : this.upgradeIdentity(typeName, reply, identity, schema),
    );
  }

  private async upgradeIdentity(
    typeName: string,
    upgraded: Reply<RemoteObject>,
    identity: Identity,
    schema: ResourceSchema,
  ): Promise<Reply<RemoteObject>> {
    const stale: Pick<RemoteObject, "identity"> = { identity };
    const reply = await this.caller.call(
      METHODS.upgradeIdentity,
      stale,
      () => {
        this.coder.refuseNewer(typeName, identity.schemaVersion, schema);
        return { typeName, version: identity.schemaVersion, rawIdentity: { json: identity.json } };
      },
      (response) => ({ identity: identityFromWire(response.upgradedIdentity, schema) }),
    );
    return { ...upgraded, ...reply, diagnostics: [...upgraded.diagnostics, ...reply.diagnostics] };
  }
}
