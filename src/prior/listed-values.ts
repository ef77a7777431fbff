// The configuration over prior values, where asking for a `list` block has its provider list objects.
import { formatInstance, type InstanceAddress } from "../addresses/instance.js";
import type { ProviderAddress } from "../addresses/provider.js";
import { fail } from "../base/diagnostic.js";
import { NO_ERRORS, settleAll } from "../base/errors.js";
import { suggestion } from "../base/suggest.js";
import { subjectOf } from "../clients/proposal.js";
import type { Resource } from "../config/model.js";
import { collect } from "../evaluate/instances/expansion.js";
import { resourceInstance, type ResourceInstance } from "../evaluate/instances/resource-instance.js";
import { valueOf, type ModuleInstance } from "../evaluate/module-instance.js";
import { providerFor } from "../evaluate/provider-settings.js";
import type { Evaluated } from "../evaluate/resource-values.js";
import type { ListRequest } from "../providers/provider.js";
import { isWhollyKnown } from "../values/inspect.js";
import { valueFromJson } from "../values/json.js";
import { blockSchema, markBySchema, type BlockSchema } from "../values/schema.js";
import { BOOL, NUMBER } from "../values/types.js";
import { entryOf, nullValue, objectValue, stringValue, tupleValue, type Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";
import { PriorValues } from "./values.js";

const DEFAULT_LIMIT = 100;

/** `value` is there when it was asked for, and carries its marks. */
export type FoundObject = Readonly<{ displayName: string; identity: Value; identityVersion: number; value?: Value }>;

/** What one instance of a `list` block found. `schema` is that of the objects. */
export type Listing = Readonly<{
  address: InstanceAddress;
  block: Resource;
  type: string;
  provider: ProviderAddress;
  schema: BlockSchema;
  objects: readonly FoundObject[];
}>;

function layoutOf(config: BlockSchema): BlockSchema {
  return blockSchema({
    attributes: { include_resource: { type: BOOL, optional: true }, limit: { type: NUMBER, optional: true } },
    blocks: { config: { nesting: "group", block: config, minItems: 0, maxItems: 1 } },
  });
}

function limitIn(given: Value, { range }: Resource): number {
  const limit = entryOf(given, "limit");
  if (limit?.kind !== "number") return DEFAULT_LIMIT;
  if (typeof limit.value === "number" && Number.isInteger(limit.value) && limit.value > 0) return limit.value;
  return fail("invalid-configuration", "Invalid limit", "The limit must be a whole number above 0.", range);
}

function resultValue({ displayName, identity, value }: FoundObject): Value {
  return objectValue(
    Object.entries({ display_name: stringValue(displayName), identity, ...(value && { state: value }) }),
  );
}

/** One instance of a `list` block, evaluated. `identity` and `managed` describe the objects that it finds. */
type DecodedList = Readonly<{
  provider: ProviderAddress;
  identity: BlockSchema;
  managed: BlockSchema;
  request: ListRequest;
  isKnown: boolean;
}>;

export async function decodeList({ module, resource, instance }: ResourceInstance, type: string): Promise<DecodedList> {
  const { schemas, secrets } = module.context;
  const provider = await providerFor(module, resource, instance);
  const known = await schemas.provider(provider.source);
  const [list, identity, managed] = [known.list(type), known.identity(type), known.resource("managed", type)];
  if (!list || !identity || !managed) {
    const detail = `The provider ${provider.source} cannot list "${type}".${suggestion(type, known.listNames())}`;
    return fail("invalid-configuration", "Invalid list type", detail, resource.range);
  }
  const given = valueOf(await module.decode(resource.body, layoutOf(list.block), instance));
  const config = entryOf(given, "config") ?? nullValue(list.block.type);
  secrets.learn(markBySchema(config, list.block));
  const included = entryOf(given, "include_resource");
  const request = {
    type,
    config,
    withObjects: included?.kind === "bool" && included.value,
    limit: limitIn(given, resource),
  };
  return { provider, identity: identity.block, managed: managed.block, request, isKnown: isWhollyKnown(given) };
}

export class ListedValues extends PriorValues {
  readonly listings: Listing[] = [];

  /** `withObjects` asks for every object's attributes, whatever its block says. */
  constructor(
    clients: ProviderClients,
    private readonly withObjects: boolean,
  ) {
    super(clients);
  }

  override async resource(module: ModuleInstance, resource: Resource): Promise<Evaluated> {
    const { lists, repetition } = resource;
    if (lists === undefined) return super.resource(module, resource);
    const values = (await module.expand(repetition)).map(async (instance) => {
      const objects = await this.#list(resourceInstance(module, resource, instance), lists);
      return [instance.key, objectValue([["data", tupleValue(objects.map(resultValue))]])] as const;
    });
    return { value: collect(repetition, new Map(await settleAll(values))), errors: NO_ERRORS };
  }

  async #list(place: ResourceInstance, type: string): Promise<readonly FoundObject[]> {
    const { resource, address } = place;
    const { secrets, diagnostics } = this.context;
    const { provider, identity, managed, request: written, isKnown } = await decodeList(place, type);
    if (!isKnown)
      fail("value-not-available", "Cannot run this query", "It uses a value that state does not hold.", resource.range);
    const { signal } = this.clients.pool.context;
    const request = { ...written, signal, withObjects: this.withObjects || written.withObjects };
    const client = await this.clients.before(provider);
    const reply = await client.limited({ sort: `list ${type}` }, async () => {
      await client.ask(subjectOf(place), (process) => process.validateList(request));
      return client.ask(subjectOf(place), (process) => process.list(request));
    });
    if (reply.objects.length >= request.limit) {
      const detail = `${formatInstance(address)} stopped at its limit of ${request.limit}. Raise "limit" to see any others.`;
      diagnostics.warn("limit-exceeded", "There may be more objects", detail, resource.range);
    }
    const objects = reply.objects.map((object): FoundObject => {
      const value = object.value && markBySchema(object.value, managed);
      if (value) secrets.learn(value);
      const { json, schemaVersion } = object.identity;
      return {
        displayName: secrets.text(object.displayName),
        identity: valueFromJson(json, identity.type),
        identityVersion: schemaVersion,
        value,
      };
    });
    this.listings.push({ address, block: resource, type, provider, schema: managed, objects });
    return objects;
  }
}
