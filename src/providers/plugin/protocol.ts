// The calls of plugin protocols 5 and 6 that rewild makes, with the fields that it uses.
import {
  bool,
  bytes,
  entries,
  integer,
  message,
  repeated,
  string,
  text,
  undecoded,
  type Message,
  type Shape,
} from "../grpc/protobuf.js";
import type { Protocol } from "../locator.js";

export type Method<Request, Response> = Readonly<{
  name: string;
  paths: Readonly<Record<Protocol, string>>;
  request: Message<Request>;
  response: Message<Response>;
}>;

function method<Request, Response>(
  name: string,
  request: Message<Request>,
  response: Message<Response>,
  nameInProtocol5: string = name,
): Method<Request, Response> {
  const paths = { 5: `/tfplugin5.Provider/${nameInProtocol5}`, 6: `/tfplugin6.Provider/${name}` };
  return { name, paths, request, response };
}

const nothing = message({});
const dynamic = message({ msgpack: [1, bytes], json: [2, text] });
const identity = message({ identityData: [1, dynamic] });
const rawState = message({ json: [1, text], flatmap: [2, entries(string)] });
const capabilities = message({ writeOnlyAttributesAllowed: [2, bool] });
const timestamp = message({ seconds: [1, integer], nanos: [2, integer] });
const step = message({ attributeName: [1, string], elementKeyString: [2, string], elementKeyInt: [3, integer] });
const path = message({ steps: [1, repeated(step)] });
const diagnostic = message({ severity: [1, integer], summary: [2, string], detail: [3, string], attribute: [4, path] });
const diagnostics = repeated(diagnostic);
const verdict = message({ diagnostics: [1, diagnostics] });
const typedConfig = message({ typeName: [1, string], config: [2, dynamic] });
const actionConfig = message({ actionType: [1, string], config: [2, dynamic] });
const lease = message({ typeName: [1, string], private: [2, bytes] });

export type WireValue = Shape<typeof dynamic>;
export type WireIdentity = Shape<typeof identity>;
export type WireRawState = Shape<typeof rawState>;
export type WireTimestamp = Shape<typeof timestamp>;
export type WirePath = Shape<typeof path>;
export type WireDiagnostic = Shape<typeof diagnostic>;

export const METHODS = {
  schema: method(
    "GetProviderSchema",
    nothing,
    message({
      provider: [1, undecoded],
      resourceSchemas: [2, entries(undecoded)],
      dataSourceSchemas: [3, entries(undecoded)],
      diagnostics: [4, diagnostics],
      providerMeta: [5, undecoded],
      serverCapabilities: [6, message({ planDestroy: [1, bool], getProviderSchemaOptional: [2, bool] })],
      functions: [7, entries(undecoded)],
      ephemeralResourceSchemas: [8, entries(undecoded)],
      listResourceSchemas: [9, entries(undecoded)],
      actionSchemas: [11, entries(undecoded)],
    }),
    "GetSchema",
  ),
  identitySchemas: method("GetResourceIdentitySchemas", nothing, message({ identitySchemas: [1, entries(undecoded)] })),
  validateSettings: method(
    "ValidateProviderConfig",
    message({ config: [1, dynamic] }),
    message({ diagnostics: [2, diagnostics] }),
    "PrepareProviderConfig",
  ),
  configure: method(
    "ConfigureProvider",
    message({ terraformVersion: [1, string], config: [2, dynamic], clientCapabilities: [3, capabilities] }),
    verdict,
    "Configure",
  ),
  validateManaged: method(
    "ValidateResourceConfig",
    message({ typeName: [1, string], config: [2, dynamic], clientCapabilities: [3, capabilities] }),
    verdict,
    "ValidateResourceTypeConfig",
  ),
  validateData: method("ValidateDataResourceConfig", typedConfig, verdict, "ValidateDataSourceConfig"),
  validateEphemeral: method("ValidateEphemeralResourceConfig", typedConfig, verdict),
  upgrade: method(
    "UpgradeResourceState",
    message({ typeName: [1, string], version: [2, integer], rawState: [3, rawState] }),
    message({ upgradedState: [1, dynamic], diagnostics: [2, diagnostics] }),
  ),
  upgradeIdentity: method(
    "UpgradeResourceIdentity",
    message({ typeName: [1, string], version: [2, integer], rawIdentity: [3, rawState] }),
    message({ upgradedIdentity: [1, identity], diagnostics: [2, diagnostics] }),
  ),
  read: method(
    "ReadResource",
    message({
      typeName: [1, string],
      currentState: [2, dynamic],
      private: [3, bytes],
      providerMeta: [4, dynamic],
      clientCapabilities: [5, capabilities],
      currentIdentity: [6, identity],
    }),
    message({
      newState: [1, dynamic],
      diagnostics: [2, diagnostics],
      private: [3, bytes],
      deferred: [4, undecoded],
      newIdentity: [5, identity],
    }),
  ),
  plan: method(
    "PlanResourceChange",
    message({
      typeName: [1, string],
      priorState: [2, dynamic],
      proposedNewState: [3, dynamic],
      config: [4, dynamic],
      priorPrivate: [5, bytes],
      providerMeta: [6, dynamic],
      clientCapabilities: [7, capabilities],
      priorIdentity: [8, identity],
    }),
    message({
      plannedState: [1, dynamic],
      requiresReplace: [2, repeated(path)],
      plannedPrivate: [3, bytes],
      diagnostics: [4, diagnostics],
      legacyTypeSystem: [5, bool],
      deferred: [6, undecoded],
      plannedIdentity: [7, identity],
    }),
  ),
  apply: method(
    "ApplyResourceChange",
    message({
      typeName: [1, string],
      priorState: [2, dynamic],
      plannedState: [3, dynamic],
      config: [4, dynamic],
      plannedPrivate: [5, bytes],
      providerMeta: [6, dynamic],
      plannedIdentity: [7, identity],
    }),
    message({
      newState: [1, dynamic],
      private: [2, bytes],
      diagnostics: [3, diagnostics],
      legacyTypeSystem: [4, bool],
      newIdentity: [5, identity],
    }),
  ),
  import: method(
    "ImportResourceState",
    message({ typeName: [1, string], id: [2, string], clientCapabilities: [3, capabilities], identity: [4, identity] }),
    message({
      importedResources: [
        1,
        repeated(message({ typeName: [1, string], state: [2, dynamic], private: [3, bytes], identity: [4, identity] })),
      ],
      diagnostics: [2, diagnostics],
      deferred: [3, undecoded],
    }),
  ),
  move: method(
    "MoveResourceState",
    message({
      sourceProviderAddress: [1, string],
      sourceTypeName: [2, string],
      sourceSchemaVersion: [3, integer],
      sourceState: [4, rawState],
      targetTypeName: [5, string],
      sourcePrivate: [6, bytes],
      sourceIdentity: [7, rawState],
      sourceIdentitySchemaVersion: [8, integer],
    }),
    message({
      targetState: [1, dynamic],
      diagnostics: [2, diagnostics],
      targetPrivate: [3, bytes],
      targetIdentity: [4, identity],
    }),
  ),
  readData: method(
    "ReadDataSource",
    message({
      typeName: [1, string],
      config: [2, dynamic],
      providerMeta: [3, dynamic],
      clientCapabilities: [4, capabilities],
    }),
    message({ state: [1, dynamic], diagnostics: [2, diagnostics], deferred: [3, undecoded] }),
  ),
  validateList: method(
    "ValidateListResourceConfig",
    message({ typeName: [1, string], config: [2, dynamic], includeResourceObject: [3, dynamic], limit: [4, dynamic] }),
    verdict,
  ),
  list: method(
    "ListResource",
    message({ typeName: [1, string], config: [2, dynamic], includeResourceObject: [3, bool], limit: [4, integer] }),
    message({
      identity: [1, identity],
      displayName: [2, string],
      resourceObject: [3, dynamic],
      diagnostic: [4, diagnostics],
    }),
  ),
  validateAction: method("ValidateActionConfig", actionConfig, verdict),
  planAction: method("PlanAction", actionConfig, message({ diagnostics: [1, diagnostics], deferred: [2, undecoded] })),
  invokeAction: method(
    "InvokeAction",
    actionConfig,
    message({ progress: [1, message({ message: [1, string] })], completed: [2, verdict] }),
  ),
  openEphemeral: method(
    "OpenEphemeralResource",
    message({ typeName: [1, string], config: [2, dynamic], clientCapabilities: [3, capabilities] }),
    message({
      diagnostics: [1, diagnostics],
      renewAt: [2, timestamp],
      result: [3, dynamic],
      private: [4, bytes],
      deferred: [5, undecoded],
    }),
  ),
  renewEphemeral: method(
    "RenewEphemeralResource",
    lease,
    message({ diagnostics: [1, diagnostics], renewAt: [2, timestamp], private: [3, bytes] }),
  ),
  closeEphemeral: method("CloseEphemeralResource", lease, verdict),
  functions: method(
    "GetFunctions",
    nothing,
    message({ functions: [1, entries(undecoded)], diagnostics: [2, diagnostics] }),
  ),
  callFunction: method(
    "CallFunction",
    message({ name: [1, string], arguments: [2, repeated(dynamic)] }),
    message({ result: [1, dynamic], error: [2, message({ text: [1, string], functionArgument: [2, integer] })] }),
  ),
  stop: method("StopProvider", nothing, nothing, "Stop"),
};

const attributeFields = {
  name: [1, string],
  type: [2, text],
  description: [3, string],
  required: [4, bool],
  optional: [5, bool],
  computed: [6, bool],
  sensitive: [7, bool],
  descriptionKind: [8, integer],
  deprecated: [9, bool],
} as const;

const parameter = message({
  name: [1, string],
  type: [2, text],
  allowNullValue: [3, bool],
  allowUnknownValues: [4, bool],
  description: [5, string],
});

export type WireParameter = Shape<typeof parameter>;

/** What the `undecoded` fields of the two schema calls hold. */
export const SCHEMA_MESSAGES = {
  schema: message({ version: [1, integer], block: [2, undecoded] }),
  action: message({ schema: [1, undecoded] }),
  block: message({
    attributes: [2, repeated(undecoded)],
    blockTypes: [
      3,
      repeated(
        message({
          typeName: [1, string],
          block: [2, undecoded],
          nesting: [3, integer],
          minItems: [4, integer],
          maxItems: [5, integer],
        }),
      ),
    ],
    description: [4, string],
    descriptionKind: [5, integer],
    deprecated: [6, bool],
  }),
  attribute5: message({ ...attributeFields, writeOnly: [10, bool] }),
  attribute6: message({
    ...attributeFields,
    nestedType: [10, message({ attributes: [1, repeated(undecoded)], nesting: [3, integer] })],
    writeOnly: [11, bool],
  }),
  identity: message({
    version: [1, integer],
    identityAttributes: [
      2,
      repeated(message({ name: [1, string], type: [2, text], requiredForImport: [3, bool], description: [5, string] })),
    ],
  }),
  function: message({
    parameters: [1, repeated(parameter)],
    variadicParameter: [2, parameter],
    return: [3, message({ type: [1, text] })],
    summary: [4, string],
    description: [5, string],
    deprecationMessage: [7, string],
  }),
};
