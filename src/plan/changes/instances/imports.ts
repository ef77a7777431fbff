// `import` blocks, and bringing one object under an address.
import { formatInstance, type InstanceAddress, type InstanceKey } from "../../../addresses/instance.js";
import { fail, problem, raise } from "../../../base/diagnostic.js";
import type { SourceRange } from "../../../base/source.js";
import type { ProviderClient } from "../../../clients/client.js";
import { announce } from "../../../clients/events.js";
import { freshRecord, withSensitivity } from "../../../clients/records.js";
import { CallError } from "../../../clients/replies.js";
import type { Import } from "../../../config/model.js";
import { asInstanceKey, SINGLE, type Instance } from "../../../evaluate/instances/expansion.js";
import type { ModuleInstance } from "../../../evaluate/module-instance.js";
import type { EvalContext } from "../../../evaluate/resource-values.js";
import type { Expression } from "../../../hcl/ast.js";
import type { PriorObject } from "../../../prior/refresh.js";
import type { ImportKey, ResourceSchema } from "../../../providers/provider.js";
import type { PlacedImport } from "../../../references/uses.js";
import { integerValue } from "../../../values/arithmetic.js";
import { ConversionError, convert } from "../../../values/convert.js";
import { isWhollyKnown, unknownAsNull } from "../../../values/inspect.js";
import { deepMarks } from "../../../values/marks.js";
import { coerceToSchema } from "../../../values/schema.js";
import { STRING } from "../../../values/types.js";
import { isMapping, isSequence, stringValue, type Value } from "../../../values/value.js";

export type ImportRequest = Readonly<{ address: InstanceAddress; by: ImportKey; range?: SourceRange }>;

function refuse(part: string, detail: string, range: SourceRange | undefined): never {
  return fail("import-failed", `Invalid import ${part}`, detail, range);
}

async function plainValue(
  owner: ModuleInstance,
  expression: Expression,
  instance: Instance,
  what: string,
): Promise<Value> {
  const value = await owner.value(expression, instance);
  if (value.kind !== "null" && isWhollyKnown(value) && !deepMarks(value)) return value;
  return refuse(what, "This must be known now, and neither null nor sensitive.", expression.range);
}

async function instancesOf(owner: ModuleInstance, { forEach }: Import): Promise<Instance[]> {
  if (!forEach) return [SINGLE];
  const all = await owner.value(forEach);
  const each = (key: Value, value: Value): Instance => ({ key: undefined, each: { key, value } });
  if (!all.marks && isMapping(all)) return [...all.entries].map(([key, value]) => each(stringValue(key), value));
  if (!all.marks && isSequence(all))
    return all.items.map((item, at) => each(all.kind === "set" ? item : integerValue(at), item));
  return fail(
    "invalid-configuration",
    "Invalid for_each argument",
    "This must be a collection that is known now and not sensitive.",
    forEach.range,
  );
}

async function keyValue(
  owner: ModuleInstance,
  expression: Expression | undefined,
  instance: Instance,
): Promise<InstanceKey> {
  if (!expression) return undefined;
  const key = await plainValue(owner, expression, instance, "address");
  const detail = "A key must be a string or a whole number.";
  return asInstanceKey(key) ?? fail("invalid-configuration", "Invalid import address", detail, expression.range);
}

async function importSource(owner: ModuleInstance, block: Import, instance: Instance): Promise<ImportKey> {
  if (block.identity) return { identity: await plainValue(owner, block.identity, instance, "identity") };
  const id = block.id && convert(await plainValue(owner, block.id, instance, "id argument"), STRING);
  if (id && !(id instanceof ConversionError) && id.kind === "string" && id.value !== "") return { id: id.value };
  return refuse("id argument", "The id must be a string that is not empty.", block.id?.range ?? block.range);
}

export type BlockRequest = ImportRequest & Readonly<{ block: Import }>;

async function requestOf(owner: ModuleInstance, block: Import, instance: Instance): Promise<BlockRequest> {
  const { to, range } = block;
  const module = [...owner.address];
  for (const { name, key } of to.module) module.push({ name, key: await keyValue(owner, key, instance) });
  const key = await keyValue(owner, to.key, instance);
  const address = { module, mode: "managed", type: to.type, name: to.name, key } as const;
  return { address, by: await importSource(owner, block, instance), range, block };
}

/** By the key of the instance that each is for. A block counts once in each instance of its module. */
export async function expandImports(
  root: ModuleInstance,
  blocks: readonly PlacedImport[],
): Promise<Map<string, BlockRequest>> {
  const requests = new Map<string, BlockRequest>();
  for (const { block, owner } of blocks) {
    for (const module of await root.instancesOf(owner.path)) {
      for (const instance of await instancesOf(module, block)) {
        const request = await requestOf(module, block, instance);
        const text = formatInstance(request.address);
        if (requests.has(text))
          fail("import-failed", "Duplicate import configuration", `${text} is imported twice.`, block.range);
        requests.set(text, request);
      }
    }
  }
  return requests;
}

async function fitted(
  context: EvalContext,
  client: ProviderClient,
  { address, by, range }: ImportRequest,
): Promise<ImportKey> {
  if ("id" in by) return by;
  const schema = (await context.schemas.provider(client.address.source)).identity(address.type);
  if (!schema) return refuse("identity", `${address.type} can be imported only by id.`, range);
  const identity = coerceToSchema(by.identity, schema.block);
  return identity instanceof ConversionError ? refuse("identity", identity.toString(), range) : { identity };
}

export async function importObject(
  context: EvalContext,
  client: ProviderClient,
  schema: ResourceSchema,
  request: ImportRequest,
): Promise<PriorObject> {
  const { address, range } = request;
  const { type } = address;
  const subject = { address: formatInstance(address), range };
  const by = await fitted(context, client, request);
  const done = announce(client.context, "import", { address });
  const { objects } = await client.ask(subject, (provider) => provider.import(type, by));
  const [found, another] = objects.filter((object) => object.type === type);
  if (another)
    fail("import-failed", "Multiple import states not supported", `The id names more than one ${type}.`, range);
  const reading = found && (await client.read({ type, current: found, subject }, "with retries"));
  if (reading?.kind === "failed") throw new CallError(reading.failure);
  if (reading?.kind !== "present") {
    const detail = `${client.providerKey} finds no such object. Check the id, and the provider's region or endpoint.`;
    raise({ ...problem("import-failed", "Cannot import non-existent remote object", detail), ...subject });
  }
  const read = reading.object;
  const value = withSensitivity(unknownAsNull(read.value), [], schema);
  context.secrets.learn(value);
  done(value);
  const object = freshRecord(address, client.address, schema, {
    ...read,
    value,
    identity: read.identity ?? found?.identity,
  });
  return { object, schema, recorded: value, value };
}
